"""kwarden why, and the daemon's finding about a death, on sample storage and logs that the tests write."""

import os
import re
import time
from pathlib import Path

import pytest

from sample import storage
from support import schema
from support.daemon import Daemon
from support.lock_holder import give_port, serve, tell

START = "INFO Registered kafka:type=kafka.Log4jController MBean"
SERVES = "INFO [KafkaRaftServer nodeId=1] Kafka Server started"
STOP = ("INFO Terminating process due to signal SIGTERM", "INFO App info kafka.server for 1 unregistered")
NO_HEAP = "ERROR Exiting Kafka due to fatal exception\njava.lang.OutOfMemoryError: Java heap space"
NO_ID = "ERROR Exiting Kafka due to fatal exception\njava.lang.RuntimeException: Error: node ID not found in /data"
BAD_OPTION = "Unrecognized VM option 'UseCMS'\nError: Could not create the Java Virtual Machine.\n"


def log(path: Path, *entries: str, age_s: float = 0) -> None:
    """Append entries as Kafka's own logging config lays them out."""
    when = time.time() - age_s
    stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(when)) + f",{int(when % 1 * 1000):03}"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        for first, _, rest in (entry.partition("\n") for entry in entries):
            file.write(f"[{stamp}] {first} (kafka.Kafka$)\n" + (rest and rest + "\n"))
    os.utime(path, (when, when))


@pytest.fixture
def server_log(node) -> Path:
    """Where the node's Kafka would write its log."""
    node.env["LOG_DIR"] = str(node.root / "logs")
    return node.root / "logs/server.log"


def why(node, *options):
    result = node.look("why", *options)
    schema.validated(result.report)
    return result.status, result["why"]["answer"], [finding["cause"] for finding in result["findings"]]


def test_the_log_and_the_check_make_one_finding(node, server_log):
    log(server_log, START, NO_ID)
    (node.dirs[1] / "meta.properties").write_text("")

    result = node.look("why", text=True)

    assert why(node) == (2, "failed", ["meta.empty"])
    assert "HAS FAILED" in result.stdout and f"meta.empty  {node.dirs[1]}/meta.properties\n" in result.stdout
    assert f"  Log: {server_log}\n    | ERROR Exiting Kafka due to fatal exception\n    | java.lang" in result.stdout


def test_a_clean_stop_is_no_failure_unless_the_next_start_is_one(node, server_log):
    log(server_log, START, NO_HEAP, START, SERVES, *STOP)
    assert why(node) == (0, "stopped", [])

    (node.dirs[1] / "meta.properties").write_text("")
    assert why(node) == (2, "blocked", ["meta.empty"])


def test_a_running_broker_is_said_to_be_running_and_how_the_run_before_it_failed(node, server_log):
    log(server_log, START, SERVES, *STOP, age_s=60)
    broker = serve(node, give_port(node))
    assert why(node) == (0, "running", [])

    server_log.unlink()
    log(server_log, START, NO_HEAP, age_s=60)
    log(server_log, START, SERVES)
    assert why(node) == why(node, "--log", server_log) == (1, "restarted", ["jvm.out_of_memory"])
    tell(broker, "close")
    assert why(node) == (1, "restarted", ["jvm.out_of_memory"])


def test_a_log_that_is_older_than_the_last_run_is_not_believed(node, server_log):
    log(server_log, START, NO_HEAP, age_s=90 * 86400)
    assert why(node) == (0, "stopped", [])

    log(server_log, START, SERVES, *STOP, age_s=89 * 86400)
    for log_dir in node.dirs:
        (log_dir / storage.MARKER).unlink()
    assert why(node) == (3, "unknown", [])


def test_without_a_log_it_says_that_it_does_not_know(node, server_log):
    (node.dirs[0] / storage.MARKER).unlink()

    result = node.look("why")

    assert why(node) == (3, "unknown", []) and str(server_log) in result["why"]["reason"]


def test_the_logging_config_says_where_the_log_is(node, server_log):
    log(server_log, START, NO_ID)
    log(node.root / "logs/broker/main.log", START, NO_HEAP)
    node.config.with_name("log4j.properties").write_text(
        "log4j.rootLogger=INFO, main\nlog4j.appender.main.File=${kafka.logs.dir}/broker/main.log\n")

    assert why(node)[2] == ["jvm.out_of_memory"]
    assert why(node, "--set", f"broker.log={server_log}")[2] == ["meta.empty"]


@pytest.mark.parametrize("after", [None, [], ["INFO App info kafka.server for 1 unregistered"]])
def test_a_run_is_followed_into_the_file_that_was_rotated(node, server_log, after):
    log(server_log.with_name("server.log.2026-01-30-23"), START, NO_ID, age_s=90)
    log(server_log.with_name("server.log.2026-01-31-00"), START, NO_HEAP, age_s=1)
    if after is not None:
        log(server_log, *after)

    assert why(node)[2] == ["jvm.out_of_memory"]


def test_of_the_console_and_the_log_the_one_of_the_last_run_counts(node, server_log):
    console = server_log.with_name("kafkaServer.out")
    log(server_log, START, NO_HEAP, age_s=60)
    console.write_text(BAD_OPTION)
    assert why(node)[2] == ["jvm.option_refused"]

    log(console, age_s=30)
    log(server_log, START, SERVES, *STOP)
    assert why(node) == (0, "stopped", [])


def test_a_crash_file_counts_only_if_it_is_this_brokers_and_of_the_last_run(node, server_log):
    def crash(config: str, age_s: int) -> list[str]:
        path = node.root / "hs_err_pid7.log"
        path.write_text("#\n# A fatal error has been detected by the Java Runtime Environment:\n#\n\n"
                        f"---------------  S U M M A R Y ------------\n\nCommand Line: -Xmx1G kafka.Kafka {config}\n")
        log(path, age_s=age_s)
        return why(node)[2]

    log(server_log, START, SERVES, age_s=60)

    assert crash(node.config, age_s=0) == ["jvm.crashed"]
    assert crash("controller.properties", age_s=0) == crash(node.config, age_s=600) == ["broker.killed"]


def test_only_the_end_of_a_huge_log_is_read(lab):
    path = lab.root / "server.log"
    log(path, START, NO_ID)
    os.truncate(path, 1 << 40)
    log(path, NO_HEAP)

    assert lab.run("why", "--json", "--log", path)["findings"][0]["cause"] == "jvm.out_of_memory"


def test_quoted_lines_have_no_secret_and_no_escape(lab):
    path = lab.root / "server\033[2J.log"
    log(path, "ERROR Exiting Kafka \033]0;title\007 password=Hunter2\njava.lang.Error: Hunter2 \033c is invalid")

    for result in (lab.run("why", "--log", path), lab.run("why", "--log", path, "--json")):
        assert result.status == 3 and "java.lang.Error: *** is invalid" in result.stdout
        assert not any(text in result.stdout + result.stderr for text in ("Hunter2", "\033", "\007"))


@pytest.mark.parametrize("make, error", [(Path.mkdir, "directory"), (os.mkfifo, "FIFO"), (id, "No such file")])
def test_a_log_that_cannot_be_read_is_an_error(node, make, error):
    make(node.root / "log")

    result = node.look("why", "--log", node.root / "log", text=True)

    assert (result.status, result.stdout) == (3, "") and error in result.stderr


@pytest.mark.needs_root
def test_root_follows_no_link_of_the_brokers_to_a_file_that_only_root_may_read(node, server_log):
    secret = node.root / "roots.log"
    log(secret, START, NO_HEAP)
    secret.chmod(0o600)
    node.kept_by_root.add(secret)
    server_log.parent.mkdir()
    server_log.symlink_to(secret)

    assert "Permission denied" in node.look("why", uid=0)["why"]["reason"]
    assert "Permission denied" in node.look("why", "--log", server_log, uid=0).stderr
    assert node.look("why", "--log", secret, uid=0)["findings"][0]["cause"] == "jvm.out_of_memory"


def test_the_daemon_says_why_the_broker_died_until_it_serves_again(node, server_log):
    def death(report):
        return next((found for found in report["findings"] if "cause" in found), None)

    def state_is(state):
        daemon.wait_for(lambda report: report["broker_state"] == state)
        return daemon.wait_rounds(8)

    port = give_port(node)
    log(server_log, START, NO_HEAP, age_s=60)
    daemon = Daemon(node, "--debug")
    first = death(daemon.wait_for(death))
    assert (first["id"], first["cause"], first["severity"]) == ("broker.died", "jvm.out_of_memory", "warning")
    status = node.run("status").stdout
    assert "| java.lang.OutOfMemoryError: Java heap space" in status and "raise -Xmx" in status

    log(server_log, START)
    broker = serve(node, port)
    log(server_log, SERVES)
    assert not death(state_is("serving"))
    looks = daemon.log.count("job death")
    daemon.wait_rounds(15)
    assert daemon.log.count("job death") == looks > 0

    log(server_log, *STOP)
    broker.kill()
    assert not death(state_is("stopped"))

    # A run that dies before it takes a lock.
    log(server_log, START, NO_ID)
    assert death(daemon.wait_for(death))["cause"] == "meta.empty"
    (node.dirs[1] / "meta.properties").write_text("")
    report = daemon.wait_for(lambda report: "meta.empty" in report.ids)
    assert death(report)["id"] == "meta.empty" and "broker.died" not in report.ids


def test_the_daemons_finding_stands_through_a_crash_loop(node, server_log):
    port = give_port(node)
    daemon = Daemon(node)
    for _ in range(4):
        broker = serve(node, port)
        log(server_log, START, SERVES)
        for log_dir in node.dirs:
            (log_dir / storage.MARKER).unlink(missing_ok=True)
        report = daemon.wait_for(lambda report: report["broker_state"] == "serving")
        log(server_log, NO_HEAP)
        broker.kill()
        daemon.wait_for(lambda report: report["broker_state"] == "stopped" and not report["broker_running"]
                        and "broker.died" in report.ids)

    assert {"broker.crash_loop", "broker.died"} <= set(report.ids)
    assert not re.search(r"broker\.crash_loop.*cleared\W+broker\.died", daemon.log, re.S), daemon.log
    assert re.search(r"cleared\W+broker\.died.*broker\.crash_loop", daemon.log, re.S), daemon.log
