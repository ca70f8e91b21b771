"""Every query of the Grafana dashboard, on a real Prometheus that scrapes daemons with something to show for each."""

import json
import math
import re
from pathlib import Path

import pytest

from support import faults
from support.daemon import Daemon
from support.fake_worker import StandIn
from support.kafka import verdict
from support.lab import Lab
from support.pages import await_page, get
from support.ports import LOOPBACK, free_port
from support.prometheus import JOB, Prometheus
from support.wait import eventually
from system.clock import MINUTE, SteppedDaemon
from system.test_recovery_progress import file_of, start_loading, write_crashed_node

from .daemon import watching
from .java_node import in_scenario

DASHBOARD = json.loads((Path(__file__).parents[2] / "packaging/grafana/kwarden.dashboard.json").read_text())
PANELS = {panel["title"]: panel for panel in DASHBOARD["panels"] if panel["type"] != "row"}


def listening(port):
    return "--set", f"report.listen={LOOPBACK}:{port}"


def watch_a_filling_disk(lab, mounts, port):
    """Its broker has crashed, and the node is muted."""
    del lab.dirs[1:]
    disk = mounts.disk(lab.data / "1")
    lab.write_node()
    daemon = SteppedDaemon(lab, *listening(port), interval_s=10 * MINUTE, should_serve=True)
    assert lab.run("mute", "--node", "--for", "7d").status == 0
    room = daemon.first.dir(lab.dirs[0])
    for step in range(1, 16):
        faults.set_ballast(disk.path, room["free_bytes"] * step // 50)
        for number in range(room["free_inodes"] // 50):
            (disk.own_mount() / f"{step}-{number}").touch()
        daemon.step()


def watch_a_recovery(lab, port):
    """A stand-in has finished its first dir, and one of three segments in the second."""
    start_loading(write_crashed_node(lab), "hide")
    for number, next_offset in (0, 12), (1, 4):
        file_of(lab, number, 0, "index").touch()
        file_of(lab, number, next_offset, "snapshot").touch()
    Daemon(lab, *listening(port), interval="1s")


def watch_a_failed_task(lab, port):
    worker = StandIn(lab)
    worker.add("orders", "FAILED")
    Daemon(lab, *listening(port), "--set", f"connect.url={worker.url}", has_node=False, interval="1s")


def filled_in(text, choices):
    """As Grafana writes the chosen values of variables into a query."""
    return re.sub(r"\$(\w+)", lambda name: choices[name[1]], text)


def all_chosen(prometheus):
    """Run the variables' own queries. Return their options, and what stands for "All"."""
    options, choices = {}, {}
    for variable in DASHBOARD["templating"]["list"]:
        if variable["type"] == "query":
            series, label = re.fullmatch(r"label_values\((.+), (\w+)\)", filled_in(variable["query"], choices)).groups()
            options[variable["name"]] = set(prometheus.ask(f"label/{label}/values", **{"match[]": series}))
            choices[variable["name"]] = variable["allValue"]
    return options, choices


def run_panel(prometheus, panel, choices):
    """Return the series of each of its queries."""
    return [(prometheus.query if target.get("instant") else prometheus.query_range)(filled_in(target["expr"], choices))
            for target in panel["targets"]]


def flaws_of(prometheus, panel, choices):
    for target, series in zip(panel["targets"], run_panel(prometheus, panel, choices)):
        legend = set(re.findall(r"{{(\w+)}}", target.get("legendFormat", "")))
        if not series or not all(math.isfinite(value) for _, value in series):
            yield f"{panel['title']}: {series}"
        elif not any(legend <= set(labels) for labels, _ in series):
            yield f"{panel['title']}: no series has {legend}"

        # A part of a query can be empty while the whole is not.
        for selector in re.findall(r"kwarden_\w+\{.*?\}", filled_in(target["expr"], choices)):
            if not prometheus.query_range(selector):
                yield f"{panel['title']}: {selector}"


@pytest.mark.needs_prometheus
def test_every_query_has_data_and_the_panels_say_what_the_daemons_do(kwarden, baselines, lab, mounts):
    def another_lab(name):
        return Lab(lab.root / name, kwarden, lab.cleanup)

    def shown(title, port):
        """A scrape that times out leaves a panel of the present empty until the next."""
        choices = {"job": JOB, "instance": f"{LOOPBACK}:{port}"}
        series, = eventually(lambda: run_panel(prometheus, PANELS[title], choices), all)
        return series

    def word_in(title, port):
        (_, value), = shown(title, port)
        return PANELS[title]["fieldConfig"]["defaults"]["mappings"][0]["options"][f"{value:.0f}"]["text"]

    ports = real, filling, recovering, connect = [lab.cleanup.enter_context(free_port()) for _ in range(4)]
    prometheus = Prometheus(lab, ports)
    with in_scenario(baselines, "tls-pem") as node:
        node.update({"initial.broker.registration.timeout.ms": 120000, "broker.session.timeout.ms": 120000})
        node.hand_over()
        broker = node.start()
        watch_a_filling_disk(another_lab("filling"), mounts, filling)
        watch_a_recovery(another_lab("recovering"), recovering)
        watch_a_failed_task(another_lab("connect"), connect)
        assert verdict.await_serving(node, broker, timeout_s=120), broker.tail()

        with watching(kwarden, node, {"agent.interval": "1s", "agent.scan_interval": "1h", "cluster.interval": "2s",
                                      "report.listen": f"{LOOPBACK}:{real}"}):
            await_page(real, "/readyz", 200, "serving")
            options, choices = eventually(lambda: all_chosen(prometheus),
                                          lambda found: len(found[0]["instance"]) == len(ports))
            assert options == {"job": {JOB}, "instance": {f"{LOOPBACK}:{port}" for port in ports}}
            eventually(lambda: [flaw for panel in PANELS.values() for flaw in flaws_of(prometheus, panel, choices)],
                       lambda flaws: not flaws, pause=0.5)

            assert [word_in("Broker state", port) for port in ports[:3]] == ["serving", "stopped", "recovering"]
            assert sorted(value for _, value in shown("Progress", recovering)) == pytest.approx([1 / 3, 1])
            assert await_page(recovering, "/readyz", 503, "recovering: ") and get(recovering, "/livez").status == 200
            assert word_in("Next start", real) == "starts"
            assert [value for _, value in shown("Offline partitions", real)] == [0]
            assert [labels["id"] for labels, _ in shown("Connectors and tasks", connect)] == ["connect.task_failed"]
            assert "space.filling" in [labels["id"] for labels, _ in shown("About a node", filling)]
