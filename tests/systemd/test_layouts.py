"""`kwarden setup` on the units that are found in the wild, and on units that change."""

import pytest

from . import nodes
from .nodes import APACHE_CONFIG, APACHE_SCRIPT, CONFLUENT_CONFIG, CONFLUENT_SCRIPT, Node

START = f"{APACHE_SCRIPT} {APACHE_CONFIG}"


def assert_guarded(node, user, version):
    node.assert_starts_through_gate()
    for report in (node.report(f"check --unit {node.name}"), node.await_agent()):
        assert [entry["path"] for entry in report["dirs"]] == [node.log_dir]
        assert report["kafka_version"].startswith(version)
    assert node.agent_user() == user
    assert node.pins()
    node.damage()
    node.assert_blocked()


APACHE_UNITS = {
    "plain": [f"ExecStart={START}"],
    "daemon": ["Type=forking", f"ExecStart={APACHE_SCRIPT} -daemon {APACHE_CONFIG}"],
    "shell": [f"ExecStart=/bin/sh -c '{START} > /var/log/kafka/kafka.log 2>&1'"],
    "relative": ["WorkingDirectory=/srv/kafka", f"ExecStart={APACHE_SCRIPT} config/server.properties"],
    "puppet": ["EnvironmentFile=/etc/kafka/env", f"ExecStart={APACHE_SCRIPT} ${{CONFIG_DIR}}/server.properties"],
    "strict": [f"ExecStart={START}", "ProtectSystem=strict", "ReadWritePaths=/srv/data", "PrivateTmp=yes",
               "ProtectHome=yes", "PrivateDevices=yes", "NoNewPrivileges=yes"],
}


@pytest.mark.parametrize("layout", APACHE_UNITS)
def test_a_unit_for_the_apache_tarball_is_guarded(machine, layout):
    machine.write("/etc/kafka/env", '# Managed by Puppet\nCONFIG_DIR="/srv/kafka/config"\n', 0o600)
    node = nodes.guarded(machine, "ExecStart=", *APACHE_UNITS[layout])
    assert_guarded(node, "kafka", "4.1.0")


def test_an_override_in_the_unit_wins(machine):
    nodes.write_storage(machine, "/srv/unused.properties", "/srv/other")
    nodes.guarded(machine, "ExecStart=", f"ExecStart={START} --override log.dirs=/srv/other")
    assert_guarded(Node(machine, "kafka", "/srv/other"), "kafka", "4.1.0")


def test_a_broker_that_runs_as_root_is_guarded(machine):
    assert_guarded(nodes.guarded(machine, "User="), "root", "4.1.0")


@pytest.mark.parametrize("name", ["confluent-kafka", "confluent-server"])
def test_a_unit_of_confluent_is_guarded(machine, name):
    nodes.install_stand_in(machine, confluent=True)
    nodes.write_storage(machine, CONFLUENT_CONFIG, "/srv/data", "cp-kafka")
    machine.write_unit(f"{name}.service", "User=cp-kafka", "Group=confluent",
                       f"ExecStart={CONFLUENT_SCRIPT} {CONFLUENT_CONFIG}")
    machine.run("kwarden setup")
    assert_guarded(Node(machine, name, "/srv/data"), "cp-kafka", "3.9")


def test_a_broker_and_a_controller_from_cp_ansible_are_two_instances(machine):
    nodes.install_stand_in(machine, confluent=True)
    broker, controller = Node(machine, "confluent-server", "/srv/b"), Node(machine, "confluent-kcontroller", "/srv/c")
    for node, user in [(broker, "kafka"), (controller, "cp-kafka")]:
        config = f"/etc/kafka/{node.name}/server.properties"
        nodes.write_storage(machine, config, node.log_dir, user)
        machine.write_unit(f"{node.name}.service", "User=nobody", f"ExecStart={CONFLUENT_SCRIPT} {CONFLUENT_CONFIG}")
        machine.write_unit(f"{node.name}.service.d/override.conf", "User=", f"User={user}", "ExecStart=",
                           f"ExecStart={CONFLUENT_SCRIPT} {config}")
    nodes.make_controller(machine, config, controller.log_dir)

    machine.run("kwarden setup")
    assert "--unit" in machine.run("kwarden check", status=3)
    assert_guarded(broker, "kafka", "3.9")
    assert controller.await_agent()["role"] == "KRaft controller"
    assert_guarded(controller, "cp-kafka", "3.9")

    machine.run(f"kwarden setup {broker.name} --undo")
    broker.assert_starts()
    controller.assert_blocked()
    assert [machine.show(node.agent, "ActiveState") for node in (broker, controller)] == ["inactive", "active"]


def test_a_host_without_a_unit_is_told_so_and_the_gate_works_from_a_start_script(machine):
    node = nodes.stand_in(machine)
    machine.run("rm /etc/systemd/system/kafka.service; systemctl daemon-reload; kwarden setup", status=3)
    machine.run("install -d -o kafka /srv/state")
    script = f"runuser -u kafka -- kwarden gate {APACHE_CONFIG} --state-dir /srv/state"
    machine.run(script)
    node.damage()
    machine.run(script, status=2)


def test_a_wrapper_script_needs_the_option_that_setup_names(machine):
    machine.write("/srv/kafka/run", f"#!/bin/sh\n. /srv/kafka/secret\nexec {APACHE_SCRIPT} $CONFIG\n", 0o755)
    machine.write("/srv/kafka/secret", f"CONFIG={APACHE_CONFIG}\n")
    node = nodes.stand_in(machine, "ExecStart=", "ExecStart=/srv/kafka/run")
    assert "--set broker.properties=" in machine.run("kwarden setup kafka", status=3)
    assert not node.drop_in.exists()
    machine.run(f"kwarden setup kafka --set broker.properties={APACHE_CONFIG}")
    assert_guarded(node, "kafka", "4.1.0")

    machine.run(f"sed 's|^log.dirs=.*|log.dirs=/srv/other|' {APACHE_CONFIG} > /srv/kafka/other.properties")
    machine.write_unit("kafka.service.d/z.conf", "ExecStart=", f"ExecStart={APACHE_SCRIPT} /srv/kafka/other.properties")
    assert "/srv/other" in machine.attempt("kwarden check").stdout
    assert "follows the unit" in machine.run(f"kwarden setup kafka --set broker.properties={APACHE_CONFIG}", status=3)


def test_a_fault_that_a_wrapper_script_mends_does_not_block_but_a_wiped_disk_does(machine):
    node = nodes.stand_in(machine, "ExecStart=", "ExecStart=/srv/kafka/run")
    machine.run(f"cp {node.log_dir}/meta.properties /srv/kafka/kept")
    machine.write("/srv/kafka/run", f"#!/bin/sh\ncat /srv/kafka/kept >{node.log_dir}/meta.properties\nexec {START}\n",
                  0o755)
    assert "other programs" in machine.run(f"kwarden setup kafka --set broker.properties={APACHE_CONFIG}")
    node.assert_starts_through_gate()
    node.damage()
    node.assert_starts()

    node.stop()
    machine.run(f"rm -r {node.log_dir}/*")
    node.assert_blocked("pin.wiped")


def test_a_command_that_makes_and_formats_its_log_dir_does_not_get_to_an_unmounted_volume(machine):
    machine.write("/srv/kafka/bin/kafka-storage.sh", "#!/bin/sh\n", 0o755)
    steps = f"mkdir -p /srv/data/kafka; /srv/kafka/bin/kafka-storage.sh format -g -c {APACHE_CONFIG}; exec {START}"
    node = nodes.stand_in(machine, "ExecStart=", f"ExecStart=/bin/sh -c '{steps}'")
    machine.run(f"rm -r {node.log_dir}/*; kwarden setup")
    node.assert_starts()

    machine.run("echo '/dev/absent /srv/data ext4 nofail 0 0' >>/etc/fstab")
    node.assert_blocked("mount.missing")


def test_accept_names_the_units_config_in_the_steps_that_remain(machine):
    node = nodes.guarded(machine)
    node.assert_starts_through_gate()
    node.stop()
    machine.run(f"rm -r {node.log_dir}/*")
    assert f"--config {APACHE_CONFIG}\n" in machine.run(f"kwarden accept {node.log_dir}")


def test_the_gate_follows_a_unit_that_changes_after_setup(machine):
    old = nodes.guarded(machine)
    old.assert_starts_through_gate()
    old.damage()
    nodes.write_storage(machine, "/srv/kafka/config/new.properties", "/srv/new")
    machine.write_unit("kafka.service.d/new.conf", "ExecStart=",
                       f"ExecStart={APACHE_SCRIPT} /srv/kafka/config/new.properties")

    new = Node(machine, "kafka", "/srv/new")
    new.assert_starts_through_gate()
    new.damage()
    new.assert_blocked()


def test_a_unit_that_no_longer_names_its_config_is_not_blocked_for_the_old_one(machine):
    node = nodes.guarded(machine)
    node.damage()
    machine.write_unit("kafka.service.d/new.conf", "ExecStart=", "ExecStart=/bin/sleep infinity")
    node.assert_starts()


def test_a_new_user_is_not_blocked_by_the_old_ones_state(machine):
    node = nodes.guarded(machine)
    node.assert_starts_through_gate()
    machine.run(f"chown -R cp-kafka: {node.log_dir}")
    machine.write_unit("kafka.service.d/new.conf", "User=cp-kafka")
    node.assert_starts_through_gate()

    machine.run("kwarden setup")
    assert node.agent_user() == "cp-kafka"
    node.assert_starts_through_gate()
    assert machine.journal("KWARDEN_FINDING=pin.unavailable") == []


def test_with_permissions_start_only_the_gate_still_looks_as_the_brokers_user(machine):
    node = nodes.guarded(machine, "PermissionsStartOnly=true")
    node.assert_starts_through_gate()
    assert machine.run("find /var/lib/kwarden/kafka -not -user kafka") == ""
    machine.run(f"chown root: {node.log_dir}; chmod 755 {node.log_dir}")
    node.stop()
    machine.run("systemctl start kafka", status=1)


@pytest.mark.parametrize("prefix, user", [("+", "root"), ("!", "root"),
                                          ("!/usr/sbin/runuser -u cp-kafka -- ", "cp-kafka")])
def test_a_broker_is_not_blocked_for_what_the_units_user_may_not_do_if_it_runs_as_another(machine, prefix, user):
    node = nodes.stand_in(machine, "ExecStart=", f"ExecStart={prefix}{START}")
    machine.run(f"chown -R {user}: {node.log_dir}; kwarden setup")
    node.assert_starts()
    assert node.agent_user() == user

    machine.run(f"chown {user}: {APACHE_CONFIG}; chmod 600 {APACHE_CONFIG}")
    node.assert_starts()


def test_a_unit_that_moves_kafka_into_a_container_is_not_blocked_for_the_hosts_paths(machine):
    node = nodes.guarded(machine)
    node.damage()
    machine.write("/srv/docker", (nodes.HERE / "stand-in.sh").read_text(), 0o755)
    machine.write_unit("kafka.service.d/new.conf", "ExecStart=", f"ExecStart=/srv/docker run image {START}")
    node.assert_starts()


def test_a_stale_config_that_the_units_command_writes_anew_does_not_block(machine):
    config = "/var/log/kafka/rendered.properties"
    node = nodes.stand_in(machine, "ExecStart=",
                          f"ExecStart=/bin/sh -c 'cp {APACHE_CONFIG} {config} && exec {APACHE_SCRIPT} {config}'")
    machine.run(f"install -o kafka {APACHE_CONFIG} {config}")
    assert "other programs" in machine.run("kwarden setup")
    machine.run(f"echo node.id=99 >>{config}")

    nodes.configure(machine, "[gate]\nblock = fails\n")
    node.assert_blocked("meta.node_id_mismatch")
    nodes.configure(machine)
    node.assert_starts()


def test_a_unit_that_may_not_run_a_shell_is_refused(machine):
    node = nodes.stand_in(machine, "NoExecPaths=/", "ExecPaths=/usr/bin/sleep /usr/lib /usr/lib64", "ExecStart=",
                          "ExecStart=/usr/bin/sleep infinity")
    done = machine.attempt(f"kwarden setup kafka --set broker.properties={APACHE_CONFIG}")
    node.assert_starts()
    assert done.returncode == 2 and "NoExecPaths=" in done.stdout

    machine.write_unit("kafka.service.d/more.conf", "ExecPaths=/usr/bin")
    machine.run(f"kwarden setup kafka --set broker.properties={APACHE_CONFIG}")
    node.assert_starts_through_gate()


def test_the_gate_runs_after_a_format_step_of_which_setup_warns(machine):
    machine.write("/srv/kafka/bin/kafka-storage.sh", "#!/bin/sh\ncp /srv/formatted /srv/data/kafka/meta.properties\n",
                  0o755)
    node = nodes.stand_in(machine, f"ExecStartPre=/srv/kafka/bin/kafka-storage.sh format -g -t x -c {APACHE_CONFIG}")
    machine.write("/srv/formatted", node.meta.read_text())
    assert "format" in machine.run("kwarden setup")

    node.damage()
    node.assert_starts_through_gate()
    machine.write("/srv/formatted", "")
    node.assert_blocked()
