"""kwarden why after each of the deaths in deaths.py, on a Kafka that logs with Log4j. It runs only when named:

./dev test only -n 0 oracle/real_logging.py
"""

from pathlib import Path

import pytest

from support import host
from support.cache import building, cache_dir
from support.kafka.node import Node
from support.kafka.versions import Flavour

from . import gate
from .deaths import DEATHS, PASSWORD, add_option

PATTERN = "[%d] %p %m (%c)%n"
LOG4J_1 = f"""
log4j.rootLogger=INFO, file
log4j.appender.file=org.apache.log4j.DailyRollingFileAppender
log4j.appender.file.File=${{kafka.logs.dir}}/broker.log
log4j.appender.file.layout=org.apache.log4j.PatternLayout
log4j.appender.file.layout.ConversionPattern={PATTERN}
"""

# It rolls over several times in each run.
LOG4J_2 = f"""
Configuration:
  Appenders:
    RollingFile:
      - name: File
        fileName: "${{sys:kafka.logs.dir}}/broker.log"
        filePattern: "${{sys:kafka.logs.dir}}/broker.log.%i"
        PatternLayout:
          pattern: "{PATTERN}"
        SizeBasedTriggeringPolicy:
          size: 40KB
  Loggers:
    Root:
      level: INFO
      AppenderRef:
        - ref: File
"""

# What each release's tarball has in place of the tests' simple logger.
BACKENDS = {
    3: ("org.slf4j:slf4j-reload4j:1.7.36", "log4j.configuration=file:", "log4j.properties", LOG4J_1),
    4: ("org.apache.logging.log4j:log4j-slf4j-impl:2.25.5", "log4j2.configurationFile=", "logging.yaml", LOG4J_2),
}

CASES = [(name, flavour) for name in DEATHS for flavour in ("4.4.0-kraft", "3.9.2-zk")
         if (name, flavour) not in (("no_controller", "3.9.2-zk"), ("no_zookeeper", "4.4.0-kraft"))]

# What the cluster adds, where it can be asked.
FROM_CLUSTER = {"no_controller": "now 0 of 1 respond", "no_zookeeper": "now 0 of 1 respond",
                "id_in_use": "a live broker with this id at 127.0.0.1:"}


def _jar(artifact: str) -> Path:
    target = cache_dir() / artifact.partition(":")[2].replace(":", "-")
    with building(target) as draft:
        if draft:
            host.call("mvn", "--batch-mode", "--quiet", "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy",
                      f"-Dartifact={artifact}", f"-DoutputDirectory={draft}", timeout=None)
    return next(target.glob("*.jar"))


def _install(node: Node) -> None:
    artifact, key, name, text = BACKENDS[node.flavour.release[0]]
    node.install()
    next(node.home.glob("libs/slf4j-simple-*")).unlink()
    (node.home / "libs" / _jar(artifact).name).symlink_to(_jar(artifact))
    (node.home / name).write_text(text)
    node.env["TZ"] = "Asia/Kolkata"
    add_option(node, f"-D{key}{node.home / name} -Dkafka.logs.dir={node.root / 'logs'}")


@pytest.mark.parametrize("name, flavour", CASES)
def test_why_finds_the_log_and_names_the_cause(name, flavour, baselines, kwarden):
    with DEATHS[name].happened(baselines, Flavour.named(flavour), _install) as (node, broker):
        if name == "heap_runs_out":
            # Only the JVM tells of this, on the console.
            broker.log.rename(node.root / "logs/kafkaServer.out")
        answer = gate.ask(kwarden, node, "why")

    assert [found["cause"] for found in answer["findings"]] == [DEATHS[name].cause] * (name != "stopped"), answer
    assert answer.status == (0 if name == "stopped" else 2) and PASSWORD not in answer.stdout
    assert all(found["evidence"] and FROM_CLUSTER.get(name, "") in found["message"] for found in answer["findings"])
