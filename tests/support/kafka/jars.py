"""Kafka's jars, fetched by Maven, and the tests' own clients, both kept in the cache."""

import functools
import hashlib
import os
import shutil
from pathlib import Path

from support import host
from support.cache import building, cache_dir, download

HERE = Path(__file__).parent
COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
RIVAL_LOG_BACKENDS = "slf4j-reload4j,slf4j-log4j12,logback-classic,log4j-slf4j-impl"


def missing_tools() -> list[str]:
    """Name the programs that a real Kafka needs and that are not on the PATH."""
    return [tool for tool in ("java", "javac", "jar", "mvn", "prlimit") if not shutil.which(tool)]


def _digest(name: str | Path) -> str:
    return hashlib.sha256((HERE / name).read_bytes()).hexdigest()[:8]


def fetched(name: str, pom: Path, *options: str) -> Path:
    """Return the directory with the jars that a pom asks for, fetching them the first time."""
    target = cache_dir() / f"{name}-{_digest(pom)}"
    with building(target) as draft:
        if draft:
            download("env", f"MAVEN_OPTS={os.environ.get('MAVEN_OPTS', '')} -XX:TieredStopAtLevel=1",
                     host.tool("mvn"), "--batch-mode", "--quiet", "--file", pom, COPY_DEPENDENCIES, *options,
                     f"-DoutputDirectory={draft}", "-DincludeScope=runtime",
                     f"-DexcludeArtifactIds={RIVAL_LOG_BACKENDS}")
    return target


@functools.cache
def libs(version: str) -> Path:
    """Return the directory with the jars of one Kafka release."""
    return fetched(f"kafka-{version}", HERE / "pom.xml", f"-Dkafka.version={version}")


def classpath(version: str) -> list[Path]:
    """List the jars of one Kafka release, Kafka's own first, as that is where most classes are found."""
    return sorted(libs(version).glob("*.jar"), key=lambda jar: (not jar.name.startswith(("kafka", "scala")), jar.name))


def link_into(directory: Path, version: str) -> None:
    """Make a directory with a symlink to each jar of that release."""
    directory.mkdir(parents=True)
    for jar in classpath(version):
        (directory / jar.name).symlink_to(jar)


def compiled(name: str, source: Path, against: Path) -> Path:
    """Return the jar made from one Java file. `against` is a jar, or DIR/* for all in a directory."""
    target = cache_dir() / f"{name}-{_digest(source)}"
    jar = f"{source.stem.lower()}.jar"
    with building(target) as draft:
        if draft:
            host.call("javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-d", draft / "classes", "-cp", against,
                      source, timeout=None)
            host.call("jar", "--create", "--file", draft / jar, "-C", draft / "classes", ".", timeout=None)
    return target / jar


@functools.cache
def client_jar(version: str, main: str = "Records") -> Path:
    """Return one of the Java programs beside this file, compiled against one Kafka release."""
    return compiled(f"client-{version}", HERE / f"{main}.java", libs(version) / f"kafka-clients-{version}.jar")
