"""The commented kwarden.conf and the bash completion agree with the program."""

import re
from pathlib import Path

import pytest

from support import host

SOURCE = Path(__file__).parents[2]
SHIPPED_SETTINGS = SOURCE / "packaging/kwarden.conf"


def shipped_settings():
    """Return each commented-out key, as SECTION.KEY, with its value."""
    found, section = {}, None
    for line in SHIPPED_SETTINGS.read_text().splitlines():
        if line.startswith("["):
            section = line.strip("[]")
        elif match := re.fullmatch(r"#(\w+) = ?(.*)", line):
            found[f"{section}.{match[1]}"] = match[2]
    return found


def test_the_shipped_config_lists_every_setting_and_no_other():
    keys = re.findall(r'^ *\{"(\w+\.\w+)",', (SOURCE / "agent/config/settings.c").read_text(), re.M)
    assert sorted(shipped_settings()) == sorted(keys)


def test_the_shipped_config_sets_nothing():
    assert not re.findall(r"^[^#\[\n].*", SHIPPED_SETTINGS.read_text(), re.M)


def test_the_shipped_config_shows_the_defaults_of_the_manual():
    documented = {}
    for part in (SOURCE / "docs/kwarden.conf.5").read_text().split("\n.Ss [")[1:]:
        for key, value in re.findall(r"Ic (\w+) No = (.*?)(?: ?, (?=Ic )|$)", part, re.M):
            documented[f"{part.partition(']')[0]}.{key}"] = value
    assert {key: value for key, value in shipped_settings().items() if value} == documented


def test_the_shipped_config_is_valid_with_every_key_uncommented(node):
    text = re.sub(r"^#(?=\w)", "", SHIPPED_SETTINGS.read_text(), flags=re.M)
    node.settings.write_text(text + node.settings.read_text())
    result = node.check()
    assert (result.status, result.stderr) == (0, "")


def complete(binary, *words):
    """Return what bash offers for the last word."""
    script = ('. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
              '_kwarden "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; printf "%s\\n" "${COMPREPLY[@]}"')
    return set(host.call("bash", "-c", script, SOURCE / "packaging/bash/kwarden", binary, *words).split())


def test_every_command_is_completed(binary):
    sources = "".join(path.read_text() for path in (SOURCE / "agent/cli").glob("*.c"))
    names = re.findall(r'struct command \w+ = \{\s*\.name = "([a-z -]+)"', sources)
    commands = [name.split() for name in names]
    assert complete(binary, "") == {words[0] for words in commands}
    assert complete(binary, "meta", "") == {words[1] for words in commands if words[0] == "meta"}


def test_every_option_is_completed(binary):
    names = re.findall(r'^ *\{"([a-z-]+)", [^,]+, OPTION_', (SOURCE / "agent/config/options.c").read_text(), re.M)
    commands = [[word] for word in complete(binary, "")] + [["meta", word] for word in complete(binary, "meta", "")]
    offered = set().union(*(complete(binary, *command, "--") for command in [[], *commands]))
    assert offered == {f"--{name}" for name in [*names, "version"]}


def test_only_a_commands_own_options_are_completed(binary):
    assert complete(binary, "meta", "repair", "--a") == {"--apply"}
    assert complete(binary, "verify", "--a") == {"--all"}


@pytest.mark.parametrize("words, offered", [
    (["meta", "re"], {"repair"}),
    (["explain", "meta.em"], {"meta.empty"}),
    (["fix", "--only", "dir.fo"], {"dir.foreign"}),
    (["fix", "--sa"], {"--save-to"}),
    (["check", "--user", "roo"], {"root"}),
    (["check", ""], set()),
])
def test_completion_follows_the_words_before(binary, words, offered):
    assert complete(binary, *words) == offered
