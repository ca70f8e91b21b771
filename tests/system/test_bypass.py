"""Letting a start through that the gate would block."""

import json
import time

import pytest


@pytest.fixture
def blocked(node):
    (node.dirs[0] / "meta.properties").write_text("")
    return node


def bypass(lab, *options):
    return lab.run("bypass", *options)


def test_the_refusal_names_a_bypass_that_lets_one_start_through(blocked):
    refusal = blocked.gate(text=True)
    assert refusal.status == 2

    assert blocked.follow_kwarden(refusal.stderr.splitlines()[-1].partition("anyway: ")[2]).status == 0

    passed = blocked.gate(text=True)
    assert passed.status == 0
    assert "BYPASSED with permission from uid" in passed.stderr and "meta.empty" in passed.stderr
    assert blocked.gate().status == 2


def test_a_bypass_expires(blocked):
    bypass(blocked, "--for", "1h")
    file = blocked.state / "bypass.json"
    granted = json.loads(file.read_text())
    assert abs(granted["until"] - time.time() - 3600) < 600

    file.write_text(json.dumps({**granted, "until": int(time.time()) - 1}))

    assert blocked.gate().status == 2


@pytest.mark.parametrize("hours, status", [(24, 0), (25, 2), (5 * 365 * 24, 2)])
def test_a_bypass_that_is_dated_further_ahead_than_it_can_be_granted_is_dropped(blocked, hours, status):
    bypass(blocked)
    file = blocked.state / "bypass.json"
    file.write_text(json.dumps({**json.loads(file.read_text()), "until": int(time.time()) + hours * 3600}))

    assert (blocked.gate().status, file.exists()) == (status, False)


def test_a_bypass_of_a_newer_format_is_left_alone_and_another_can_be_granted_and_withdrawn(blocked):
    file, text = blocked.state / "bypass.json", json.dumps({"format": 2, "until": int(time.time()) + 600, "who": "me"})
    file.write_text(text)
    refused = blocked.gate()
    assert (refused.status, "a newer kwarden wrote it" in refused.stderr) == (2, True)

    assert (bypass(blocked).status, blocked.gate().status) == (0, 0)
    assert (bypass(blocked).status, bypass(blocked, "--undo").status, blocked.gate().status) == (0, 2, 2)
    assert file.read_text() == text


def test_a_healthy_start_uses_a_bypass_up(node):
    bypass(node)
    assert node.gate().status == 0

    (node.dirs[0] / "meta.properties").write_text("")

    assert node.gate().status == 2


def test_a_bypass_can_be_withdrawn(blocked):
    bypass(blocked)

    assert [bypass(blocked, "--undo").status for _ in range(2)] == [0, 1]
    assert blocked.gate().status == 2


def test_a_bypass_works_without_a_writable_state_dir_and_with_a_wrong_setting(blocked):
    blocked.run_dir.mkdir()
    blocked.state.chmod(0o555)

    assert bypass(blocked, "--set", "gate.blok=").status == 0
    assert [blocked.gate().status for _ in range(2)] == [0, 2]


def test_a_bypass_works_before_any_start_has_made_the_state_dir(blocked):
    blocked.state.rmdir()
    assert blocked.gate().status == 2

    assert bypass(blocked).status == 0
    assert [blocked.gate().status for _ in range(2)] == [0, 2]


@pytest.mark.parametrize("duration", ["0", "2d", "soon"])
def test_a_bypass_needs_a_sane_duration(blocked, duration):
    result = bypass(blocked, "--for", duration)

    assert result.status == 3 and "--for" in result.stderr
    assert blocked.gate().status == 2


def test_an_observing_gate_blocks_nothing_and_says_what_it_would_have(blocked):
    result = blocked.gate("--observe", "--set", "findings.meta.empty=block", text=True)

    assert result.status == 0
    assert "WOULD HAVE BLOCKED the start for meta.empty" in result.stderr
