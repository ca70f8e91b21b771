"""A support bundle, as GNU tar extracts it."""

import tempfile
from pathlib import Path

from . import host


def extract(archive: Path) -> dict[str, str]:
    """Return the members by their names within the one directory that must hold them all. Each must be UTF-8."""
    with tempfile.TemporaryDirectory() as target:
        assert host.attempt("tar", "--extract", "--gzip", "--file", archive, "--directory", target).stderr == ""
        [top] = Path(target).iterdir()
        files = [path for path in top.rglob("*") if not path.is_dir()]
        assert top.name.startswith("kwarden-bundle-") and not any(path.is_symlink() for path in files)
        return {str(path.relative_to(top)): path.read_bytes().decode() for path in files}


def leaks(members: dict[str, str], *secrets: str) -> list[tuple[str, str]]:
    """Return each line that has one of the secrets, with the name of its member."""
    return [(name, line) for name, text in members.items() for line in [name, *text.splitlines()]
            if any(secret in line for secret in secrets)]


def missing(members: dict[str, str]) -> str:
    """Return what the manifest says is missing."""
    return members["manifest.txt"].partition("Missing or not whole:")[2].partition("Included")[0]
