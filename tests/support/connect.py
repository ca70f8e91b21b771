"""kwarden on a Connect host that has no broker."""

import json
import re

from . import schema
from .daemon import Daemon
from .lab import Lab
from .result import Finding, Result
from .wait import wait_until

# No output may have it.
PASSWORD = "c0nnect-s3cret"
FAILED = "connect.task_failed"


def _options(settings: dict[str, object]) -> list[str]:
    return [word for key, value in settings.items() for word in ("--set", f"connect.{key}={value}")]


def checked(result: Result) -> Result:
    """Return the result, which must keep the secret and meet the schema."""
    assert PASSWORD not in result.stdout + result.stderr, result
    if result.stdout.startswith("{"):
        schema.validated(result.report)
    return result


def look(lab: Lab, url: str, *options: object, **settings: object) -> Result:
    """Run `kwarden connect --json`, with these settings of [connect]."""
    return checked(lab.run("connect", url, "--json", *options, *_options(settings)))


def about(result: Result, connector: str, finding_id: str = FAILED) -> Finding | None:
    """Return the finding with that id for one connector."""
    return next((found for found in result.findings
                 if (found.id, found.subject) == (finding_id, f"connector {connector}")), None)


def causes(result: Result) -> dict[str, tuple[str, str]]:
    """Return the kind and the signature of each connector's first trouble."""
    return {entry["name"]: (trouble["kind"], trouble["signature"])
            for entry in result.report["connectors"] for trouble in entry["troubles"][:1]}


class Agent(Daemon):
    """A daemon with these settings of [connect]. It looks often, unless `interval` is None."""

    def __init__(self, lab: Lab, url: str, *options: object, interval: str | None = "100ms",
                 **settings: object) -> None:
        lab.version = None
        super().__init__(lab, *_options({"url": url, **({"interval": interval} if interval else {}), **settings}),
                         *options, interval=interval, has_node=False, drop_old_report=True)

    def restarts(self) -> list[tuple[str, int]]:
        """Return what it says it has restarted, and the count that it gave."""
        return [(what, int(count)) for what, count in re.findall(r"restarted (.*) \(restart (\d+);", self.log)]

    def wait_for_restarts(self, count: int) -> list[tuple[str, int]]:
        """Return the restarts, once there are at least that many."""
        self.wait_for(lambda _: len(self.restarts()) >= count, f"it has logged {count} restarts")
        return self.restarts()

    def wait_until_it_says(self, connector: str, words: str, finding_id: str = FAILED) -> Finding:
        """Return a connector's finding, once its message has the words."""
        report = self.wait_for(lambda seen: (found := about(seen, connector, finding_id)) and words in found.message,
                               f'it says "{words}" of {connector}')
        return about(checked(report), connector, finding_id)

    def wait_for_saved_counts(self, *counts: int) -> None:
        """Wait until the state dir has exactly these."""
        file = self.lab.state / "restarts.json"
        wait_until(lambda: file.exists() and list(counts) == [
            task["restarts"] for task in json.loads(file.read_text())["tasks"]], f"the saved counts are {counts}")

    def stop(self) -> None:
        super().stop()
        assert PASSWORD not in self.log
