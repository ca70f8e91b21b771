"""What must not be restarted, and by whom."""

from contextlib import ExitStack

from support.connect import PASSWORD, Agent, about, causes, look
from support.lab import Lab
from support.run import scratch
from support.wait import eventually

from .worker import Worker

EAGER = {"restart": "all", "backoff": "100ms", "backoff_max": "100ms"}
JSON = "org.apache.kafka.connect.json.JsonConverter"
ODD_NAMES = ["a b+c", "x#y&z=1;2?", "größe-€", "it's \"$HOME\"", "..."]


def test_what_would_only_fail_again_is_named_and_never_restarted(site, lab):
    dropped = site.sink("dropped")
    site.database.sql(f"DROP TABLE {dropped.topic}")
    doomed = [dropped, site.sink("poison", check="value = ''"), site.sink("garbled", value_converter=JSON),
              site.sink("locked-out", connection_password=f"not-{PASSWORD}"),
              site.sink("no-driver", connection_url=f"jdbc:none://127.0.0.1/db?password={PASSWORD}x")]
    for sink in doomed:
        sink.produce(value="deadlock detected, and the database system is shutting down")
    for sink in doomed:
        sink.wait_for("RUNNING", "FAILED")

    seen = look(lab, site.worker.url)
    assert causes(seen) == {"poison": ("permanent", "constraint"), "dropped": ("permanent", "schema"),
                            "garbled": ("permanent", "conversion"), "locked-out": ("permanent", "credentials"),
                            "no-driver": ("unknown", "unknown")}
    assert "violates check constraint" in about(seen, "poison").message
    assert "deadlock" not in about(seen, "poison").message
    assert "No suitable driver found for jdbc:none://127.0.0.1***" in about(seen, "no-driver").message

    agent = Agent(lab, site.worker.url, **EAGER)
    agent.wait_for_restarts(3)
    agent.wait_until_it_says("no-driver", "has given up")
    agent.wait_until_it_says("poison", "kwarden does not restart it")
    agent.wait_rounds(10)
    assert agent.restarts() == [("task 0 of connector no-driver", count) for count in (1, 2, 3)]


def test_a_failed_task_waits_while_its_connector_is_paused(site, lab):
    orders = site.sink("orders")
    site.database.stop()
    orders.fail()
    site.worker.tell("PUT", "orders", "/pause")
    orders.wait_for("PAUSED", "FAILED")
    site.database.start()

    agent = Agent(lab, site.worker.url, **EAGER)
    assert agent.wait_until_it_says("orders", "paused or stopped").severity == "warning"
    agent.wait_rounds(10)
    assert agent.restarts() == [] and site.worker.states("orders") == ["PAUSED", "FAILED"]

    site.worker.tell("PUT", "orders", "/resume")
    orders.wait_for_all_rows()


def test_odd_names_are_restarted_by_the_agent_and_by_the_printed_command(site, lab):
    sinks = [site.sink(name) for name in ODD_NAMES]
    site.database.stop()
    for sink in sinks:
        sink.produce()
    for sink in sinks:
        sink.wait_for("RUNNING", "FAILED")
    site.database.start()

    by_hand = "it's \"$HOME\""
    lab.follow(about(look(lab, site.worker.url), by_hand).command)
    agent = Agent(lab, site.worker.url, restart="yes", exclude="it's*")
    for sink in sinks:
        sink.wait_for_all_rows()
    assert len(agent.wait_for_restarts(len(sinks) - 1)) == len(sinks) - 1


def test_each_agent_restarts_only_the_task_of_its_own_worker(site, lab):
    with scratch() as root, ExitStack() as cleanup:
        second = Worker(root / "worker", site.servers, cleanup)
        cleanup.callback(second.jvm.stop)
        second.call("GET", "/health")
        orders = site.sink("orders", start_connected="yes", tasks_max=2)
        cleanup.callback(site.cleanup.close)
        orders.wait_for("RUNNING", "RUNNING", "RUNNING")
        eventually(lambda: len({task["worker_id"] for task in second.status("orders")["tasks"]}) == 2)
        site.database.stop()
        for task in (0, 1):
            site.worker.tell("POST", "orders", f"/tasks/{task}/restart")
        orders.wait_for("RUNNING", "FAILED", "FAILED")
        site.database.start()
        task_of = {task["worker_id"]: task["id"] for task in second.status("orders")["tasks"]}

        first_agent = Agent(lab, site.worker.url, restart="yes")
        first_agent.wait_for_restarts(1)
        first_agent.wait_until_it_says("orders", f"The daemon for worker {second.id} is responsible")
        (root / "lab").mkdir()
        second_agent = Agent(Lab(root / "lab", lab.binary, cleanup), f"http://localhost:{second.port}", restart="yes")
        orders.wait_for("RUNNING", "RUNNING", "RUNNING")
        for agent, worker in ((first_agent, site.worker), (second_agent, second)):
            assert agent.wait_for_restarts(1) == [(f"task {task_of[worker.id]} of connector orders", 1)]
