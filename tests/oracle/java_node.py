"""A node with a Kafka home, for the tests of how kwarden asks its Java."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from support import kwarden
from support.kafka.baseline import Baselines
from support.kafka.node import Node
from support.kafka.versions import Flavour
from support.result import Result

from . import gate
from .scenarios import SCENARIOS

NEWEST = Flavour.named("4.4.0-kraft")
ENV_PROVIDER = {"config.providers": "env",
                "config.providers.env.class": "org.apache.kafka.common.config.provider.EnvVarConfigProvider"}


@contextmanager
def in_scenario(baselines: Baselines, *names: str, flavour: Flavour = NEWEST) -> Iterator[Node]:
    """Yield a stopped node to which each of those scenarios was applied."""
    with SCENARIOS["installed"].prepare(baselines, flavour) as node:
        node.state.mkdir()
        for name in names:
            SCENARIOS[name].damage(node)
        yield node


def use_pem_stores(node: Node, keystore: Path, truststore: Path) -> None:
    """Replace the node's stores with PEM files, which take no password."""
    node.update({"ssl.keystore.type": "PEM", "ssl.keystore.location": keystore,
                 "ssl.truststore.type": "PEM", "ssl.truststore.location": truststore,
                 "ssl.keystore.password": None, "ssl.key.password": None, "ssl.truststore.password": None})


class SpiedJava:
    """The node's JAVA_HOME. Its java notes each run of kwarden's helper, and is then the real one."""

    def __init__(self, node: Node) -> None:
        self._program, self._runs = node.root / "jdk/bin/java", node.root / "helper-runs"
        self._program.parent.mkdir(parents=True)
        self._runs.touch()
        self.instead_of_helper(":")
        node.env["JAVA_HOME"] = str(node.root / "jdk")

    def instead_of_helper(self, command: str) -> None:
        """Run a shell command before the helper, which it may replace."""
        self._program.write_text(f'#!/bin/sh\ncase "$*" in *kwarden.Helper) echo $$ >>{self._runs}; {command};; esac\n'
                                 f'exec {shutil.which("java")} "$@"\n')
        self._program.chmod(0o755)

    @property
    def runs(self) -> list[int]:
        """The process id of each run."""
        return list(map(int, self._runs.read_text().split()))


def ask_without_home(binary: Path, node: Node, command: str = "gate", *options: str, **how: object) -> Result:
    """Run kwarden on a config in the home's own config directory, and name no home."""
    (node.home / "config").mkdir(exist_ok=True)
    config = shutil.copyfile(node.config, node.home / "config/server.properties")
    return kwarden.run(binary, node, command, config, "--json", *node.common_options(), *options,
                       seconds=gate.TIMEOUT_S, **how)
