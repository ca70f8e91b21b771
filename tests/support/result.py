"""What one run of kwarden did, and its report."""

import functools
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Finding:
    """One entry of a report's findings."""

    id: str
    severity: str
    effect: str | None
    subject: str
    message: str
    remedy: str
    command: str | None


@dataclass(frozen=True, repr=False)
class Result:
    """The exit status and the output. Decoding it has already proved it to be UTF-8."""

    status: int
    stdout: str
    stderr: str
    seconds: float
    peak_bytes: int

    def __repr__(self) -> str:
        return f"exit {self.status}\n{self.stdout}\n{self.stderr}"

    def __getitem__(self, key: str) -> Any:
        return self.report[key]

    @functools.cached_property
    def report(self) -> dict:
        """The JSON document."""
        assert self.stdout.startswith("{"), self
        return json.loads(self.stdout)

    @property
    def besides_error(self) -> str:
        """What it printed on stdout, apart from the JSON that repeats its error. That is nothing if it was refused."""
        if self.stdout.startswith("{") and self.report.keys() == {"schema", "status", "error"}:
            return ""
        return self.stdout

    @property
    def outcome(self) -> str:
        """What the next start would do."""
        return self.report["outcome"]

    @property
    def summary(self) -> str:
        """The outcome, the exit status and the findings, in one line."""
        findings = [finding.id + (f"({finding.effect})" if finding.effect else "") for finding in self.findings]
        return " ".join([f"{self.outcome}, exit {self.status}:", *findings])

    @property
    def findings(self) -> list[Finding]:
        """The findings, in the report's order."""
        return [Finding(*(entry[key] for key in Finding.__annotations__)) for entry in self.report["findings"]]

    @property
    def ids(self) -> list[str]:
        """The ids of the findings, in the report's order."""
        return [finding.id for finding in self.findings]

    @property
    def paths(self) -> list[Path]:
        """The dirs that were examined."""
        return [Path(entry["path"]) for entry in self.report["dirs"]]

    def finding(self, name: str) -> Finding:
        """Return the finding with that id, of which there must be exactly one."""
        assert self.ids.count(name) == 1, self.findings
        return self.findings[self.ids.index(name)]

    def only(self, name: str) -> Finding:
        """Return the finding with that id, beside which there must be no other."""
        assert self.ids == [name], self.findings
        return self.findings[0]

    def dir(self, path: Path) -> dict:
        """Return the report's entry for a log dir."""
        return self.report["dirs"][self.paths.index(path)]
