"""Each reason for "Failed creating a WAL": what WebHDFS shows beforehand, and what the trace says afterwards.

HDFS and its traces are real. The worker that hands them to kwarden is a stand-in.
"""

import pytest

from support.connect import Agent, causes, look
from support.fake_worker import StandIn
from support.wait import eventually

from .namenode import MIB, UNCHANGED, USER


def worker_with_sink(lab, hdfs, home, trace=""):
    worker = StandIn(lab)
    worker.add("archive", "FAILED" if trace else "RUNNING", trace=trace,
               config={"connector.class": "io.confluent.connect.hdfs.HdfsSinkConnector", "hdfs.url": hdfs.url,
                       "logs.dir": f"{home}/logs", "topics.dir": f"{home}/topics/${{topic}}"})
    return worker


def foreseen(lab, hdfs, home):
    return look(lab, worker_with_sink(lab, hdfs, home).url, webhdfs_url=hdfs.web_url, hdfs_user=USER)


def summary(seen):
    return sorted((found.id, found.severity, found.subject) for found in seen.findings)


def cause(lab, hdfs, trace):
    assert trace, "the write worked"
    print(trace)  # pytest shows it if the test fails.
    return causes(look(lab, worker_with_sink(lab, hdfs, "/", trace).url))["archive"]


def test_a_sink_that_can_write_has_no_finding_before_and_after_its_dirs_exist(lab, hdfs):
    home = "/größe 100%+"
    hdfs.do("mkdir", home, USER, "755")
    assert summary(foreseen(lab, hdfs, home)) == []
    assert hdfs.attempt("write", hdfs.url, "stranger", f"{home}/logs", 1).count("Permission denied")
    assert hdfs.write_wal(home) == ""
    assert foreseen(lab, hdfs, home).status == 0


@pytest.mark.parametrize("mode", ["755", "700"])
def test_permission_denied(lab, hdfs, mode):
    home = f"/closed-{mode}"
    hdfs.do("mkdir", home, "stranger", mode)
    assert summary(foreseen(lab, hdfs, home)) == [("hdfs.unwritable", "critical", f"hdfs:{home}/{name}")
                                                  for name in ("logs", "topics")]
    assert cause(lab, hdfs, hdfs.write_wal(home)) == ("permanent", "hdfs_permission")


def test_a_file_in_place_of_a_dir(lab, hdfs):
    hdfs.do("mkdir", "/files", USER, "755")
    hdfs.do("write", hdfs.url, USER, "/files/file", 1)
    assert foreseen(lab, hdfs, "/files/file").ids == ["hdfs.unwritable"] * 2
    assert cause(lab, hdfs, hdfs.write_wal("/files/file")) == ("permanent", "hdfs_url")


def test_name_quota_of_an_ancestor(lab, hdfs):
    hdfs.do("mkdir", "/names/sink", USER, "755")
    hdfs.do("quota", "/names", 5, UNCHANGED)
    assert summary(foreseen(lab, hdfs, "/names/sink")) == [("hdfs.name_quota", "critical", "hdfs:/names")]
    assert cause(lab, hdfs, hdfs.write_wal("/names/sink")) == ("permanent", "hdfs_name_quota")
    hdfs.do("quota", "/names", 100, UNCHANGED)
    assert (summary(foreseen(lab, hdfs, "/names/sink")), hdfs.write_wal("/names/sink")) == ([], "")


def test_space_quota_with_room_for_the_bytes_but_not_for_a_block(lab, hdfs):
    hdfs.do("mkdir", "/space", USER, "755")
    hdfs.do("quota", "/space", UNCHANGED, MIB - 1)
    assert summary(foreseen(lab, hdfs, "/space")) == [("hdfs.space_quota", "critical", "hdfs:/space")]
    assert cause(lab, hdfs, hdfs.write_wal("/space")) == ("permanent", "hdfs_space_quota")
    hdfs.do("quota", "/space", UNCHANGED, 2 * MIB)
    assert summary(foreseen(lab, hdfs, "/space")) == []


def test_safe_mode_is_seen_to_come_and_go_by_the_daemon(lab, hdfs):
    hdfs.do("mkdir", "/safe", USER, "755")
    hdfs.do("safe-mode", "/", "ENTER")
    lab.cleanup.callback(hdfs.do, "safe-mode", "/", "LEAVE")
    assert cause(lab, hdfs, hdfs.write_wal("/safe")) == ("transient", "hdfs_safe_mode")
    agent = Agent(lab, worker_with_sink(lab, hdfs, "/safe").url, webhdfs_url=hdfs.web_url, hdfs_user=USER)
    agent.wait_for_ids("hdfs.safe_mode")
    hdfs.do("safe-mode", "/", "LEAVE")
    agent.wait_for_ids()


def test_a_lease_that_is_still_held(lab, hdfs):
    hdfs.do("mkdir", "/lease", USER, "755")
    hdfs.do("hold", hdfs.url, USER, "/lease/logs/orders/0/log")
    assert cause(lab, hdfs, hdfs.write_wal("/lease")) == ("transient", "hdfs_lease")


@pytest.mark.parametrize("url", ["hdfs://127.0.0.1:{web_port}", "hdfs://no-such-nameservice", "hdfs:///", "hfds://x",
                                 "{url}/a:b"])
def test_a_wrong_url(lab, hdfs, url):
    assert cause(lab, hdfs, hdfs.write_wal("/any", url.format(**vars(hdfs)))) == ("permanent", "hdfs_url")


def test_a_wrong_webhdfs_url_is_not_taken_for_health(lab, hdfs):
    worker = worker_with_sink(lab, hdfs, "/any")
    for url in (hdfs.url.replace("hdfs", "http"), worker.url):
        assert look(lab, worker.url, webhdfs_url=url).only("hdfs.unseen")


def test_hdfs_fills_up_then_loses_its_datanode_and_then_its_namenode(lab, own_hdfs):
    own_hdfs.do("mkdir", "/full", USER, "755")
    assert cause(lab, own_hdfs, own_hdfs.write_wal("/full", size=70 * MIB)) == ("permanent", "hdfs_no_space")
    eventually(lambda: foreseen(lab, own_hdfs, "/full"), lambda seen: seen.ids == ["hdfs.capacity"])

    own_hdfs.do("stop-datanode")
    assert cause(lab, own_hdfs, own_hdfs.write_wal("/full/other")) == ("transient", "hdfs_down")
    assert summary(foreseen(lab, own_hdfs, "/full")) == [("hdfs.capacity", "critical", own_hdfs.web_url)]

    own_hdfs.do("stop-namenode")
    assert cause(lab, own_hdfs, own_hdfs.write_wal("/full")) == ("transient", "hdfs_down")
    assert "refused" in foreseen(lab, own_hdfs, "/full").only("hdfs.unseen").message
