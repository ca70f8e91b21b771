"""Brokers that stop, freeze or lose a disk. Each stop takes seconds, so each test looks at all that one shows."""

import re
import subprocess

from support.alerts import assert_alerts
from support.kafka import jars
from support.wait import eventually

from .agents import reporting, rows
from .client_host import results


def test_a_frozen_broker_forbids_a_stop_before_the_cluster_has_noticed(cluster):
    cluster[3].jvm.freeze()
    try:
        # The quorum alone would forbid it.
        seen = cluster[1].run("can-stop", "--set", "cluster.timeout=1s")
        own = cluster[3].run("check")
    finally:
        cluster[3].jvm.thaw()

    assert seen.status == 2 and {"link.incomplete", "stop.partitions", "link.silent"} & set(seen.ids), seen
    assert own["broker_state"] == "unresponsive" and "by a signal" in own.only("broker.unresponsive").message
    cluster.make_whole()


def test_a_broker_is_seen_to_serve_on_listeners_that_want_a_login(cluster):
    for name in ("SASL", "MUTUAL"):
        listeners = ",".join(f"{each}://{cluster[1].address(each)}" for each in ("CONTROLLER", name))
        seen = cluster[1].run("check", "--override", f"listeners={listeners}")
        assert seen["broker_state_reason"] == f"Kafka answers on port {cluster[1].ports[name]}."


def test_a_planned_restart_alerts_nobody_and_one_that_drags_on_alerts_once(cluster):
    def fleet(*expected):
        return eventually(lambda: cluster[1].run("fleet", "--set", "report.topic=planned"),
                          lambda seen: rows(seen) == list(expected))

    def pages():
        return [(broker.lab.root / "kwarden.prom").read_text() for broker in cluster.brokers]

    with cluster.topic("planned", "1:2:3", cleanup_policy="compact"), \
            reporting(cluster, "planned", 1, 2, 3, should_serve=True) as daemons:
        fleet((1, "ok"), (2, "ok"), (3, "ok"))
        cluster[3].stop()
        try:
            seen = eventually(lambda: fleet((3, "warning"), (1, "ok"), (2, "ok")),
                              lambda seen: seen["nodes"][0]["broker_state"] == "stopped")
            assert (seen.status, seen["nodes"][0]["worst"]["id"]) == (1, "broker.not_serving")
            signs = "cluster.at_min_isr", r"_under_replicated_partitions{.*} [4-9]\n", r"_offline_partitions{.*} 0\n"
            stopped = eventually(pages, lambda texts: all(re.search(sign, text) for sign in signs for text in texts))
        finally:
            cluster.make_whole()
        for daemon in daemons:
            daemon.wait_for(lambda report: report["status"] == "ok")

    assert not re.search("critical|link.refused|member.unregistered", daemons[2].log), daemons[2].log
    assert_alerts(cluster[1].lab.root, stopped, {9: [], 30: ["KwardenNodeNotBack"]})


def test_a_broker_with_a_read_only_disk_is_explained_from_another_node(cluster, disk, client_host):
    topic = "--set", "report.topic=health"
    worker = client_host.file({"config.storage.topic": "strict", "offset.storage.topic": "connect-offsets"})
    with cluster.topic("strict", "1:3"), cluster.topic("alone", "3", min_insync_replicas=1), \
            cluster.topic("easy", "1:2:3", min_insync_replicas=1), reporting(cluster, "health", 1, 3) as (neighbour, _):
        eventually(lambda: cluster[1].run("fleet", *topic), lambda seen: {(1, "ok"), (3, "ok")} <= set(rows(seen)))
        before = cluster[1].run("check")
        cluster[3].stop()
        try:
            eventually(lambda: subprocess.run(["mount", "-o", "remount,ro", disk.own_mount()]).returncode == 0)

            fleet = eventually(lambda: cluster[1].run("fleet", *topic), lambda seen: "fs.read_only" in seen.stdout)
            assert (fleet.status, rows(fleet)) == (2, [(3, "critical"), (2, "no agent"), (1, "ok")])
            seen = eventually(lambda: cluster[1].run("cluster", *topic, "--topic", "alone",
                                                     "--set", f"connect.worker_properties={worker}"),
                              lambda seen: seen.report["cluster"]["brokers"] == 2)
            assert_broker_3_is_missed(cluster, seen, disk)
            assert_no_other_may_stop(cluster)

            own = cluster[3].run("cluster")
            assert own.report["cluster"]["registered"] is False and own.finding("member.unregistered")
            assert cluster[3].run("can-stop").finding("fs.read_only")
            report = neighbour.wait_for(lambda report: "cluster.offline" in report.ids)
            after = cluster[1].run("check")
            assert (report.outcome, after.outcome, after.ids) == (before.outcome, before.outcome, before.ids)
        finally:
            disk.remount_writable()
            cluster.make_whole()
        assert cluster.write("strict") == "written"
    cluster.delete("health")


def assert_broker_3_is_missed(cluster, seen, disk):
    found = seen.finding("cluster.offline")
    assert (seen.status, found.subject) == (2, "broker 3")
    for part in ("down or fenced", "no leader: 1 partition (alone-0)", "NOT_ENOUGH_REPLICAS: 1 partition (strict-0)",
                 "to spare: 3 partitions (orders-", "Under-replicated: 2 partitions", "node 3: fs.read_only",
                 str(disk.path)):
        assert part in found.message
    assert [cluster.write(name) for name in ("strict", "orders", "easy")] == [
        "NotEnoughReplicasException", "written", "written"]

    assert seen.finding("cluster.topic_leaderless").subject == "topic alone"
    assert seen.finding("cluster.connect_topic").subject == "topic strict"
    assert seen.finding("link.quorum_weak") and results(seen, "voter") == ["ok", "ok", "refused"]
    too_few = [found for found in seen.findings if found.id == "cluster.too_few_brokers"]
    assert len(too_few) == 2 and all("enough brokers, but 1 of them is down" in found.message for found in too_few)


def assert_no_other_may_stop(cluster):
    seen = cluster[2].run("can-stop", "--wait", "100ms")
    assert (seen.status, seen.finding("stop.partitions").subject) == (2, "3 partitions")
    assert "1 of 3 voters" in seen.finding("stop.quorum").message


def test_a_node_that_would_not_start_again_must_not_stop(cluster):
    meta = cluster[2].lab.dirs[1] / "meta.properties"
    sound = meta.read_bytes()
    meta.write_bytes(b"")
    try:
        seen = cluster[2].run("can-stop")
    finally:
        meta.write_bytes(sound)

    assert (seen.status, seen.outcome, seen.ids[0].partition(".")[0]) == (2, "fails", "meta"), seen


def test_a_node_whose_own_jars_refuse_its_next_start_must_not_stop(cluster):
    home = cluster[2].lab.root / "installed"
    home.mkdir()
    (home / "libs").symlink_to(jars.libs(cluster[2].lab.version))

    seen = eventually(lambda: cluster[2].run("can-stop", "--kafka-home", home), lambda seen: seen.status == 0)
    assert seen["checked"] == "all"
    seen = cluster[2].run("can-stop", "--kafka-home", home, "--override", f"ssl.keystore.location={home}/missing.pem")
    assert (seen.status, seen.outcome, seen.ids[0]) == (2, "fails", "tls.store_unusable"), seen


def test_a_certificate_that_only_clients_refuse_does_not_forbid_a_stop(cluster):
    shown = "--set", "findings.tls.expired=allow"
    seen = cluster[2].run("check", *shown)
    assert (seen.outcome, seen.ids) == ("starts", ["tls.expired"]), seen
    eventually(lambda: cluster[2].run("can-stop", *shown), lambda seen: seen.status == 0)
