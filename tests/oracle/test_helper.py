"""What kwarden promises about asking the broker's Java: it leaves no trace, blocks only on a refusal, and remembers."""

import json
import os
import re
import shutil
import signal
import zipfile
from pathlib import Path

import pytest

from support import host, kwarden as runner, pki, schema
from support.kafka import jars
from support.processes import thread_states
from support.wait import wait_until

from . import gate
from .gate import BLOCKS, LETS_THROUGH, finding_ids
from .java_node import ENV_PROVIDER, SpiedJava, ask_without_home, in_scenario, use_pem_stores
from .scenarios import SCENARIOS

SECRETS = (pki.PASSWORD, pki.KEY_PASSWORD, "l0gin-s3cret", "an0ther-s3cret", "pr0perty-s3cret")
CHANGES = "creat,mkdir,mkdirat,rename,renameat,renameat2,unlink,unlinkat,link,linkat,symlink,symlinkat,truncate"


@pytest.fixture
def node(baselines):
    with in_scenario(baselines, "tls-mutual") as node:
        yield node


def test_it_writes_nothing_opens_no_socket_starts_no_plugin_and_shows_no_secret(kwarden, baselines):
    with in_scenario(baselines, "tls-mutual", "agent-and-gc-log") as node:
        node.set("listener.security.protocol.map", "PLAINTEXT:SASL_SSL,INTERNAL:SSL,CONTROLLER:SSL")
        node.update({"metric.reporters": "Plugin", "sasl.enabled.mechanisms": "PLAIN",
                     "listener.name.plaintext.plain.sasl.jaas.config":
                         'org.apache.kafka.common.security.plain.PlainLoginModule required user_a="l0gin-s3cret";'})
        node.env["JAVA_TOOL_OPTIONS"] = "-Djavax.net.ssl.keyStorePassword=pr0perty-s3cret -XX:+HeapDumpBeforeFullGC"
        node.env["JMX_PORT"] = str(node.port)
        trace = node.root / "trace"
        answer = runner.run(kwarden, node, "gate", *node.arguments(), "--json", *node.common_options(),
                            under=["strace", "-ff", "--seccomp-bpf", "-s", 4096, "-o", trace, "-e",
                                   f"trace=execve,clone,clone3,openat,socket,bind,connect,{CHANGES}"],
                            seconds=gate.TIMEOUT_S)
        calls = {path.suffix[1:]: path.read_text() for path in node.root.glob("trace.*")}
        jvms = [pid for pid, text in calls.items() if re.search(r'^execve\("[^"]*/java"', text, re.M)]
        threads = list(jvms)
        for thread in threads:
            threads += re.findall(r"^clone3?\(.* = (\d+)$", calls[thread], re.M)
        of_jvms = "".join(calls[thread] for thread in threads)

        assert (answer.outcome, answer["checked"], finding_ids(answer), len(jvms)) == ("starts", "partial", set(), 2)
        assert str(node.root / "broker.jks") in of_jvms and "agent.jar" in answer["unchecked"]
        assert re.findall(r"^(?:socket|bind|connect)\(.* = \d+$", of_jvms, re.M) == []
        assert re.findall(rf"^(?:{CHANGES.replace(',', '|')})\(.*", of_jvms, re.M) == []
        written = re.findall(r'^openat\([^"]*"([^"]*)", O_(?:WRONLY|RDWR)', of_jvms, re.M)
        assert set(written) <= {"/dev/null", "/proc/self/coredump_filter"}
        assert not (node.root / "plugin-was-started").exists() and not (node.root / "var").exists()

        kept = node.state / "jvm-pass.json"
        shown = "".join([answer.stdout, answer.stderr, kept.read_text(), *calls.values()])
        assert [secret for secret in SECRETS if secret in shown] == []
        assert kept.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("settings", [
    {"ssl.keystore.password": "an0ther-s3cret"},
    {"ssl.keystore.location": "/k.p12\\\nssl.key.password=an0ther-s3cret"},
    {"ssl.keystore.type": "JKS\\\nssl.key.password=an0ther-s3cret"},
    {"ssl.keystore.location": "${env:SECRET}", **ENV_PROVIDER},
    {"num.io.threads": "8 ssl.key.password=an0ther-s3cret"},
    {"listeners": "INTERNAL://:1,\\\nssl.key.password=an0ther-s3cret"},
    {"num.io.threads": "${env:SECRET}", **ENV_PROVIDER},
    {"listener.security.protocol.map": "PLAINTEXT:SASL_SSL,INTERNAL:SSL,CONTROLLER:SSL",
     "sasl.enabled.mechanisms": "PLAIN", "listener.name.plaintext.plain.sasl.jaas.config":
         "org.apache.kafka.common.security.plain.PlainLoginModule required password=my l0gin-s3cret;"},
], ids=["store", "continued-path", "continued-type", "key-for-path", "joined-line", "continued-line", "provider",
        "login"])
def test_a_refusal_quotes_no_secret(settings, kwarden, node):
    node.env["SECRET"] = "an0ther-s3cret"
    with node.config.open("a") as config:
        config.writelines(f"{key}={value}\n" for key, value in settings.items())
    answer = gate.ask(kwarden, node, "gate", "--debug")
    assert answer.status == BLOCKS, answer
    assert [secret for secret in SECRETS if secret in (answer.stdout + answer.stderr).lower()] == []


def test_a_pass_is_remembered_until_something_that_went_into_it_changes(kwarden, node):
    java = SpiedJava(node)

    def runs_for_a_start():
        before = len(java.runs)
        answer = gate.ask(kwarden, node)
        assert (answer.outcome, answer["checked"]) == ("starts", "all"), answer
        return len(java.runs) - before

    assert [runs_for_a_start(), runs_for_a_start()] == [1, 0]
    for change in (lambda: node.set("num.io.threads", 3),
                   lambda: node.overrides.append("num.io.threads=4"),
                   lambda: node.env.update(KAFKA_OPTS="-Dsite=north"),
                   lambda: (node.root / "authority.jks").touch(),
                   lambda: zipfile.ZipFile(node.home / "libs/new.jar", "w").close(),
                   lambda: java.instead_of_helper("true")):
        change()
        assert [runs_for_a_start(), runs_for_a_start()] == [1, 0]

    # Neither a refusal is kept, nor the pass from before the fault.
    (node.root / "broker.jks").rename(node.root / "elsewhere")
    before = len(java.runs)
    assert [gate.ask(kwarden, node).status, gate.ask(kwarden, node).status] == [BLOCKS, BLOCKS]
    assert len(java.runs) == before + 2


def test_a_pass_ends_with_its_first_certificate_and_a_damaged_one_is_replaced(kwarden, node):
    java, kept = SpiedJava(node), node.state / "jvm-pass.json"
    gate.ask(kwarden, node)
    remembered = json.loads(kept.read_text())
    end = host.call("openssl", "x509", "-noout", "-enddate", "-in", pki.lasting_stores() / "authority.crt")
    assert remembered["until"] == int(host.call("date", "+%s", "--date", end.partition("=")[2]))

    for runs, text in enumerate([json.dumps(remembered | {"until": remembered["asked"]}), "{"], 2):
        kept.write_text(text)
        answer = gate.ask(kwarden, node)
        assert (answer.outcome, finding_ids(answer), len(java.runs)) == ("starts", set(), runs)
        assert json.loads(kept.read_text())["until"] == remembered["until"]


def test_a_pass_behind_an_expired_authority_ends_with_the_listeners_own_certificate(kwarden, node):
    own = pki.Pki(node.root / "pki")
    host.call("openssl", "x509", "-in", own / "authority.crt", "-key", own / "authority.key", "-days", -1,
              "-out", own / "expired-authority.crt")
    use_pem_stores(node, own / "broker.pem", own / "expired-authority.crt")
    answer = gate.ask(kwarden, node)
    remembered = json.loads((node.state / "jvm-pass.json").read_text())
    assert (answer.outcome, finding_ids(answer)) == ("starts", {"tls.expired"})
    assert round((remembered["until"] - remembered["asked"]) / 86400) == 2


def test_no_pass_is_remembered_with_a_directory_of_classes(kwarden, node):
    node.env["CLASSPATH"] = str(node.root)
    assert gate.ask(kwarden, node).outcome == "starts" and not (node.state / "jvm-pass.json").exists()


@pytest.mark.parametrize("command", ["kill -SEGV $$", "exit 1", "exit 0", "exec yes",
                                     r"printf 'kwarden\tbad_config\t\t0\t\tNo.\n'; kill -KILL $$"],
                         ids=["crash", "failure", "silence", "flood", "refusal-then-crash"])
def test_a_helper_that_does_not_finish_never_blocks(command, kwarden, node):
    SpiedJava(node).instead_of_helper(command)
    answer = gate.ask(kwarden, node)
    assert (answer.status, answer["checked"], finding_ids(answer)) == (LETS_THROUGH, "storage", {"jvm.unchecked"})
    assert not (node.state / "jvm-pass.json").exists()


def test_a_helper_that_hangs_is_ended_and_cancels_no_other_finding(kwarden, node):
    java = SpiedJava(node)
    java.instead_of_helper(f"kill -{signal.SIGSTOP} $$")
    hurry = ("--set", "agent.io_timeout=5s")
    answer = gate.ask(kwarden, node, "gate", *hurry)
    assert (answer.status, answer["checked"]) == (LETS_THROUGH, "storage"), answer
    wait_until(lambda: not set(thread_states(java.runs[0])) - {"Z", "X"}, "the helper is gone")

    (node.dirs[0] / "meta.properties").write_text("")
    answer = gate.ask(kwarden, node, "gate", *hurry)
    assert answer.status == BLOCKS and answer.finding("meta.empty")


def test_a_kafka_whose_classes_are_not_known_never_blocks(kwarden, node):
    for jar in (node.home / "libs").iterdir():
        jar.unlink()
    source = node.root / "Kafka.java"
    source.write_text("package kafka; public class Kafka {}")
    host.call("javac", "-d", node.root, source)
    with zipfile.ZipFile(node.home / "libs/kafka_2.13-4.9.0.jar", "w") as jar:
        jar.write(node.root / "kafka/Kafka.class", "kafka/Kafka.class")

    answer = gate.ask(kwarden, node)
    assert (answer.status, answer["checked"]) == (LETS_THROUGH, "storage"), answer
    assert "does not know the classes of this Kafka" in answer.finding("jvm.unchecked").message


def test_the_headline_claims_only_what_was_checked(kwarden, node):
    def headline():
        return " ".join(runner.run(kwarden, node, "check", *node.arguments(), *node.common_options()).stdout.split())

    assert "the next start SUCCEEDS " in headline()
    node.set("listener.name.internal.ssl.engine.factory.class",
             "org.apache.kafka.common.security.ssl.DefaultSslEngineFactory")
    assert "SUCCEEDS, as far as it was checked Not checked: the stores of the listener INTERNAL" in headline()
    node.home = None
    assert re.search("the storage allows the next start, and the rest was NOT CHECKED .*--kafka-home", headline())
    report = schema.validated(gate.ask(kwarden, node, "check").report)
    assert report["checked"] == "storage" and "--kafka-home" in report["unchecked"]


def test_without_a_named_home_a_value_blocks_and_a_store_does_not(kwarden, node):
    (node.root / "broker.jks").unlink()
    answer = ask_without_home(kwarden, node)
    finding = answer.finding("tls.store_unusable")
    assert (answer.status, answer.outcome, finding.severity) == (LETS_THROUGH, "unknown", "critical")

    node.set("num.io.threads", 0)
    answer = ask_without_home(kwarden, node)
    assert answer.status == BLOCKS and "num.io.threads" in answer.finding("config.invalid").message


@pytest.mark.parametrize("line, status, outcome", [
    ('export KAFKA_OPTS="$KAFKA_OPTS -XX:+UseConcMarkSweepGC"', BLOCKS, "fails"),
    ("KAFKA_OPTS=-XX:+UseConcMarkSweepGC", LETS_THROUGH, "starts"),
    ("/usr/local/bin/fetch-keystore", LETS_THROUGH, "unknown")])
def test_an_edited_start_script_is_followed_or_leaves_a_doubt(line, status, outcome, kwarden, node):
    (node.home / "bin").mkdir()
    (node.home / "bin/kafka-server-start.sh").write_text(f"{line}\nexec $base_dir/kafka-run-class.sh kafka.Kafka $@\n")
    (node.home / "bin/kafka-run-class.sh").write_text('exec "$JAVA" -cp "$CLASSPATH" $KAFKA_OPTS "$@"\n')
    if outcome == "unknown":
        (node.root / "broker.jks").unlink()
    answer = gate.ask(kwarden, node)
    assert (answer.status, answer.outcome) == (status, outcome), answer
    assert status == BLOCKS or (answer["checked"], "line 1 of" in answer["unchecked"]) == ("partial", True)


@pytest.mark.needs_root
def test_root_runs_nothing_that_the_brokers_user_can_replace(kwarden, node):
    java = SpiedJava(node)
    guessed = ask_without_home(kwarden, node, "check", "--user", "root", uid=0)

    # That user can also make root, or anyone, look like the owner of the log dirs.
    node.set("log.dirs", node.root / "of-root")
    (node.root / "of-root").mkdir()
    node.give_to_root(node.root / "of-root", 0o755)
    named = runner.run(kwarden, node, "check", *node.arguments(), "--json", *node.common_options(), uid=0)
    os.chown(node.root / "of-root", host.STRANGER_UID, -1)
    chosen = ask_without_home(kwarden, node, "check", uid=0)
    for answer in (guessed, named, chosen):
        assert (java.runs, answer["checked"]) == ([], "storage") and "another user can replace" in answer["unchecked"]


def test_a_misspelt_key_gets_the_nearest_and_a_vendors_key_is_no_noise(kwarden, node):
    SCENARIOS["values-of-unknown-keys"].damage(node)
    node.update({"cruise.control.metrics.topic": "metrics", "super.users": "User:admin"})
    answer = gate.ask(kwarden, node)
    unknown = {finding.message.split()[5].rstrip(","): finding for finding in answer.findings
               if finding.id == "config.unknown_key"}
    assert (answer.outcome, sorted(unknown)) == ("starts", ["controller.message.queue.size", "num.io.thread"])
    assert "The nearest key is num.io.threads." in unknown["num.io.thread"].message


def test_a_provider_that_is_a_plugin_is_not_run_and_its_values_are_not_judged(kwarden, node):
    shutil.copyfile(jars.compiled("vault", Path(__file__).with_name("Vault.java"), jars.libs(node.version) / "*"),
                    node.home / "libs/vault.jar")
    node.update({"config.providers": "vault", "config.providers.vault.class": "Vault",
                 "ssl.keystore.password": "${vault:kafka:password}"})
    answer = gate.ask(kwarden, node)
    assert (answer.outcome, answer["checked"], finding_ids(answer)) == ("starts", "partial", set()), answer
    assert "vault-was-started" not in os.listdir(node.root)
