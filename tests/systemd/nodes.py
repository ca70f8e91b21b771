"""Kafka nodes in the container: a real one, and stand-ins with sample storage whose start script only sleeps."""

import json
from dataclasses import dataclass
from pathlib import Path

from sample import storage

from .container import Container, UNITS, wait_until

HERE = Path(__file__).parent
GATE_PASSED = "MESSAGE_ID=1c75f8a2403e4db6974be2d0a6c3589f"
GATE_BLOCKED = "MESSAGE_ID=d5a03b79c4e1468f82f6195ce7b04a3d"
GATE_OBSERVED = "MESSAGE_ID=52e7c0b4a9d84f13b6f28a71c3d05e94"
BYPASS = "MESSAGE_ID=c08b6e2f71d3495aa4e91d5b38f7c620"
SUMMARY = "MESSAGE_ID=e92c47b0d86f41a3b5170c3a9f64d28e"

# A loaded machine must not look like a hung disk, and the host's own disk, limits and journal are not under test.
SETTINGS = ("[agent]\nio_timeout = 50s\nslow_write = 0\n"
            "[findings]\nspace.low = off\ninodes.low = off\nlimit.memory_maps = off\nfsck.journal_unread = off\n")

APACHE_SCRIPT, APACHE_CONFIG = "/srv/kafka/bin/kafka-server-start.sh", "/srv/kafka/config/server.properties"
CONFLUENT_SCRIPT, CONFLUENT_CONFIG = "/usr/bin/kafka-server-start", "/etc/kafka/server.properties"


@dataclass
class Node:
    """A unit, and the one log dir of the node that it starts."""

    machine: Container
    name: str
    log_dir: str

    @property
    def agent(self) -> str:
        """The unit of its agent."""
        return f"kwarden@{self.name}.service"

    @property
    def drop_in(self) -> Path:
        """The file with the gate."""
        return self.machine.path(f"{UNITS}/{self.name}.service.d/zz-kwarden.conf")

    @property
    def meta(self) -> Path:
        """Its meta.properties."""
        return self.machine.path(f"{self.log_dir}/meta.properties")

    def pins(self) -> dict[str, bytes]:
        """Return the files in its state dir that name its log dir."""
        files = (path for path in self.machine.path(f"/var/lib/kwarden/{self.name}").glob("pins*") if path.is_file())
        return {path.name: data for path in files if self.log_dir.encode() in (data := path.read_bytes())}

    def damage(self) -> None:
        """Empty meta.properties, as a power cut does."""
        self.meta.write_text("")

    def stop(self) -> None:
        """Stop it, and forget the starts that count towards systemd's limit."""
        self.machine.run(f"systemctl stop {self.name}; systemctl reset-failed")

    def assert_starts(self) -> None:
        """Stop it if it runs, and start it."""
        self.stop()
        self.machine.run(f"systemctl start {self.name}; systemctl is-active {self.name}")

    def assert_starts_through_gate(self) -> None:
        """The same with an emptied journal, and the gate has examined it and had no objection."""
        self.stop()
        self.machine.empty_journal()
        self.assert_starts()
        assert self.machine.await_entry(GATE_PASSED)["KWARDEN_OUTCOME"] == "starts"

    def assert_blocked(self, finding: str = "meta.empty") -> None:
        """Empty the journal, try to start it, and see the gate refuse for that finding."""
        self.stop()
        self.machine.empty_journal()
        self.machine.run(f"systemctl start {self.name}", status=1)
        assert self.machine.show(self.name, "MainPID") == "0"
        assert self.machine.await_entry(GATE_BLOCKED)["KWARDEN_FINDING"] == finding

    def report(self, command: str = "check") -> dict:
        """Return the JSON of a kwarden command."""
        done = self.machine.attempt(f"kwarden {command} --json 2>/run/stderr")
        assert done.stdout.startswith("{"), self.machine.path("/run/stderr").read_text()
        return json.loads(done.stdout)

    def findings(self, command: str = "check") -> list[str]:
        """Return the ids of the findings of a kwarden command."""
        return [finding["id"] for finding in self.report(command)["findings"]]

    def await_agent(self) -> dict:
        """Return the agent's report, once it has one."""
        return wait_until(lambda: self.report(f"status --unit {self.name}"), "it reports",
                          lambda answer: "findings" in answer)

    def agent_user(self) -> str:
        """Return whom the agent runs as."""
        return self.machine.run(f"stat --format=%U /proc/{self.machine.show(self.agent, 'MainPID')}").strip()


def configure(machine: Container, text: str = "") -> None:
    """Write kwarden.conf."""
    machine.write("/etc/kwarden/kwarden.conf", SETTINGS + text)


def write_storage(machine: Container, config: str, log_dir: str, user: str = "kafka") -> None:
    """Write a healthy broker's server.properties and its log dir."""
    storage.write_node(machine.path(config), [machine.path(log_dir)], partitions=2)
    machine.write(config, machine.path(config).read_text().replace(str(machine.path("")), ""))
    machine.run(f"chown -R {user}: '{log_dir}'")


def make_controller(machine: Container, config: str, log_dir: str) -> None:
    """Turn a broker from write_storage() into a controller."""
    storage.make_combined(storage.Sample(machine.path(config), [machine.path(log_dir)]))
    text = machine.path(config).read_text()
    machine.write(config, text.replace("broker,controller", "controller").replace("PLAINTEXT://127.0.0.1:0,", ""))
    machine.run(f"rm -r {log_dir}/orders-* {log_dir}/*-offset-checkpoint")


def install_stand_in(machine: Container, confluent: bool = False) -> None:
    """Install the start script and an empty jar, where Apache Kafka 4.1 or Confluent Platform 7.9 has them."""
    script, jar = ((CONFLUENT_SCRIPT, "/usr/share/java/kafka/kafka_2.13-7.9.0-ccs.jar") if confluent
                   else (APACHE_SCRIPT, "/srv/kafka/libs/kafka_2.13-4.1.0.jar"))
    machine.write(script, (HERE / "stand-in.sh").read_text(), 0o755)
    machine.write(jar, "")
    configure(machine)


def stand_in(machine: Container, *lines: str, log_dir: str = "/srv/data/kafka") -> Node:
    """Write kafka.service as for Apache's tarball, with more lines in [Service]. It is not set up yet."""
    install_stand_in(machine)
    write_storage(machine, APACHE_CONFIG, log_dir)
    machine.write_unit("kafka.service", "User=kafka", "LimitNOFILE=4096", f"ExecStart={APACHE_SCRIPT} {APACHE_CONFIG}",
                       *lines)
    return Node(machine, "kafka", log_dir)


def guarded(machine: Container, *lines: str, log_dir: str = "/srv/data/kafka") -> Node:
    """The same, after `kwarden setup`."""
    node = stand_in(machine, *lines, log_dir=log_dir)
    machine.run("kwarden setup")
    return node
