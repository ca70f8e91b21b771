"""Installation, upgrade and removal."""

import pytest

from . import built, nodes
from .container import UNITS
from .built import shell


def leftovers(machine):
    return machine.run(f"find {UNITS} -path '*kwarden*'").split()


def test_installing_changes_no_broker(machine):
    node = nodes.stand_in(machine)
    node.assert_starts()
    before = machine.run("systemctl cat kafka; systemctl show -p MainPID kafka")
    machine.run("dpkg --purge kwarden; dpkg --install /packages/*.deb")
    assert machine.run("systemctl cat kafka; systemctl show -p MainPID kafka") == before
    assert leftovers(machine) == []
    assert machine.run("systemctl list-units --no-legend 'kwarden*'") == ""


def rpm_script(machine, name, argument):
    """Run one of the RPM's scripts as rpm would."""
    machine.write("/run/script", shell(f"rpm --query --package --queryformat '%{{{name}}}' {built.package('rpm')}"))
    machine.run(f"sh /run/script {argument}")


def upgrade_deb(machine):
    machine.run("rm -rf /run/next; dpkg-deb --raw-extract /packages/*.deb /run/next; "
                "sed -i '/^Version:/s/$/+next/' /run/next/DEBIAN/control; "
                "dpkg-deb --build -Znone /run/next /run/next.deb; dpkg --install /run/next.deb")


def upgrade_rpm(machine):
    rpm_script(machine, "PREUN", 1)
    rpm_script(machine, "POSTUN", 1)


@pytest.mark.parametrize("upgrade", [upgrade_deb, upgrade_rpm])
def test_an_upgrade_keeps_config_and_pins_and_restarts_only_the_agent(machine, upgrade):
    node = nodes.guarded(machine)
    node.assert_starts_through_gate()
    files = "cat /etc/kwarden/kwarden.conf /etc/kwarden/units/kafka.conf; systemctl cat kafka"
    kept, pins = machine.run(files), node.pins()
    broker, agent = machine.show("kafka", "MainPID"), machine.show(node.agent, "MainPID")

    upgrade(machine)
    assert (machine.run(files), node.pins()) == (kept, pins) and pins
    assert machine.show("kafka", "MainPID") == broker
    assert machine.show(node.agent, "MainPID") not in ("0", agent)


def remove_deb(machine):
    machine.run("dpkg --remove kwarden")


def remove_rpm(machine):
    rpm_script(machine, "PREUN", 0)
    machine.run("rm /usr/bin/kwarden")
    rpm_script(machine, "POSTUN", 0)


@pytest.mark.parametrize("broken", [False, True], ids=["sound", "broken"])
@pytest.mark.parametrize("remove", [remove_deb, remove_rpm])
def test_removal_leaves_no_drop_in_and_keeps_the_pins(machine, remove, broken):
    node = nodes.guarded(machine)
    machine.write_unit("kafka.service.d/own.conf", "Environment=OWN=1")
    node.assert_starts_through_gate()
    broker = machine.show("kafka", "MainPID")
    if broken:
        machine.write("/usr/bin/kwarden", "\x7fELF", 0o755)

    remove(machine)
    assert leftovers(machine) == []
    assert machine.show("kafka", "ExecStartPre") + machine.show("kafka", "ExecStopPost") == ""
    assert machine.show("kafka", "Environment") == "OWN=1"
    assert machine.show(node.agent, "MainPID") == "0"
    assert machine.show("kafka", "MainPID") == broker
    assert node.pins() and machine.path("/etc/kwarden/units/kafka.conf").exists()
    node.assert_starts()


def test_a_purge_leaves_nothing(machine):
    nodes.guarded(machine).assert_starts_through_gate()
    machine.run("dpkg --purge kwarden")
    assert machine.run("find /etc /run /usr /var/lib -name '*kwarden*' -not -path '/run/next*'") == ""


def test_the_payload_of_the_rpm_guards_a_broker(machine):
    machine.run("dpkg --purge kwarden")
    shell(f"rpm2cpio {built.package('rpm')} | cpio --extract --make-directories", machine.path("/"))
    try:
        node = nodes.guarded(machine)
        node.assert_starts_through_gate()
        assert node.await_agent()["outcome"] == "starts"
        node.damage()
        node.assert_blocked()
    finally:
        machine.run("rm -r /etc/kwarden /usr/share/doc/kwarden* /usr/share/licenses; "
                    "dpkg --install /packages/*.deb")
