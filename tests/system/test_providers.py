"""Values that come from Kafka's config providers."""

import pytest

CLASSES = {"env": "EnvVarConfigProvider", "file": "FileConfigProvider", "dir": "DirectoryConfigProvider"}


def refer(node, reference):
    """Declare the providers and take the second log dir from `reference`. Return FILE:LINE of log.dirs."""
    return node.configure(
        f"log.dirs={node.dirs[0]},${{{reference}}}/kafka", "config.providers=env,file,dir,vault",
        *(f"config.providers.{name}.class=org.apache.kafka.common.config.provider.{CLASSES[name]}" for name in CLASSES),
        "config.providers.vault.class=com.example.Vault", without="log.dirs")


@pytest.mark.parametrize("reference", ["env:VOLUME", "file:{root}/values:volume", "dir:{root}:volume"])
def test_a_log_dir_may_come_from_a_provider(node, reference):
    node.env["VOLUME"] = str(node.data / "2")
    (node.root / "values").write_text(f"other=1\nvolume = {node.data}/2\n")
    (node.root / "volume").write_text(str(node.data / "2"))
    refer(node, reference.format(root=node.root))

    result = node.gate()

    assert (result.ids, result.paths) == ([], node.dirs)


@pytest.mark.parametrize("reference, name", [
    ("env:UNSET", "config.unresolved"),
    ("file:{root}/values:absent", "config.unresolved"),
    ("file:{root}/absent:volume", "config.provider_failed"),
    ("dir:{root}:absent", "config.unresolved"),
    ("vault:kafka:volume", "config.unresolved"),
    ("undeclared:volume", "config.unresolved"),
])
def test_a_log_dir_that_cannot_be_resolved_is_unknown_and_does_not_block(node, reference, name):
    (node.root / "values").write_text("other=1\n")
    place = refer(node, reference.format(root=node.root))

    result = node.gate()

    assert (result.status, result.outcome, result.only(name).subject, result.paths) == (0, "unknown", place, [])


@pytest.mark.parametrize("key", ["node.id", "process.roles", "listeners", "controller.quorum.voters", "num.partitions",
                                 "controller.listener.names", "advertised.listeners", "metadata.log.dir"])
def test_no_other_unresolved_key_blocks(node, key):
    node.env["VOLUME"] = str(node.data / "2")
    refer(node, "env:VOLUME")
    node.configure(f"{key}=${{env:UNSET}}", without=key)

    result = node.gate()

    assert result.status == 0
    assert set(result.ids) <= {"config.unresolved"}


def test_an_unresolved_value_cancels_no_finding_about_the_dirs(node):
    node.env["VOLUME"] = str(node.data / "2")
    refer(node, "env:VOLUME")
    node.configure("node.id=${env:UNSET}", without="node.id")
    (node.dirs[1] / "backup").mkdir()

    result = node.gate()

    assert (result.status, result.ids) == (2, ["dir.foreign", "config.unresolved"])


@pytest.mark.parametrize("text, words", [("\ufeffvolume=/data", "byte-order mark"), ("#" * (2 << 20), "1.0 MiB")],
                         ids=["mark", "size"])
def test_the_cause_is_named_when_a_providers_file_gives_no_value(node, text, words):
    (node.root / "values").write_text(text, encoding="utf-8")
    refer(node, f"file:{node.root}/values:volume")

    (finding,) = node.gate().findings

    assert words in finding.message
