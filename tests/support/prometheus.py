"""The distribution's Prometheus, scraping ports on loopback."""

import json
import time
from collections.abc import Sequence
from urllib.parse import urlencode

from . import host
from .node_dir import NodeDir
from .pages import get
from .ports import LOOPBACK, free_port
from .processes import Process
from .wait import eventually

JOB = "kwarden"


class Prometheus:
    """It runs until the test ends. It makes its first scrape after five seconds, so start it early."""

    def __init__(self, lab: NodeDir, targets: Sequence[int]) -> None:
        self.port, self.began = lab.cleanup.enter_context(free_port()), time.time()
        config = lab.root / "prometheus.yml"
        config.write_text(json.dumps({"scrape_configs": [{
            "job_name": JOB, "scrape_interval": "500ms",
            "static_configs": [{"targets": [f"{LOOPBACK}:{port}" for port in targets]}]}]}))
        self.process = lab.cleanup.enter_context(Process(
            [host.tool("prometheus"), f"--config.file={config}", f"--storage.tsdb.path={lab.root}/prometheus",
             f"--web.listen-address={LOOPBACK}:{self.port}"], lab.root / "prometheus.log"))

    def ask(self, call: str, **parameters: object) -> object:
        """Return the data of a call of its API, once it is ready."""
        page = eventually(lambda: get(self.port, f"/api/v1/{call}?{urlencode(parameters)}"),
                          lambda page: page.status != 503, running=[self.process], ignoring=ConnectionError)
        assert page.status == 200, (parameters, page.text)
        return json.loads(page.text)["data"]

    def query(self, expression: str) -> list[tuple[dict[str, str], float]]:
        """Return the labels and the value of each series now."""
        data = self.ask("query", query=expression)
        return [(series["metric"], float(series["value"][1])) for series in data["result"]]

    def query_range(self, expression: str) -> list[tuple[dict[str, str], float]]:
        """Return the labels and the last value of each series since its start."""
        data = self.ask("query_range", query=expression, start=self.began, end=time.time(), step=0.25)
        return [(series["metric"], float(series["values"][-1][1])) for series in data["result"]]
