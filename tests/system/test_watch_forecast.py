"""Time to full, on a real filesystem and an injected clock. Each round is ten minutes."""

import pytest

from support import faults

from .clock import HOUR, MINUTE, SteppedDaemon

ROUND_S = 10 * MINUTE
ROUNDS_AN_HOUR = HOUR // ROUND_S


class Bytes:
    finding, forecast, free, total = "space.filling", "full_in_seconds", "free_bytes", "total_bytes"

    def __init__(self, disk):
        self.path = disk.path
        self.use(0)

    def use(self, amount):
        faults.set_ballast(self.path, amount)


class Inodes:
    finding, forecast, free, total = "inodes.filling", "inodes_full_in_seconds", "free_inodes", "total_inodes"

    def __init__(self, disk):
        self.path, self.count = disk.own_mount(), 0

    def use(self, amount):
        for number in range(self.count, amount):
            (self.path / str(number)).touch()
        for number in range(amount, self.count):
            (self.path / str(number)).unlink()
        self.count = amount


class Filling:
    """A node with one log dir, whose use the test sets round by round."""

    def __init__(self, lab, mounts, kind):
        del lab.dirs[1:]
        self.resource = kind(mounts.disk(lab.data / "1"))
        lab.write_node()
        other = Inodes if kind is Bytes else Bytes
        self.daemon = SteppedDaemon(lab, "--set", f"findings.{other.finding}=off", interval_s=ROUND_S)
        self.room = self.daemon.first.dir(lab.dirs[0])[kind.free]

    def use(self, share):
        """Return the report that has seen that share in use of what was free at first."""
        amount, kind = int(share * self.room), self.resource
        kind.use(amount)
        self.daemon.step()
        return self.daemon.wait_for(
            lambda report: abs(self.room - amount - report.report["dirs"][0][kind.free]) <= self.room / 400)


@pytest.fixture(params=[Bytes, Inodes], ids=["bytes", "inodes"])
def filling(request, lab, mounts):
    return Filling(lab, mounts, request.param)


def test_a_steady_sawtooth_stays_quiet_though_each_tooth_would_fill_the_disk_in_half_a_day(filling):
    for number in range(8 * ROUNDS_AN_HOUR):
        filling.use(0.09 * (number % ROUNDS_AN_HOUR) / ROUNDS_AN_HOUR)

    assert filling.daemon.transitions() == []


def test_a_climb_under_a_sawtooth_warns_then_is_critical_and_clears_after_a_clean_up(filling):
    hours_to_full, first_seen = 11, {}
    for number in range(9 * ROUNDS_AN_HOUR):
        hours = number / ROUNDS_AN_HOUR
        report = filling.use(hours / hours_to_full + 0.02 * (number % 3))
        for finding in report.findings:
            forecast = report.report["dirs"][0][filling.resource.forecast]
            first_seen.setdefault((finding.id, finding.severity), (hours_to_full - hours, forecast / HOUR))

    assert list(first_seen) == [(filling.resource.finding, "warning"), (filling.resource.finding, "critical")]
    (left_at_warning, forecast), (left_at_critical, _) = first_seen.values()
    assert left_at_warning > 8 and forecast == pytest.approx(left_at_warning, rel=0.4)
    assert 3 < left_at_critical < 6

    assert filling.use(0).ids == []
    assert filling.daemon.transitions() == ["warning", "now critical", "cleared"]


def test_one_large_copy_is_no_climb(lab, mounts):
    filling = Filling(lab, mounts, Bytes)

    for number in range(3 * ROUNDS_AN_HOUR):
        filling.use(0.7 if number > ROUNDS_AN_HOUR else 0)

    assert filling.daemon.transitions() == []
