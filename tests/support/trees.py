"""Copying, removing and comparing directory trees."""

import os
import subprocess
from pathlib import Path


def copy_tree(source: Path, target: Path) -> None:
    """Copy what is in `source` into `target`, keeping owners, modes, times and the holes in index files."""
    subprocess.run(["cp", "-a", "--sparse=always", f"{source}/.", target], check=True)


def remove_tree(path: Path) -> None:
    """Remove a tree, even one whose directories have lost their permissions."""
    if os.geteuid() != 0:
        subprocess.run(["chmod", "-R", "u+rwX", path], check=False, stderr=subprocess.DEVNULL)
    subprocess.run(["rm", "-rf", "--one-file-system", path], check=True)


def describe_tree(root: Path) -> dict[Path, tuple[int, ...]]:
    """Return all that a change to any file or directory under `root` would alter."""
    statuses = {path: path.lstat() for path in [root, *root.rglob("*")]}
    return {path: (s.st_ino, s.st_mode, s.st_uid, s.st_gid, s.st_size, s.st_mtime_ns, s.st_ctime_ns)
            for path, s in statuses.items()}
