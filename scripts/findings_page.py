"""Prints docs/findings.md from the catalogue of the kwarden binary that is named."""

import itertools
import json
import subprocess
import sys

HEAD = """\
# Findings

`kwarden explain ID` prints the same. An id is permanent, and can be set to `off`, `allow` or `block` under
`[findings]` in `kwarden.conf`. The severity shown is the least that a finding has: one that takes a log dir offline,
fails the start or makes it unsafe is always critical. What it does depends on the node and on Kafka's version, and is
its `effect` in the report.

`./dev format` writes this page from `include/kwarden/findings.def`."""


def escape(text: str) -> str:
    """Keep Markdown from interpreting a catalogue's text."""
    for special in "\\*_<|":
        text = text.replace(special, "\\" + special)
    return text


def main() -> None:
    """Print one table for each area."""
    entries = json.loads(subprocess.check_output([sys.argv[1], "explain", "--json"]))
    print(HEAD)
    entries.sort(key=lambda entry: entry["id"].split(".")[0])
    for area, group in itertools.groupby(entries, key=lambda entry: entry["id"].split(".")[0]):
        print(f"\n## {area}\n\n| Id | Meaning | Fix |\n|---|---|---|")
        for entry in group:
            avoid = f" **{escape(entry['avoid'])}**" if entry["avoid"] else ""
            print(f"| `{entry['id']}`<br>{entry['severity']} | {escape(entry['summary'])}. {escape(entry['meaning'])} "
                  f"| {escape(entry['action'])}{avoid} |")


if __name__ == "__main__":
    main()
