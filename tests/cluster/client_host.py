"""A client's host, which has kwarden and no Kafka."""

from pathlib import Path

from support.kafka.cluster import checked
from support.lab import Lab
from support.result import Result


class ClientHost:
    """Its files are in `lab`."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab

    def file(self, settings: dict[str, object], name: str = "client.properties") -> Path:
        """Write a properties file."""
        path = self.lab.root / name
        path.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        return path

    def run(self, *arguments: object) -> Result:
        """Run kwarden."""
        return checked(self.lab.run(*arguments))

    def look(self, servers: str, settings: dict[str, object] | None = None, *options: object) -> Result:
        """Run `cluster` with a client's file."""
        path = self.file({"bootstrap.servers": servers, **(settings or {})})
        return self.run("cluster", "--json", "--client-config", path, *options)


def results(seen: Result, kind: str) -> list[str]:
    """How far each address of one kind got, in the order of the node ids."""
    entries = [entry for entry in seen.report["cluster"]["addresses"] if entry["kind"] == kind]
    return [entry["result"] for entry in sorted(entries, key=lambda entry: entry["node_id"] or 0)]
