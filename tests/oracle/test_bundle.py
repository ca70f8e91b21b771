"""A bundle of a real broker that has records, a SCRAM user and secrets in its config, and logs at INFO."""

import base64
import hashlib
import re

from sample import records
from support import bundle
from support.kafka import verdict, wire
from support.kafka.baseline import BUSY_METADATA_LOG
from support.kafka.node import new_node
from support.kafka.versions import Flavour
from support.kwarden import run
from support.wait import eventually

RECORD, SALT = b"PLANTED-record", b"PLANTED-salt"


def test_a_bundle_has_kafkas_small_files_and_its_log_and_no_record_or_secret(kwarden, java, monkeypatch):
    monkeypatch.setenv("KWARDEN_KAFKA_LOG", "info")
    with new_node(Flavour.named("4.4.0-kraft")) as node:
        node.update({**BUSY_METADATA_LOG, "ssl.keystore.password": "PLANTED-store", "vendor.handle": "PLANTED-vendor",
                     "sasl.oauthbearer.token.endpoint.url": "https://me:PLANTED-url@idp.invalid/token"})
        salted = base64.b64encode(hashlib.pbkdf2_hmac("sha256", b"secret", SALT, 4096)).decode()
        node.format("--add-scram",
                    f'SCRAM-SHA-256=[name=alice,salt="{base64.b64encode(SALT).decode()}",saltedpassword="{salted}",'
                    'iterations=4096]')
        broker = node.start()
        assert verdict.await_serving(node, broker)
        node.write_records()
        wire.produce(node.port, "orders", 0, records.batch(0, [RECORD], timestamp_ms=wire.now_ms()))
        eventually(lambda: any(SALT in path.read_bytes() for path in node.metadata_dir.glob("*/*.checkpoint")),
                   what="a snapshot has the credential", ignoring=FileNotFoundError)
        broker.freeze()
        log, file = next(node.root.glob("kraft-*.out")), node.root / "out.tar.gz"
        assert "PLANTED-url" in log.read_text()
        assert any(RECORD in path.read_bytes() for path in node.root.glob("disk*/kafka/orders-0/*.log"))

        result = run(kwarden, node, "bundle", *node.arguments(), *node.common_options(), "--log", log, "--output", file,
                     "--set", "cluster.timeout=1s")

        assert result.status == 0, result
        members = bundle.extract(file)
        assert bundle.leaks(members, "PLANTED", base64.b64encode(SALT).decode(), salted, "x" * 20) == []
        assert not any("***" in text for name, text in members.items() if name.startswith("dirs/"))
        assert members["dirs/1/meta.properties"] == (node.dirs[0] / "meta.properties").read_text()
        assert '"leaderEpoch":' in members["dirs/1/partition-files.txt"]
        shown = members["log/server.log"]
        assert "Kafka Server started" in shown
        assert re.search(r"Created log for partition orders-0 in /\S+/orders-0", shown)
        assert len(shown.split()) - shown.count("***") > 0.8 * len(log.read_text().split())
        broker.kill()
