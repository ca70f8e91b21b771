"""Deaths of a real Kafka whose cause lies in the cluster or in the running JVM, where no check of the host sees it."""

import contextlib
import signal
import socket
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from support.kafka import layouts, verdict
from support.kafka.baseline import Baselines
from support.kafka.jvm import Jvm
from support.kafka.node import Node
from support.kafka.versions import Flavour
from support.ports import LOOPBACK

OTHER_CLUSTER_ID = "YW5vdGhlci1jbHVzdGVyLQ"
PLAIN = "org.apache.kafka.common.security.plain.PlainLoginModule required"
DIGEST = "org.apache.zookeeper.server.auth.DigestLoginModule required"
PASSWORD = "planted-Hunter2"

# Kafka's own are a minute, and 18 seconds.
IMPATIENT = {"initial.broker.registration.timeout.ms": 2000, "zookeeper.connection.timeout.ms": 1500}


@dataclass(frozen=True)
class Death:
    """`start` is given a stopped node with a Kafka home. It returns the JVM that dies, and the node that this is of."""

    cause: str | None
    start: Callable[[Node], tuple[Node, Jvm]]

    @contextlib.contextmanager
    def happened(self, baselines: Baselines, flavour: Flavour,
                 prepare: Callable[[Node], None] = Node.install) -> Iterator[tuple[Node, Jvm]]:
        """Yield the node and its JVM, once that has ended. `prepare` gives it its Kafka home."""
        needs_controller = flavour.kraft and str(self.cause).startswith(("join.", "member."))
        layout = layouts.BROKER_ONLY if needs_controller else layouts.TWO_DIRS
        with baselines.copy(flavour, layout, writer=flavour) as node:
            prepare(node)
            node, broker = self.start(node)
            broker.wait()
            yield node, broker


DEATHS: dict[str, Death] = {}


def death(cause: str | None) -> Callable:
    """Declare a function as a way to die, of which `kwarden why` must name that cause."""
    def declare(start: Callable[[Node], tuple[Node, Jvm]]) -> Callable:
        DEATHS[start.__name__] = Death(cause, start)
        return start
    return declare


def add_option(node: Node, option: str) -> None:
    """Give the node's JVM one more."""
    node.env["KAFKA_OPTS"] = f"{node.env.get('KAFKA_OPTS', '')} {option}"


def _impatiently(node: Node) -> tuple[Node, Jvm]:
    node.update(IMPATIENT)
    return node, node.start()


@death("join.no_controller")
def no_controller(node: Node) -> tuple[Node, Jvm]:
    """The controller is not running."""
    node.controller = None
    return _impatiently(node)


@death("join.no_zookeeper")
def no_zookeeper(node: Node) -> tuple[Node, Jvm]:
    """ZooKeeper is not running."""
    node.zookeeper = None
    return _impatiently(node)


@death("member.other_cluster")
def other_cluster(node: Node) -> tuple[Node, Jvm]:
    """All disks have another cluster id than the controller or ZooKeeper."""
    for meta in (path / "meta.properties" for path in node.dirs):
        lines = [line for line in meta.read_text().splitlines() if not line.startswith("cluster.id")]
        meta.write_text("\n".join([*lines, f"cluster.id={OTHER_CLUSTER_ID}", ""]))
    node.set("initial.broker.registration.timeout.ms", 6000)
    return node, node.start()


@death("join.id_in_use")
def id_in_use(node: Node) -> tuple[Node, Jvm]:
    """A second broker is started with the id of one that serves."""
    if node.controller:
        node.controller.set("broker.session.timeout.ms", 60000)
    node.set("initial.broker.registration.timeout.ms", 60000)
    assert verdict.await_serving(node, node.start())
    twin = Node(node.flavour, node.layout, node.root / "twin", node.cleanup, quorum_port=node.quorum_port)
    twin.zookeeper = None
    twin.format()
    twin.home, twin.env = node.home, {**node.env, "KAFKA_OPTS": node.env.get("KAFKA_OPTS", "").replace(
        str(node.root / "logs"), str(twin.root / "logs"))}
    twin.settings.write_text(f"[cluster]\nbootstrap_servers = {LOOPBACK}:{node.port}\n")
    twin.set("initial.broker.registration.timeout.ms", 4000)
    return twin, twin.start()


@death("join.login_refused")
def login_refused(node: Node) -> tuple[Node, Jvm]:
    """The controller or ZooKeeper expects another password."""
    if node.zookeeper:
        server, client = node.root / "server.jaas", node.root / "client.jaas"
        server.write_text(f'Server {{ {DIGEST} user_kafka="other"; }};')
        client.write_text(f'Client {{ {DIGEST} username="kafka" password="{PASSWORD}"; }};')
        node.hand_over()
        node.cleanup.enter_context(node.zookeeper.start(
            settings=["authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider"],
            options=[f"-Djava.security.auth.login.config={server}"]))
        node.zookeeper = None
        add_option(node, f"-Djava.security.auth.login.config={client}")
        return node, node.start()

    for each, login in ((node, f'username="kafka" password="{PASSWORD}"'),
                        (node.controller, 'username="kafka" password="other" user_kafka="other"')):
        each.update({"listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:SASL_PLAINTEXT",
                     "sasl.mechanism.controller.protocol": "PLAIN",
                     "listener.name.controller.sasl.enabled.mechanisms": "PLAIN",
                     "listener.name.controller.plain.sasl.jaas.config": f"{PLAIN} {login};"})
    node.set("initial.broker.registration.timeout.ms", 6000)
    return node, node.start()


@death("jvm.out_of_memory")
def heap_runs_out(node: Node) -> tuple[Node, Jvm]:
    """A broker that serves gets a request that is larger than its heap."""
    node.env["KAFKA_HEAP_OPTS"] = "-Xmx96m"
    add_option(node, "-XX:+ExitOnOutOfMemoryError")
    broker = node.start()
    assert verdict.await_serving(node, broker)
    with socket.create_connection((LOOPBACK, node.port)) as peer:
        peer.sendall((99 << 20).to_bytes(4, "big"))
        broker.wait()
    return node, broker


@death("jvm.crashed")
def jvm_crashes(node: Node) -> tuple[Node, Jvm]:
    """The JVM gets a segmentation fault."""
    add_option(node, "-XX:-CreateCoredumpOnCrash")
    broker = node.start()
    assert verdict.await_serving(node, broker)
    broker.send_signal(signal.SIGSEGV)
    return node, broker


@death("broker.killed")
def killed(node: Node) -> tuple[Node, Jvm]:
    """A broker that serves gets SIGKILL."""
    broker = node.start()
    assert verdict.await_serving(node, broker)
    broker.kill()
    return node, broker


@death(None)
def stopped(node: Node) -> tuple[Node, Jvm]:
    """A first run finds its port taken. The second serves, and is told to stop."""
    with socket.create_server((LOOPBACK, node.port)):
        node.start().wait()
    broker = node.start()
    assert verdict.await_serving(node, broker) and broker.stop()
    return node, broker
