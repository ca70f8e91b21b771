"""Prints docs/findings.md from the catalogue of the kwarden binary that is named."""

import itertools
import json
import subprocess
import sys

HEAD = """\
# Findings

This page lists every finding. `kwarden explain` prints the same text for an id, or for one of Kafka's errors.

- An id never changes. You can set it to `off`, `allow` or `block` under `[findings]` in `kwarden.conf`.
- The severity shown is the minimum. A finding is always critical if it takes a log dir offline, fails the start or
  makes it unsafe.
- A finding's effect on the start depends on the node and on Kafka's version. The report shows it as `effect`.
- "Kafka says" lists errors, or parts of them, that a broker, a client or Connect may log in that case. Several
  findings can cause the same error.

`./dev format` writes this page from `include/kwarden/findings.def`."""


def escape(text: str) -> str:
    """Keep Markdown from interpreting a catalogue's text."""
    for special in "\\*_<|":
        text = text.replace(special, "\\" + special)
    return text


def kafka_says(errors: list[str]) -> str:
    """Show each error as code. The doubled backticks let an error contain one."""
    spans = [f"`` {error} ``" if "`" in error else f"`{error}`" for error in errors]
    return f"<br>Kafka says: {', '.join(spans)}" if spans else ""


def main() -> None:
    """Print one table for each area."""
    entries = json.loads(subprocess.check_output([sys.argv[1], "explain", "--json"]))
    print(HEAD)
    entries.sort(key=lambda entry: entry["id"].split(".")[0])
    for area, group in itertools.groupby(entries, key=lambda entry: entry["id"].split(".")[0]):
        print(f"\n## {area}\n\n| Id | Meaning | Fix |\n|---|---|---|")
        for entry in group:
            avoid = f" **{escape(entry['avoid'])}**" if entry["avoid"] else ""
            print(f"| `{entry['id']}`<br>{entry['severity']} | {escape(entry['summary'])}. {escape(entry['meaning'])}"
                  f"{kafka_says(entry['kafka_errors'])} | {escape(entry['action'])}{avoid} |")


if __name__ == "__main__":
    main()
