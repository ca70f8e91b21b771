"""kwarden.conf and --set."""

import pytest

from sample import storage
from support import controller, host
from support.daemon import Daemon

from . import identity


def add_settings(lab, text):
    """Append to kwarden.conf, and return the number of the first new line."""
    before = lab.settings.read_text()
    lab.settings.write_text(before + text, newline="")
    return before.count("\n") + 1


def make_fatal(node):
    (node.dirs[1] / "backup").mkdir()


def make_degraded(node):
    (node.dirs[1] / "recovery-point-offset-checkpoint").write_text("0\n5\n")


def make_unclean(node):
    (node.dirs[1] / storage.MARKER).unlink()


def test_the_file_can_name_the_config_the_user_and_the_version(node):
    add_settings(node, f"[broker]\nproperties = {node.config}\nuser = {host.BROKER.pw_name}\nversion = 3.9.0\n")

    result = node.run("check", "--json")

    assert (result.ids, result.paths, result.report["kafka_version"]) == ([], node.dirs, "3.9.0")


def test_an_option_wins_over_the_file_wherever_it_stands(node):
    add_settings(node, "[broker]\nversion = 3.9.0\n")

    result = node.run("check", "--set", "broker.version=4.0.0", "--config", node.settings, "--json", node.config)

    assert result.report["kafka_version"] == "4.0.0"


def test_a_long_line_is_read_whole(lab):
    lab.config = lab.root.joinpath(*["d" * 200] * 5, "server.properties")
    lab.write_node()
    add_settings(lab, f"# {'x' * 5000}\n[broker]\nproperties = {lab.config}\n")

    assert lab.run("check", "--json").paths == lab.dirs


@pytest.mark.parametrize("text", [
    "[gate]\ntimeout = 30s\n    block = degraded\n",
    "; a note\n[gate] # another\nblock = degraded   # and why\n",
    "[gate]\r\nblock = degraded\r\n",
    '[ Gate ]\nBlock: "fails, Degraded"',
], ids=["indented key", "comments", "CRLF", "capitals and quotes"])
def test_the_usual_ways_of_writing_ini_are_understood(node, text):
    make_degraded(node)
    add_settings(node, text)

    result = node.gate()

    assert (result.status, result.ids) == (2, ["checkpoint.damaged"])


def test_durations_and_sizes_take_units(node):
    settings = ["agent.io_timeout=20000ms", "agent.io_timeout=0.5 min", "gate.timeout=90", "gate.timeout=1h",
                "space.warning=1.5TiB", "space.critical=2.5%", "space.warning_cap=500 GB", "space.critical_cap=1g"]

    result = node.check(*(f"--set={setting}" for setting in settings))

    assert (result.status, result.stderr) == (0, "")


@pytest.mark.parametrize("setting", [
    "agent.io_timeout=0", "agent.io_timeout=-5s", "gate.timeout=5 parsecs", "gate.timeout=" + "9" * 40,
    "space.warning=15", "space.warning=101%", "inodes.warning=1GiB", "gate.block=starts", "broker.version=latest",
    "findings.dir.foreign=maybe", "gate.timeout"])
def test_a_bad_value_stops_check_and_is_named(node, setting):
    result = node.check("--set", setting)

    assert (result.status, result.besides_error) == (3, "")
    assert setting.partition("=")[0] in result.stderr


@pytest.mark.parametrize("section, line, hint", [
    ("agent", "io_timout = 5s", "agent.io_timeout"),
    ("gate", "io_timeout = 5s", "agent.io_timeout"),
    ("findings", "dir.foriegn = off", "dir.foreign"),
    ("gate", "just words", "key = value"),
])
def test_a_bad_line_is_a_warning_with_its_place_and_the_nearest_key(node, section, line, hint):
    number = add_settings(node, f"[{section}]\n{line}\n") + 1

    result = node.check()

    assert (result.status, result.only("settings.invalid").subject) == (1, f"{node.settings}:{number}")
    assert f"{node.settings}:{number}:" in result.stderr and hint in result.stderr


def test_a_mistyped_key_is_named_and_stops_no_command_that_can_do_without_it(pinned):
    add_settings(pinned, "[space]\nwarnign = 20%\n")
    daemon = Daemon(pinned, interval="1h")
    daemon.wait_for_ids("settings.invalid")
    results = [pinned.run("status"), pinned.run("mute", pinned.dirs[0], "--for", "1h"), pinned.show(), pinned.verify()]
    daemon.stop()
    before = identity.damage(pinned.dirs[1])
    results += [pinned.repair("--apply"), pinned.run("accept", "--all")]

    assert [result.status for result in results] == [1, 0, 0, 0, 0, 0]
    assert all("Did you mean space.warning?" in result.stderr for result in results)
    assert identity.keys(pinned.dirs[1]) == before


@pytest.mark.parametrize("text, stopped", [
    ("[agent]\nstatedir = /elsewhere", {"check", "meta repair", "mute", "accept"}),
    ("[agent]\nstate_dir /elsewhere", {"check", "meta repair", "mute", "accept"}),
    ("[agent] state_dir = /elsewhere", {"check", "meta repair", "mute", "accept"}),
    ("[agnet]\nrun_dir = /elsewhere", {"status"}),
    ("[broker]\nusr = kafka", {"check", "meta repair", "verify"}),
    ("[broker]\noverride = log.dirs", {"check", "meta repair", "verify"}),
    ("[broker]\npropertis = /given/as/the/argument", set()),
    ("[cluster]\nclient_propertis = /elsewhere", set()),
])
def test_a_wrong_setting_stops_the_commands_that_rest_on_it(pinned, monkeypatch, text, stopped):
    daemon = Daemon(pinned, interval="1h")
    daemon.wait_for(bool)
    monkeypatch.setattr(pinned, "common_options", lambda: ["--config", pinned.settings])
    add_settings(pinned, f"[agent]\nstate_dir = {pinned.state}\nrun_dir = {pinned.run_dir}\n{text}\n")

    results = {"check": pinned.check(), "meta repair": pinned.repair(), "verify": pinned.verify(),
               "status": pinned.run("status"), "mute": pinned.run("mute", pinned.dirs[0], "--for", "1h"),
               "accept": pinned.run("accept", "--all")}

    assert {name for name, result in results.items() if result.status == 3} == stopped


def test_an_option_makes_up_for_a_wrong_line(node):
    add_settings(node, "[agent]\nstatedir = /elsewhere\n[broker]\nusr = kafka\n")
    assert node.run("run", node.config).status == 3

    assert node.check("--user", host.BROKER.pw_name).ids == ["settings.invalid"] * 2


def test_nothing_is_sent_with_a_part_of_the_credentials_missing(node, closed_port):
    central = controller.Controller(node)
    add_settings(node, "[report]\ncontroller_ca_fle = /ca.pem\n[cluster]\nclient_propertis = /client\n")
    cluster = "--set", f"cluster.bootstrap_servers=127.0.0.1:{closed_port}"

    report = Daemon(node, *central.options, *cluster).wait_rounds(5)

    assert (report.ids, central.posts) == (["settings.invalid"] * 2, [])
    assert "no report goes to the controller" in report.stdout and "does not connect to the cluster" in report.stdout
    for result in node.run("cluster", *cluster), node.repair("--from-cluster", *cluster):
        assert (result.status, result.besides_error) == (3, "") and "refused" not in result.stderr


def test_the_gate_goes_on_with_the_settings_that_it_could_read(node):
    number = add_settings(node, "[gate]\nblok = fails\njust words\nblock = degraded\n") + 1
    result = node.gate()
    assert result.status == 0
    assert [f.subject for f in result.findings] == [f"{node.settings}:{number}", f"{node.settings}:{number + 1}"]

    make_degraded(node)
    assert node.gate().status == 2


def test_a_named_settings_file_must_exist_but_its_loss_cancels_no_finding(node):
    make_fatal(node)
    node.settings.unlink()

    assert node.check().status == 3
    result = node.gate()
    assert (result.status, result.finding("settings.invalid").subject) == (2, str(node.settings))


@pytest.mark.parametrize("damage, block, status", [
    (make_fatal, "", 0), (make_fatal, "unsafe", 0), (make_fatal, "fails", 2),
    (make_degraded, "fails, unsafe", 0), (make_degraded, "degraded", 2),
    (make_unclean, "fails,unsafe,unknown,degraded", 0)])
def test_gate_block_lists_the_outcomes_that_block(node, damage, block, status):
    damage(node)

    result = node.gate("--set", f"gate.block={block}")

    assert (result.status, len(result.ids)) == (status, 1)


def test_a_listed_outcome_blocks_although_a_worse_one_is_shown(node):
    make_degraded(node)
    node.configure("num.partitions=many")

    result = node.gate("--set", "gate.block=degraded")

    assert (result.status, result.outcome) == (2, "fails")


@pytest.mark.parametrize("damage, setting, status, shown", [
    (make_fatal, "dir.foreign = off", 0, []),
    (make_fatal, "dir.foreign = allow", 0, ["dir.foreign"]),
    (make_unclean, "shutdown.unclean = block", 2, ["shutdown.unclean"]),
    (make_unclean, "dir.foreign = block", 0, ["shutdown.unclean"]),
])
def test_a_finding_can_be_hidden_allowed_or_made_to_block(node, damage, setting, status, shown):
    damage(node)
    add_settings(node, f"[findings]\n{setting}\n")

    result = node.gate()

    assert (result.status, result.ids) == (status, shown)


def test_allowing_one_finding_does_not_allow_another(node):
    make_fatal(node)
    node.configure("num.partitions=many")

    result = node.gate("--set", "findings.config.invalid=allow")

    assert result.status == 2
    assert "BLOCKED by dir.foreign" in result.stderr
