"""Daemons that publish, and `fleet`."""

import json

from support.daemon import Daemon
from support.wait import eventually

from .agents import reporting, rows
from .secured import login


def test_the_daemon_creates_its_topic_and_fleet_shows_who_reports(cluster, client_host):
    topic = "--set", "report.topic=reports"
    with reporting(cluster, "reports", 1, 2):
        seen = eventually(lambda: cluster[3].run("fleet", *topic), lambda seen: rows(seen) == [
            (3, "no agent"), (1, "ok"), (2, "ok")])
        servers = "--bootstrap-server", cluster.servers
        from_afar = eventually(lambda: client_host.run("fleet", "--json", *topic, *servers),
                               lambda seen: seen["upgrade"]["state"] != "unknown")
        text = cluster[3].run("fleet", *topic, text=True).stdout

    # The reports give the patch numbers, and only the local metadata log gives the release of node 3.
    finalized = {"state": "finalized", "metadata_version": "4.4-IV2", "metadata_level": 33, "rollback_to": "4.4",
                 "rollback_possible": False}
    reported = [{"node_id": node_id, "version": "4.4.0"} for node_id in (1, 2)]
    assert seen["upgrade"] == finalized | {"nodes": [*reported, {"node_id": 3, "version": "4.4"}]}
    assert from_afar["upgrade"] == finalized | {"nodes": [*reported, {"node_id": 3, "version": None}]}
    assert [node["version"] for node in seen["nodes"]] == ["4.4", "4.4.0", "4.4.0"]
    assert "VERSION" in text and "Kafka 4.4.0 is on nodes 1, 2." in text and "metadata.version is 4.4-IV2." in text
    assert (seen.status, seen.only("fleet.no_agent").subject) == (1, "node 3")
    described = cluster.tool("kafka-topics.sh", "--describe", "--topic", "reports")
    assert "ReplicationFactor: 3" in described and "cleanup.policy=compact" in described

    assert cluster[3].run("fleet", *topic, "--forget", 2, text=True).status == 0
    assert rows(cluster[3].run("fleet", *topic)) == [(2, "no agent"), (3, "no agent"), (1, "ok")]
    assert cluster[3].run("fleet", *topic, "--forget", 2, text=True).status == 1
    cluster.delete("reports")


def test_an_unchanged_report_is_published_again_and_again(cluster):
    with reporting(cluster, "beats", 1, options=["--set", "agent.report_interval=1s"]):
        def stamp():
            seen = cluster[2].run("fleet", "--set", "report.topic=beats")
            return next((node["time"] for node in seen.report["nodes"] if node["time"]), None) if rows(seen) else None
        first = eventually(stamp)
        eventually(stamp, lambda later: later and later > first)
    cluster.delete("beats")


def test_fleet_marks_the_silent_finds_clones_and_skips_what_it_cannot_read(cluster):
    report = cluster[1].run("check").report
    old = report | {"time": "2020-01-01T00:00:00Z", "dirs": [], "host": "\x1b[2J" + "é" * 300}
    with cluster.topic("mixed", "1:2:3", cleanup_policy="compact"):
        assert cluster.write("mixed", "1", json.dumps(report), "2", json.dumps(old), "3", json.dumps(report),
                             "7", json.dumps(report | {"dirs": []}),
                             "1", "{not json", "no id", "{}", "9", "[]") == "written"

        seen = cluster[1].run("fleet", "--set", "report.topic=mixed")
        text = cluster[1].run("fleet", "--set", "report.topic=mixed", text=True)

    assert (seen.status, seen.report["unreadable_records"]) == (2, 3)
    assert rows(seen) == [(2, "silent"), (7, "warning"), (1, "ok"), (3, "ok")]
    assert "not registered" in text.stdout
    assert sorted(seen.ids) == ["fleet.shared_directory_id"] * 2 + ["fleet.silent"]
    assert (text.status, "3 records" in text.stdout, "\x1b" in text.stdout) == (2, True, False)


def test_a_daemon_that_may_not_create_the_topic_says_so_until_it_may(cluster, client_host):
    path = client_host.file(login("partial"))
    options = "--set", "report.topic=guarded", "--set", f"cluster.client_properties={path}"
    daemon = Daemon(cluster[1].lab, *options, "--set", "agent.report_interval=1s", interval="200ms")
    try:
        found = daemon.wait_for(lambda report: "report.unpublished" in report.ids).finding("report.unpublished")
        assert "denied" in found.message and "kafka-acls.sh" in found.remedy
        cluster.expected_topics.add("guarded")
        cluster.tool("kafka-acls.sh", "--add", "--allow-principal", "User:partial", "--topic", "guarded",
                     "--operation", "Describe", "--operation", "Write", "--operation", "Create", "--operation", "Read")

        daemon.wait_for(lambda report: "report.unpublished" not in report.ids)
        eventually(lambda: cluster[2].run("fleet", *options), lambda seen: (1, "ok") in rows(seen))
    finally:
        daemon.stop()
    cluster.delete("guarded")
