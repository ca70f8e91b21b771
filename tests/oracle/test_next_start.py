"""The next start of a broker that still runs: with other jars, behind a wrapper, and under the daemon's eyes."""

import re
import shutil
import time
from pathlib import Path

import pytest

from support import host, kwarden as runner, pki
from support.kafka import jars, verdict
from support.kafka.versions import Flavour

from . import gate
from .daemon import watching
from .gate import finding_ids
from .java_node import ENV_PROVIDER, SpiedJava, ask_without_home, in_scenario, use_pem_stores

OLD, NEW = "3.9.2", "4.4.0"
# Only the daemon's own triggers can bring a new answer.
NO_REGULAR_LOOK = {"agent.interval": "100ms", "agent.scan_interval": "1h"}


def start(node):
    node.set("initial.broker.registration.timeout.ms", 120000)
    node.hand_over()
    broker = node.start()
    assert verdict.await_serving(node, broker, timeout_s=120), broker.tail()
    return broker


def stage(home, version):
    shutil.rmtree(home / "libs", ignore_errors=True)
    jars.link_into(home / "libs", version)


def versions(report):
    return report["running_version"], report["installed_version"], report["kafka_version"]


def test_an_upgrade_is_judged_beside_the_old_broker_and_the_versions_stay_apart(kwarden, baselines):
    with in_scenario(baselines, flavour=Flavour(OLD, "kraft")) as node:
        node.set("log.segment.bytes", 524288)
        broker, new = start(node), node.root / "new"
        stage(new, NEW)

        def would_upgrade_start(*options):
            return runner.run(kwarden, node, "check", node.config, "--kafka-home", new, *node.common_options(),
                              *options, seconds=gate.TIMEOUT_S)

        assert gate.ask(kwarden, node, "check").outcome == "starts"
        answer = would_upgrade_start("--json")
        assert (answer.outcome, versions(answer)) == ("fails", (OLD, NEW, OLD))
        assert "log.segment.bytes" in answer.finding("config.invalid").remedy

        node.set("log.segment.bytes", None)
        assert f"Kafka {OLD}, serving: the next start, with Kafka {NEW}, SUCCEEDS" in would_upgrade_start().stdout

        with watching(kwarden, node, NO_REGULAR_LOOK) as daemon:
            daemon.wait_for(lambda report: versions(report) == (OLD, OLD, OLD))
            stage(node.home, NEW)
            daemon.wait_for(lambda report: versions(report) == (OLD, NEW, OLD))
            assert broker.stop()
            start(node)
            report = daemon.wait_for(lambda report: versions(report) == (NEW, NEW, NEW))
            assert (report.outcome, report["checked"]) == ("starts", "all")


def test_the_table_of_metadata_versions_is_that_of_the_newest_jars():
    listing = host.call("javap", "-cp", jars.libs(NEW) / f"kafka-server-common-{NEW}.jar",
                        "org.apache.kafka.server.common.MetadataVersion")
    in_jars = ["{}.{}-{}".format(*parts) for parts in re.findall(r" IBP_(\d+)_(\d+)_(IV\d+);", listing)]
    in_table = re.findall(r'"(\d+\.\d+-IV\d+)"', (Path(__file__).parents[2] / "checks/model/features.c").read_text())

    # The jars begin at level 7, and end with the unstable first level of the next release.
    assert in_table[6:] == in_jars[:-1]


def test_what_a_wrapper_gave_the_running_broker_counts_for_its_next_start(kwarden, baselines):
    with in_scenario(baselines, "sasl-logins-in-jaas-file") as node:
        broker = start(node)
        del node.env["KAFKA_OPTS"]
        answer = ask_without_home(kwarden, node, "check")
        assert (answer.outcome, answer["checked"], finding_ids(answer)) == ("starts", "partial", set())

        (node.root / "jaas.conf").unlink()
        answer = ask_without_home(kwarden, node, "check")
        assert answer.outcome == "unknown" and "jaas.conf" in answer.finding("sasl.login_unusable").message
        assert broker.alive()


def test_the_daemon_asks_again_when_java_or_a_script_that_was_missing_is_installed(kwarden, baselines):
    with in_scenario(baselines) as node:
        programs = node.root / "programs"
        programs.mkdir()
        node.env["PATH"] = str(programs)
        node.env.pop("JAVA_HOME", None)
        with watching(kwarden, node, NO_REGULAR_LOOK) as daemon:
            assert finding_ids(daemon.wait_rounds(10)) == {"jvm.missing"}
            (programs / "java").symlink_to(shutil.which("java"))
            daemon.wait_for(lambda report: not finding_ids(report) and report["checked"] == "all")

            daemon.wait_rounds(10)
            (node.home / "bin").mkdir()
            (node.home / "bin/kafka-server-start.sh").write_text("export KAFKA_OPTS=-XX:+NoSuchOption\n")
            daemon.wait_for(lambda report: finding_ids(report) == {"jvm.option_refused"})


@pytest.mark.parametrize("place", ["kafka/libs", "plugins"])
def test_the_daemon_asks_again_when_a_jar_is_written_in_place(place, kwarden, baselines):
    with in_scenario(baselines) as node:
        link, = (node.home / "libs").glob("kafka-clients-*.jar")
        content, jar = link.read_bytes(), node.root / place / link.name
        link.unlink()
        jar.parent.mkdir(exist_ok=True)
        jar.write_bytes(content[:1000])
        if place == "plugins":
            node.env["CLASSPATH"] = str(jar)
        with watching(kwarden, node, NO_REGULAR_LOOK) as daemon:
            assert finding_ids(daemon.wait_rounds(10)) == {"jvm.jars_broken"}
            jar.write_bytes(content)
            daemon.wait_for(lambda report: not finding_ids(report) and report["checked"] == "all")


@pytest.mark.parametrize("location", ["stores/broker.jks", "${env:STORE}"])
def test_the_daemon_sees_a_store_appear_whose_path_is_relative_or_from_a_provider(location, kwarden, baselines):
    with in_scenario(baselines, "tls-mutual") as node:
        store = node.root / "stores/broker.jks"
        store.parent.mkdir()
        node.env["STORE"] = str(store)
        node.update({"ssl.keystore.location": location, **ENV_PROVIDER})
        with watching(kwarden, node, NO_REGULAR_LOOK) as daemon:
            assert finding_ids(daemon.wait_rounds(10)) == {"tls.store_unusable"}
            (node.root / "broker.jks").rename(store)
            daemon.wait_for(lambda report: not finding_ids(report))


def test_the_daemon_asks_again_when_an_input_changes_and_at_no_other_time(kwarden, baselines):
    with in_scenario(baselines, "tls-mutual") as node:
        java, metrics, keystore = SpiedJava(node), node.root / "kwarden.prom", node.root / "broker.jks"
        with watching(kwarden, node, NO_REGULAR_LOOK | {"report.prometheus_file": metrics}) as daemon:
            assert (daemon.wait_rounds(10)["checked"], len(java.runs)) == ("all", 1)

            keystore.rename(node.root / "aside")
            daemon.wait_for(lambda report: finding_ids(report) == {"tls.store_unusable"} and report.outcome == "fails")
            (node.root / "aside").rename(keystore)
            daemon.wait_for(lambda report: not finding_ids(report))

            # Its certificates last two days.
            soon = pki.Pki(node.root / "soon")
            with daemon.paused():
                use_pem_stores(node, soon / "broker.pem", soon / "authority.crt")
            report = daemon.wait_for(lambda report: finding_ids(report) == {"tls.expiring"})
            assert (report.outcome, report.finding("tls.expiring").severity) == ("starts", "critical")

            def days_left(_):
                line = r'^kwarden_certificate_expiry_timestamp_seconds\{.*listener="INTERNAL".*\} (\S+)$'
                return round((float(re.search(line, metrics.read_text(), re.M)[1]) - time.time()) / 86400)
            daemon.wait_for(lambda report: days_left(report) == 2)
