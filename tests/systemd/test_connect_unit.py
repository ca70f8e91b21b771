"""kwarden-connect.service, from installation to purge."""

import contextlib
import json
from types import SimpleNamespace

import pytest

from support.fake_worker import StandIn
from support.pages import await_page

from . import nodes
from .container import wait_until
from .test_lifecycle import leftovers, remove_deb, remove_rpm, upgrade_deb, upgrade_rpm

UNIT = "kwarden-connect.service"


@pytest.mark.parametrize("upgrade, remove", [(upgrade_deb, remove_deb), (upgrade_rpm, remove_rpm)])
def test_it_heals_without_privileges_and_follows_the_package(machine, upgrade, remove):
    assert (machine.show(UNIT, "UnitFileState"), machine.show(UNIT, "MainPID")) == ("disabled", "0")
    assert machine.run(f"systemd-analyze verify --man=no {UNIT}") == ""
    with contextlib.ExitStack() as cleanup:
        worker = machine.on_loopback(lambda: StandIn(SimpleNamespace(cleanup=cleanup)))
        worker.add("orders", "FAILED")
        worker.login = "admin:word"
        machine.write("/srv/password", "word\n", 0o600)
        machine.write_unit(f"{UNIT}.d/login.conf", "LoadCredential=password:/srv/password")
        cleanup.callback(machine.run, f"rm -rf /etc/systemd/system/{UNIT}.d")
        nodes.configure(machine, f"[connect]\nurl = {worker.url}\nrestart = yes\nbackoff = 10m\nuser = admin\n"
                                 f"password_file = /run/credentials/{UNIT}/password\n"
                                 "[report]\nlisten = 127.0.0.1:8469\n")
        machine.run(f"systemctl enable --now {UNIT}")
        machine.await_entry(f"_SYSTEMD_UNIT={UNIT}", saying="restarted task 0 of connector orders")
        wait_until(lambda: not machine.attempt("test -s /var/lib/kwarden-connect/restarts.json").returncode, "it saves")

        pid = machine.show(UNIT, "MainPID")
        status = machine.path(f"/proc/{pid}/status").read_text()
        assert {"CapBnd:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2"} <= set(status.splitlines())
        assert "\nUid:\t0\t" not in status

        upgrade(machine)
        assert machine.show(UNIT, "MainPID") not in ("0", pid)
        ask = "kwarden status --run-dir /run/kwarden-connect --json"
        wait_until(lambda: "connect.task_failed" in machine.attempt(ask).stdout, "the new agent reports")
        assert [found["id"] for found in json.loads(machine.run(ask, 2))["findings"]] == ["connect.task_failed"]
        assert "connect.task_failed" in machine.on_loopback(lambda: await_page(8469, "/metrics")).text
        assert worker.restarts() == ["orders"]

    remove(machine)
    assert machine.show(UNIT, "MainPID") == "0" and leftovers(machine) == []
    machine.run("dpkg --purge kwarden")
    assert machine.run("find /run /var/lib -name kwarden-connect") == ""
