"""A database that goes away and comes back."""

import time

from support.connect import Agent, about, causes, look

LONG_BACKOFF = {"restart": "yes", "backoff": "1h", "backoff_max": "1h"}
TASK = "task 0 of connector orders"


def test_the_task_runs_again_within_seconds_of_the_database_and_no_record_is_lost(site, lab):
    orders = site.sink("orders")
    orders.produce(100)
    orders.wait_for_all_rows()
    assert look(lab, site.worker.url).status == 0

    site.database.stop()
    orders.fail()
    seen = look(lab, site.worker.url)
    assert seen.status == 2 and causes(seen) == {"orders": ("transient", "database_unreachable")}
    assert "Task 0 is FAILED, while the connector says RUNNING" in about(seen, "orders").message

    # Two outages under one agent. The second begins during the hour's back-off.
    agent = Agent(lab, site.worker.url, **LONG_BACKOFF)
    for earlier in (0, 1):
        agent.wait_until_it_says("orders",
                                 "does not accept connections yet. kwarden restarts it as soon as that changes")
        assert len(agent.restarts()) == earlier
        site.database.start()
        orders.wait_for_all_rows()
        agent.wait_for(lambda report: not about(report, "orders"))
        site.database.stop()
        orders.fail()
    agent.wait_for_saved_counts(2)
    agent.stop()
    assert agent.restarts() == [(TASK, 1), (TASK, 2)]

    # The third meets a new agent, at the default interval, and at the worst moment: just after a look.
    orders.produce(100)
    agent = Agent(lab, site.worker.url, interval=None, **LONG_BACKOFF)
    agent.wait_until_it_says("orders", "does not accept connections yet")
    site.database.start()
    back = time.monotonic()
    orders.wait_for("RUNNING", "RUNNING")
    seconds = time.monotonic() - back
    print(f"RUNNING {seconds:.1f} s after the database")
    assert seconds < 30
    orders.wait_for_all_rows()
    assert agent.wait_for_restarts(1) == [(TASK, 3)] and len(orders.rows()) == 215


def test_a_database_that_listens_but_lets_nobody_in_is_still_awaited(site, lab):
    orders = site.sink("orders")
    site.database.stop()
    site.cleanup.callback(site.database.stop)
    site.database.start_as_closed_standby()
    orders.fail()
    agent = Agent(lab, site.worker.url, restart="yes", backoff="100ms")
    assert "(database_restarting)" in agent.wait_until_it_says("orders", "does not accept connections yet").message
    agent.wait_rounds(10)
    assert agent.restarts() == []


def test_a_failed_connector_is_restarted_too(site, lab):
    orders = site.sink("orders", start_connected="yes")
    orders.wait_for("RUNNING", "RUNNING")
    site.database.stop()
    site.worker.tell("POST", "orders", "/restart?includeTasks=true")
    orders.wait_for("FAILED", "FAILED")
    agent = Agent(lab, site.worker.url, **LONG_BACKOFF)
    agent.wait_until_it_says("orders", "The connector and task 0 are FAILED", "connect.connector_failed")

    site.database.start()
    orders.wait_for("RUNNING", "RUNNING")
    assert sorted(agent.wait_for_restarts(2)) == [("connector orders", 1), (TASK, 1)]
