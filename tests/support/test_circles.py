"""The linter for circles of calls finds them."""

import shutil
import sys
from pathlib import Path

import pytest

from . import host

SCRIPT = Path(__file__).parents[2] / "scripts/circles.py"


def lint(root, calls):
    """Build a project in which each file has one function, named after it, that calls these others."""
    (root / "scripts").mkdir()
    shutil.copy(SCRIPT, root / "scripts")
    for name, callees in calls.items():
        source = root / "agent" / f"{name}.c"
        source.parent.mkdir(parents=True, exist_ok=True)
        body = "".join(f"void {callee}(void); {callee}();" for callee in callees)
        source.write_text(f"void {source.stem}(void) {{ {body} }}")
        host.call("cc", "-c", source, "-o", source.with_name(f"lib-{source.stem}.o"))
    return host.attempt(sys.executable, root / "scripts/circles.py", root)


@pytest.mark.parametrize("calls, shown", [
    ({"x/a": ["b"], "x/b": ["c"], "x/c": ["a"]}, "agent/x/c.c uses agent/x/a.c (a)"),
    ({"x/a": ["b"], "y/b": [], "y/c": ["d"], "x/d": []}, "agent/y uses agent/x (d, from c.c)"),
], ids=["files", "folders"])
def test_a_circle_fails_and_is_shown(tmp_path, calls, shown):
    result = lint(tmp_path, calls)

    assert result.returncode == 1 and shown in result.stderr


def test_two_ways_to_one_file_are_no_circle(tmp_path):
    assert lint(tmp_path, {"x/a": ["b", "c"], "y/b": ["c"], "z/c": []}).returncode == 0
