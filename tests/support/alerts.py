"""What the shipped rules make of metrics that real daemons have written, by promtool."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import host

RULES = Path(__file__).parents[2] / "packaging/prometheus/kwarden.rules.yml"
MINUTES = 60


def series_of(page: str, instance: int) -> list[dict[str, str]]:
    """Return a page's samples as series that stand still. promtool's clock starts at 0, so times are moved there."""
    samples = [(name, labels, float(value)) for name, labels, value in re.findall(r"^(\w+){(.*)} (\S+)$", page, re.M)]
    now = next(value for name, _, value in samples if "heartbeat" in name)
    series = []
    for name, labels, value in samples:
        start = max(value - now, 0) if name.endswith("timestamp_seconds") else value
        step = 60 if "heartbeat" in name else 0
        series.append({"series": f'{name}{{instance="{instance}",{labels}}}', "values": f"{start:f}+{step}x{MINUTES}"})
    return series


def assert_alerts(directory: Path, pages: Sequence[str], expected: Mapping[int, Sequence[str]]) -> None:
    """If the pages stay as they are, then after each number of minutes exactly those alerts fire, each once."""
    checks = [{"expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": f"{minutes}m",
               "exp_samples": [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in names]}
              for minutes, names in expected.items()]
    series = [each for instance, page in enumerate(pages) for each in series_of(page, instance)]
    path = directory / "alerts.test.yml"
    path.write_text(json.dumps({"rule_files": [str(RULES)], "tests": [
        {"interval": "1m", "input_series": series, "promql_expr_test": checks}]}))
    host.call("promtool", "test", "rules", path)
