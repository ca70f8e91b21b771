"""Daemons beside the brokers, and what `fleet` says of them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from support.daemon import Daemon
from support.kafka.cluster import Cluster, checked
from support.result import Result


@contextmanager
def reporting(cluster: Cluster, topic: str, *node_ids: int, options: Sequence[str] = (),
              should_serve: bool = False) -> Iterator[list[Daemon]]:
    """Yield a daemon for each of those nodes, which publishes to the topic and knows only its own listener."""
    cluster.expected_topics.add(topic)
    with ExitStack() as cleanup:
        daemons = []
        for lab in (cluster[node_id].lab for node_id in node_ids):
            daemons.append(Daemon(lab, "--set", f"report.topic={topic}", "--set", "cluster.interval=2s", *options,
                                  "--set", f"report.prometheus_file={lab.root}/kwarden.prom", interval="1s",
                                  drop_old_report=True, should_serve=should_serve))
            cleanup.callback(daemons[-1].stop)
        yield daemons
        for daemon in daemons:
            checked(daemon.wait_for(bool))


def rows(seen: Result) -> list[tuple[int, str]]:
    """Each row's node and status, or none if the topic could not be read."""
    return [(node["node_id"], node["status"]) for node in seen.report["nodes"]] if seen.besides_error else []
