"""Java 8, from conda-forge, kept in the cache."""

import shutil
from pathlib import Path

from support import host
from support.cache import building, cache_dir, download


def _target() -> Path:
    return cache_dir() / "java-8"


def is_available() -> bool:
    """Whether it is in the cache, or can be fetched."""
    return _target().exists() or shutil.which("micromamba", path=host.PATH) is not None


def home() -> Path:
    """Return its JAVA_HOME, fetching it the first time."""
    with building(_target()) as draft:
        if draft:
            # Copies, because the cache opens its files to every user, and hard links would open micromamba's too.
            download("micromamba", "create", "--yes", "--quiet", "--always-copy", "--prefix", draft / "jdk",
                     "--override-channels", "--channel", "conda-forge", "openjdk=8")
    return _target() / "jdk"
