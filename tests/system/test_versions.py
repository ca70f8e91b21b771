"""How Kafka's version is learnt, and what blocks when it is not known."""

import shutil
import sys

import pytest

from sample import storage
from support.lock_holder import hold_locks
from support.wait import wait_until

from .clock import SteppedDaemon


def install(lab, config, *jars):
    lab.config = lab.root / config
    lab.write_node()
    lab.version = None
    for jar in jars:
        (lab.root / jar).parent.mkdir(parents=True, exist_ok=True)
        (lab.root / jar).touch()


@pytest.mark.parametrize("config, jar, version", [
    ("kafka/config/server.properties", "kafka/libs/kafka_2.13-4.1.0.jar", "4.1.0"),
    ("kafka/config/kraft/broker.properties", "kafka/libs/kafka_2.12-3.6.2.jar", "3.6.2"),
    ("confluent/etc/kafka/server.properties", "confluent/share/java/kafka/kafka_2.13-7.6.1-ccs.jar", "3.6"),
    ("etc/kafka/server.properties", "usr/share/java/kafka/kafka_2.13-8.0.0-ce.jar", "4.0"),
    ("etc/kafka/kraft/broker.properties", "usr/share/java/kafka/kafka_2.13-7.9.0-ccs.jar", "3.9"),
])
def test_the_version_comes_from_the_jar_beside_the_config(lab, config, jar, version):
    install(lab, config, jar, jar.rpartition("/")[0] + "/kafka-clients-9.9.9.jar")

    result = lab.check()

    assert (result.ids, result.report["kafka_version"]) == ([], version)


def test_the_version_comes_from_kafka_home_if_no_jar_is_near(lab):
    install(lab, "site/conf/server.properties", "opt/libs/kafka_2.13-3.9.1.jar")
    lab.env["KAFKA_HOME"] = str(lab.root / "opt")

    assert lab.check().report["kafka_version"] == "3.9.1"


@pytest.mark.parametrize("removes_libs", [False, True])
@pytest.mark.parametrize("found_by", ["config", "variable", "option", "broker"])
def test_the_daemon_sees_new_jars_that_come_a_while_after_the_old_ones_went(lab, found_by, removes_libs):
    home = lab.root / "opt"
    config = "opt/config/server.properties" if found_by == "config" else "site/conf/server.properties"
    install(lab, config, "opt/libs/kafka_2.13-3.9.1.jar")
    if found_by == "variable":
        lab.env["KAFKA_HOME"] = str(home)
    if found_by == "broker":
        (lab.root / "java").symlink_to(sys.executable)
        hold_locks(lab, python=lab.root / "java", cwd=home, env={"CLASSPATH": "libs/kafka_2.13-3.9.1.jar"})
    daemon = SteppedDaemon(lab, *(["--kafka-home", home] if found_by == "option" else []))
    daemon.expect_that(lambda report: report["installed_version"] == "3.9.1")

    (home / "libs/kafka_2.13-3.9.1.jar").unlink()
    if removes_libs:
        shutil.rmtree(home / "libs")
    daemon.expect_that(lambda report: report["installed_version"] is None)
    daemon.step(5)

    (home / "libs").mkdir(exist_ok=True)
    (home / "libs/kafka_2.13-4.1.0.jar").touch()
    daemon.expect_that(lambda report: report["installed_version"] == "4.1.0")


def test_the_daemon_tries_a_java_that_dies_again_and_less_and_less_often(lab):
    install(lab, "opt/config/server.properties", "opt/libs/kafka_2.13-4.1.0.jar", "jdk/bin/java", "runs")
    (lab.root / "opt/libs/kafka_2.13-4.1.0.jar").write_text("classes")
    (lab.root / "jdk/bin/java").write_text(f'#!/bin/sh\ncase "$*" in *Helper) echo >>{lab.root}/runs; exit 1;; esac\n')
    (lab.root / "jdk/bin/java").chmod(0o755)
    lab.env["JAVA_HOME"] = str(lab.root / "jdk")
    daemon = SteppedDaemon(lab, "--kafka-home", lab.root / "opt")

    def runs_within(minutes):
        before = (lab.root / "runs").stat().st_size
        for _ in range(minutes):
            assert daemon.step().ids == ["jvm.unchecked"]
            wait_until(lambda: not daemon.workers(), "it is at rest")
        return (lab.root / "runs").stat().st_size - before

    runs_within(3)
    assert 1 <= runs_within(30) <= 6


def test_jars_of_several_versions_leave_it_unknown_unless_the_option_settles_it(lab):
    install(lab, "kafka/config/server.properties", "kafka/libs/kafka_2.13-3.9.1.jar", "kafka/libs/kafka_2.13-4.1.0.jar")

    result = lab.check()
    assert (result.status, result.report["kafka_version"]) == (0, None)
    assert "several" in result.only("version.unknown").message

    result = lab.check("--kafka-version", "4.0.1")
    assert (result.ids, result.report["kafka_version"]) == ([], "4.0.1")


@pytest.mark.parametrize("version", [None, "9.0.0"])
@pytest.mark.parametrize("kraft", [True, False], ids=["KRaft", "ZooKeeper"])
def test_a_healthy_node_of_an_unknown_version_has_no_other_finding(lab, kraft, version):
    lab.write_node(kraft)
    lab.version = version

    result = lab.check()

    assert (result.status, result.outcome, result.ids) == (0, "starts", ["version.unknown"])


@pytest.mark.parametrize("version, status, outcome", [
    ("3.7.2", 0, "starts"), ("3.8.0", 2, "fails"), (None, 0, "unknown"), ("9.0.0", 0, "unknown")])
def test_what_only_some_releases_refuse_blocks_only_those(node, version, status, outcome):
    (node.dirs[0] / storage.METADATA_LOG / "quorum-state").write_text("junk")
    node.version = version

    result = node.gate()

    assert (result.status, result.outcome) == (status, outcome)
    assert result.finding("metadata.quorum_state_damaged").effect == outcome


@pytest.mark.parametrize("version", [None, "9.0.0"])
def test_what_every_release_refuses_blocks_an_unknown_one(node, version):
    (node.dirs[1] / "backup").mkdir()
    node.version = version

    result = node.gate()

    assert (result.status, result.ids) == (2, ["dir.foreign", "version.unknown"])


@pytest.mark.parametrize("version, status", [("3.9.1", 0), (None, 0), ("4.0.0", 2)])
def test_zookeeper_mode_is_blocked_only_on_a_release_known_to_lack_it(lab, version, status):
    lab.write_node(kraft=False)
    lab.version = version

    assert lab.gate().status == status
