"""`kwarden bundle` on sample storage. tests/unit/redact.c has the many forms that a secret can take."""

import json
import os
import stat

import pytest

from support import bundle, faults
from support.daemon import Daemon
from support.processes import processes_naming
from support.trees import describe_tree
from support.wait import wait_until

IMPATIENT = ("--set", "agent.io_timeout=4s")


def attempt(node, *options, file=None, **how):
    return node.look("bundle", "--output", file or node.root / "out.tar.gz", *options, **how)


def pack(node, *options, **how):
    result = attempt(node, *options, **how)
    assert result.status == 0, result
    members = bundle.extract(node.root / "out.tar.gz")
    assert result["missing"] == bundle.missing(members).strip().splitlines()
    return members


def test_it_holds_what_a_ticket_needs_and_changes_nothing(node):
    (node.dirs[1] / "backup").mkdir()
    log = node.root / "server.log"
    last = f"[2026-01-02 03:04:05,678] ERROR Error while loading log dir {node.dirs[1]} (kafka.log.LogManager)\n"
    log.write_text("[2026-01-02 03:04:05,000] INFO Loading logs (kafka.log.LogManager)\n" * 40000 + last)
    with Daemon(node):
        pass
    before = describe_tree(node.data), describe_tree(node.state)

    members = pack(node, "--log", log, "--override", "num.io.threads=3")

    assert (describe_tree(node.data), describe_tree(node.state)) == before
    assert stat.S_IMODE((node.root / "out.tar.gz").stat().st_mode) == 0o600
    for name in "check.json", "status.json":
        assert [finding["id"] for finding in json.loads(members[name])["findings"]] == ["dir.foreign"]
    assert json.loads(members["history.json"]) == node.run("status", "--history", "--json").report
    assert json.loads(members["versions.json"])["kernel"] == os.uname().release
    assert members["server.properties"] == node.config.read_text()
    assert members["kwarden.conf"] == node.settings.read_text()
    assert members["overrides.properties"] == "num.io.threads=3\n"
    assert " /proc " in members["mountinfo"]
    assert members["log/server.log"].endswith(last) and 2 ** 20 < len(members["log/server.log"]) <= 2 ** 21
    for path in node.dirs[1].rglob("*"):
        name = str(path.relative_to(node.dirs[1]))
        assert f" {path.stat().st_size} " in next(
            line for line in members["dirs/2/listing.txt"].splitlines() if line.endswith(f" {name}"))
        if name in ("meta.properties", "recovery-point-offset-checkpoint"):
            assert members[f"dirs/2/{name}"] == path.read_text()
        if path.name in ("partition.metadata", "leader-epoch-checkpoint"):
            assert f"==> {name}\n{path.read_text()}" in members["dirs/2/partition-files.txt"]
    assert bundle.missing(members).split() == "unit/: the node was not named by its unit".split()
    assert all(f"\n{name} " in members["manifest.txt"] for name in members.keys() - {"manifest.txt"})


def test_no_planted_secret_or_record_is_in_any_member(node):
    # These are made of words that a log may have, so only knowing them can hide them.
    known = ["disk-Leader-77", "token-Offset-78", "index-Broker-79", "topic-Socket-80", "fetch-Thread-81"]
    (node.root / "values").write_text(f"password={known[1]}\n")
    (node.root / "token").write_text(f"{known[2]}\n")
    node.configure(f"ssl.key.password={known[0]}", f"#ssl.keystore.password={known[3]}", "vendor.handle=PLANTED1",
                   "sasl.jaas.config=a.Module required \\", '  username="u" password="PLANTED2";',
                   "config.providers=file",
                   "config.providers.file.class=org.apache.kafka.common.config.provider.FileConfigProvider",
                   f"ssl.truststore.password=${{file:{node.root}/values:password}}")
    node.settings.write_text(node.settings.read_text() + "[connect]\nurl = http://me:PLANTED3@127.0.0.1:1/PLANTED4\n"
                             f"[report]\ncontroller_token_file = {node.root}/token\n"
                             "[broker]\noverride = sasl.oauthbearer.client.credentials.client.secret=PLANTED5\n")
    node.fstab.write_text("//nas/backup /mnt/backup cifs username=me,password=PLANTED6,noauto 0 0\n")
    log = node.root / "server.log"
    log.write_text(f"[2026-01-02 03:04:05,678] WARN Tried {' and '.join(known)} (kafka.server.KafkaApis)\n"
                   "[2026-01-02 03:04:05,679] ERROR Exiting Kafka due to fatal exception (kafka.Kafka$)\n"
                   f"java.lang.IllegalArgumentException: Invalid record in /a/{known[0]} {{'name': 'PLANTED7'}}\n")
    (node.dirs[1] / f"saved-{known[0]}.d").mkdir()

    segment = node.dirs[1] / "orders-1/00000000000000000000.log"
    segment.write_bytes(segment.read_bytes() + b"PLANTED8")
    (node.dirs[0] / "bootstrap.checkpoint").write_text("0\nPLANTED9\n")
    (node.root / "pin").write_text("7654321\n")
    for link, target in [("cleaner-offset-checkpoint", node.root / "pin"), ("orders-1/partition.metadata", segment)]:
        (node.dirs[1] / link).unlink(missing_ok=True)
        (node.dirs[1] / link).symlink_to(target)
    (node.dirs[1] / "orders-1/leader-epoch-checkpoint").unlink()
    os.link(segment, node.dirs[1] / "orders-1/leader-epoch-checkpoint")
    (node.root / "private").mkdir()
    (node.root / "private/PLANTED10").touch()
    (node.dirs[1] / "linked-0").symlink_to(node.root / "private")

    members = pack(node, "--log", log, "--override", f"ssl.keystore.key={known[4]}")

    assert bundle.leaks(members, "PLANTED", "7654321", *known) == []
    assert "saved-***" in members["dirs/2/listing.txt"] and "saved-***" in members["check.json"]
    assert "WARN Tried *** and *** and *** and *** and *** (kafka.server.KafkaApis)" in members["log/server.log"]
    assert "IllegalArgumentException: Invalid record in /a/***" in members["why.json"]
    assert "url = http://127.0.0.1:1/***" in members["kwarden.conf"]
    assert "dirs/2/cleaner-offset-checkpoint, from" in bundle.missing(members)
    assert "orders-1/partition.metadata is left out: it is a symbolic link" in members["dirs/2/partition-files.txt"]


def test_odd_files_stay_text_and_hold_nothing_up(node):
    odd = os.fsencode(node.dirs[1]) + b"/a\n\x1b[2J\xff-0"
    os.mkdir(odd)
    os.mkfifo(odd + b"/partition.metadata")
    os.truncate(node.dirs[1] / "recovery-point-offset-checkpoint", 1 << 30)

    members = pack(node)

    assert r"==> a\x0a\x1b[2J\xff-0/partition.metadata is left out" in members["dirs/2/partition-files.txt"]
    assert "\x1b" not in "".join(members.values())
    assert "dirs/2/recovery-point-offset-checkpoint" in bundle.missing(members)


def test_a_listing_ends_at_its_share_of_the_limit(node):
    node.configure("log.dirs=" + ",".join(map(str, [*node.dirs, *(node.data / f"gone{n}" for n in range(62))])),
                   without="log.dirs")
    for number in range(1100):
        (node.dirs[1] / f"{number:0250}").touch()

    members = pack(node)

    assert 2 ** 18 <= len(members["dirs/2/listing.txt"]) < 2 ** 18 + 400
    assert "it ends at its limit of 256 KiB" in bundle.missing(members) and "dirs/2/meta.properties" in members
    assert "gone61: ./ cannot be listed: No such file" in bundle.missing(members)


@pytest.mark.needs_root
def test_root_reads_the_brokers_files_as_the_broker_and_writes_through_no_link_of_the_brokers(node):
    log = node.root / "server.log"
    log.symlink_to(node.root / "roots")
    (node.root / "roots").write_text("only root may read this\n")
    (node.root / "roots").chmod(0o600)
    node.kept_by_root.add(node.root / "roots")
    (node.root / "way").symlink_to(node.data)
    os.lchown(node.root / "way", node.data.stat().st_uid, -1)

    members = pack(node, "--log", log, uid=0)

    assert "log/server.log" not in members and "Permission denied" in bundle.missing(members)
    assert (node.root / "out.tar.gz").stat().st_uid == 0
    assert "a link that root does not own" in attempt(node, file=node.root / "way/out.tar.gz", uid=0).stderr


def test_it_replaces_only_a_regular_file_and_only_if_asked(node):
    file, link = node.root / "out.tar.gz", node.root / "link.tar.gz"
    file.write_text("precious")
    link.symlink_to(file)

    for result, words in [(attempt(node), "add --force"), (attempt(node, "--force", file=link), "is a link"),
                          (attempt(node, file=node.root / "absent/out.tar.gz"), "No such file"),
                          (node.look("bundle"), "--output")]:
        assert result.status == 3 and words in result["error"]
    assert file.read_text() == "precious" and link.is_symlink()
    assert "manifest.txt" in pack(node, "--force")


def test_a_disk_that_does_not_answer_a_read_leaves_a_gap_that_the_manifest_explains(node, inject):
    inject("stall", node.dirs[1] / "orders-1")

    members = pack(node, *IMPATIENT)

    assert f"dirs/2/, from {node.dirs[1]}: there was no progress for 4 s" in bundle.missing(members)
    assert "dirs/2/meta.properties" in members and "orders-0/" in members["dirs/1/listing.txt"]


def test_it_finishes_beside_a_frozen_disk_and_leaves_no_half_file_on_a_full_one(lab, mounts):
    disk = mounts.node_on_disks()
    disk.freeze()

    members = pack(lab, *IMPATIENT)

    assert [finding["id"] for finding in json.loads(members["check.json"])["findings"]] == ["disk.hung"]
    assert "orders-1/" in members["dirs/2/listing.txt"]
    disk.thaw()
    wait_until(lambda: not processes_naming(lab.config), "the workers are gone")

    faults.set_ballast(disk.path, 0)
    disk.fill()
    before = sorted(os.listdir(disk.path))
    result = attempt(lab, file=disk.path / "out.tar.gz")
    assert result.status == 3 and "was not written: No space left on device" in result.stderr
    assert sorted(os.listdir(disk.path)) == before
