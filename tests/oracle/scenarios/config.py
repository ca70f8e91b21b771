"""Good storage under a server.properties that is odd or wrong."""

from pathlib import Path

from support.kafka.layouts import BROKER_ONLY, CONTROLLER_ONLY, ONE_DIR
from support.kafka.node import Node
from support.mounts import Mounts
from support.ports import LOOPBACK

from .files import append, id_key, substitute
from .registry import MOUNTS, scenario

PROVIDERS = "org.apache.kafka.common.config.provider"


def _log_dirs(node: Node, separator: str = ",") -> str:
    return separator.join(map(str, node.dirs))


def _declare_provider(node: Node, name: str, kind: str) -> None:
    node.set("config.providers", name)
    node.set(f"config.providers.{name}.class", f"{PROVIDERS}.{kind}ConfigProvider")


def _private_tmp(node: Node) -> None:
    """Keep Kafka's default log dir, /tmp/kafka-logs, off the machine's own /tmp."""
    (node.root / "tmp").mkdir()
    Mounts(node).bind(node.root / "tmp", Path("/tmp"))


@scenario()
def log_dirs_empty(node: Node) -> None:
    """log.dirs is present and empty, and log.dir names the dirs."""
    node.set("log.dirs", "")
    node.set("log.dir", _log_dirs(node))


@scenario()
def log_dir_singular(node: Node) -> None:
    """Only log.dir is set, to both dirs."""
    node.set("log.dirs", None)
    node.set("log.dir", _log_dirs(node))


@scenario(needs=MOUNTS, pinned=True)
def log_dirs_unset(node: Node) -> None:
    """Neither log.dirs nor log.dir is set."""
    _private_tmp(node)
    node.set("log.dirs", None)


@scenario()
def log_dirs_repeated(node: Node) -> None:
    """One path is in log.dirs twice."""
    node.set("log.dirs", f"{_log_dirs(node)},{node.dirs[1]}")


@scenario()
def log_dirs_repeated_with_slash(node: Node) -> None:
    """One path is in log.dirs with and without a final slash."""
    node.set("log.dirs", f"{_log_dirs(node)},{node.dirs[1]}/")


@scenario()
def log_dirs_final_slashes(node: Node) -> None:
    """Each log dir ends in a slash."""
    node.set("log.dirs", _log_dirs(node, "/,") + "/")


@scenario()
def log_dirs_trailing_comma(node: Node) -> None:
    """log.dirs ends in a comma."""
    node.set("log.dirs", _log_dirs(node) + ",")


@scenario()
def log_dirs_empty_item(node: Node) -> None:
    """log.dirs has two commas in a row."""
    node.set("log.dirs", _log_dirs(node, ",,"))


@scenario()
def log_dirs_continued(node: Node) -> None:
    """log.dirs has blanks around its comma and goes on in the next line."""
    node.set("log.dirs", _log_dirs(node, " , \\\n    ") + " ")


@scenario(pinned=True)
def log_dirs_blank_after_backslash(node: Node) -> None:
    """A blank follows the backslash that was to continue log.dirs."""
    node.set("log.dirs", _log_dirs(node, ",\\ \n    "))


@scenario()
def log_dirs_relative(node: Node) -> None:
    """The log dirs are given relative to the working directory."""
    node.set("log.dirs", ",".join(str(path.relative_to(node.root)) for path in node.dirs))


@scenario()
def log_dirs_reordered(node: Node) -> None:
    """The two log dirs have changed places, and metadata.log.dir is not set."""
    node.set("log.dirs", f"{node.dirs[1]},{node.dirs[0]}")


@scenario(pinned=True)
def log_dirs_one_dropped(node: Node) -> None:
    """The second log dir was taken out of log.dirs."""
    node.set("log.dirs", node.dirs[0])


@scenario(pinned=True)
def log_dirs_comment_after_value(node: Node) -> None:
    """A # comment follows log.dirs on its line."""
    node.set("log.dirs", _log_dirs(node) + " # two disks")


@scenario(mode="kraft", layout=ONE_DIR)
def metadata_log_dir_final_slash(node: Node) -> None:
    """metadata.log.dir is the log dir, with a slash added."""
    node.set("metadata.log.dir", f"{node.dirs[0]}/")


@scenario()
def config_crlf(node: Node) -> None:
    """Every line of the config ends in CR LF."""
    node.config.write_bytes(node.config.read_bytes().replace(b"\n", b"\r\n"))


@scenario()
def config_bom_before_id(node: Node) -> None:
    """A UTF-8 byte-order mark hides the first key, the node's id."""
    node.config.write_bytes(b"\xef\xbb\xbf" + node.config.read_bytes())


@scenario()
def config_bom_before_comment(node: Node) -> None:
    """A UTF-8 byte-order mark comes before a comment."""
    node.config.write_bytes(b"\xef\xbb\xbf# Kafka\n" + node.config.read_bytes())


@scenario()
def config_duplicate_key(node: Node) -> None:
    """log.dirs is set twice, and the later value is right."""
    node.set("log.dirs", node.root / "elsewhere")
    append(node.config, f"log.dirs={_log_dirs(node)}\n".encode())


@scenario()
def config_bad_unicode_escape(node: Node) -> None:
    """A value that Kafka has no use for holds a malformed Unicode escape."""
    node.set("note", "C:\\users")


@scenario()
def id_comment_after_value(node: Node) -> None:
    """A # comment follows the node's id on its line."""
    node.set(id_key(node), "1 # the first")


@scenario()
def id_with_sign_and_blanks(node: Node) -> None:
    """The node's id is given after a colon, as +01 and a blank."""
    substitute(node.config, r"\.id=1$", ".id : +01 ")


@scenario()
def id_differs_from_stored(node: Node) -> None:
    """The configured id is not the stored one."""
    node.set(id_key(node), 2)
    if node.flavour.kraft:
        node.set("controller.quorum.voters", f"2@{LOOPBACK}:{node.quorum_port}")


@scenario()
def node_id_and_broker_id_differ(node: Node) -> None:
    """node.id and broker.id are both set, and differ."""
    node.set("broker.id" if node.flavour.kraft else "node.id", 2)


@scenario()
def id_under_the_other_key(node: Node) -> None:
    """The id is given as broker.id in KRaft, and as node.id with ZooKeeper."""
    node.set(id_key(node), None)
    node.set("broker.id" if node.flavour.kraft else "node.id", 1)


@scenario(mode="zk")
def broker_id_above_reserved(node: Node) -> None:
    """broker.id is 2000, as stored, while id generation is on."""
    node.set("broker.id", 2000)
    for log_dir in node.dirs:
        substitute(log_dir / "meta.properties", "broker.id=1", "broker.id=2000")


@scenario(pinned=True)
def provider_undeclared(node: Node) -> None:
    """log.dirs refers to an environment variable, and no provider is declared."""
    node.set("log.dirs", "${env:KAFKA_DIRS}")
    node.env["KAFKA_DIRS"] = _log_dirs(node)


@scenario(since=(3, 5))
def provider_env(node: Node) -> None:
    """log.dirs comes from the environment."""
    provider_undeclared(node)
    _declare_provider(node, "env", "EnvVar")


@scenario(since=(3, 5))
def provider_env_variable_unset(node: Node) -> None:
    """The node's id comes from an environment variable that is not set."""
    _declare_provider(node, "env", "EnvVar")
    node.set(id_key(node), "${env:KAFKA_ID}")


@scenario()
def provider_file(node: Node) -> None:
    """log.dirs comes from another properties file."""
    (node.root / "site.properties").write_text(f"dirs={_log_dirs(node)}\n")
    _declare_provider(node, "site", "File")
    node.set("log.dirs", f"${{site:{node.root}/site.properties:dirs}}")


@scenario()
def provider_file_missing(node: Node) -> None:
    """log.dirs comes from a properties file that does not exist."""
    provider_file(node)
    (node.root / "site.properties").unlink()


@scenario()
def provider_directory(node: Node) -> None:
    """log.dirs is the content of a file, which ends in a newline."""
    (node.root / "dirs").write_text(_log_dirs(node) + "\n")
    _declare_provider(node, "dir", "Directory")
    node.set("log.dirs", f"${{dir:{node.root}:dirs}}")


@scenario()
def override_mends_log_dirs(node: Node) -> None:
    """The file has the wrong log.dirs, and --override the right one."""
    node.set("log.dirs", node.root / "elsewhere")
    node.overrides.append(f"log.dirs={_log_dirs(node)}")


@scenario()
def override_breaks_id(node: Node) -> None:
    """The file has the right id, and --override a wrong one."""
    node.overrides.append(f"{id_key(node)}=2")


@scenario(mode="kraft")
def roles_unset(node: Node) -> None:
    """process.roles is missing, and so is zookeeper.connect."""
    node.set("process.roles", None)


@scenario(mode="kraft")
def roles_capitalised(node: Node) -> None:
    """process.roles is written with capitals."""
    node.set("process.roles", "Broker,Controller")


@scenario(mode="kraft")
def roles_repeated(node: Node) -> None:
    """One role is in process.roles twice."""
    node.set("process.roles", "broker,controller,broker")


@scenario(mode="kraft")
def voters_unset(node: Node) -> None:
    """Neither voters nor bootstrap servers are configured."""
    node.set("controller.quorum.voters", None)


@scenario(mode="kraft")
def voters_malformed(node: Node) -> None:
    """The voter has an address and no id."""
    node.set("controller.quorum.voters", f"{LOOPBACK}:{node.quorum_port}")


@scenario(mode="kraft")
def voters_lack_this_controller(node: Node) -> None:
    """The node is a controller, and its id is not among the voters."""
    node.set("controller.quorum.voters", f"2@{LOOPBACK}:{node.quorum_port}")


@scenario(layout=BROKER_ONLY)
def voters_include_this_broker(node: Node) -> None:
    """The node is only a broker, and its id is among the voters."""
    node.set("controller.quorum.voters", f"1@{LOOPBACK}:{node.quorum_port}")


@scenario(mode="kraft")
def controller_listener_names_unset(node: Node) -> None:
    """controller.listener.names is missing."""
    node.set("controller.listener.names", None)


@scenario(mode="zk")
def controller_listener_names_with_zookeeper(node: Node) -> None:
    """controller.listener.names is set on a ZooKeeper broker that is not migrating."""
    node.set("controller.listener.names", "CONTROLLER")


@scenario(mode="kraft")
def controller_listener_missing(node: Node) -> None:
    """The node is a controller, and listeners lacks the controller's."""
    node.set("listeners", f"PLAINTEXT://{LOOPBACK}:{node.port}")


@scenario(layout=BROKER_ONLY)
def controller_listener_on_broker(node: Node) -> None:
    """The node is only a broker, and listeners has the controller's."""
    node.set("listeners", f"PLAINTEXT://{LOOPBACK}:{node.port},CONTROLLER://{LOOPBACK}:{node.quorum_port}")


@scenario(layout=CONTROLLER_ONLY)
def broker_listener_on_controller(node: Node) -> None:
    """The node is only a controller, and listeners has a broker's."""
    controller_listener_on_broker(node)


@scenario(mode="kraft")
def listeners_share_a_port(node: Node) -> None:
    """Two listeners have one port."""
    node.set("listeners", f"PLAINTEXT://{LOOPBACK}:{node.quorum_port},CONTROLLER://{LOOPBACK}:{node.quorum_port}")


@scenario()
def listener_name_lower_case(node: Node) -> None:
    """The broker's listener is named in lower case."""
    substitute(node.config, "PLAINTEXT://", "plaintext://")


@scenario()
def advertised_wildcard(node: Node) -> None:
    """The broker advertises 0.0.0.0."""
    node.set("advertised.listeners", f"PLAINTEXT://0.0.0.0:{node.port}")


@scenario()
def advertised_unknown_listener(node: Node) -> None:
    """The broker advertises a listener that it does not have."""
    node.set("listener.security.protocol.map", "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,OUTSIDE:PLAINTEXT")
    node.set("advertised.listeners", f"PLAINTEXT://{LOOPBACK}:{node.port},OUTSIDE://{LOOPBACK}:{node.quorum_port}")


@scenario(mode="zk")
def zookeeper_connect_unset(node: Node) -> None:
    """zookeeper.connect is missing."""
    node.set("zookeeper.connect", None)


@scenario(mode="kraft", since=(4, 3))
def cordoned_log_dir(node: Node) -> None:
    """One log dir is cordoned."""
    node.set("cordoned.log.dirs", node.dirs[1])


@scenario(mode="kraft", since=(4, 3))
def cordoned_unknown_dir(node: Node) -> None:
    """cordoned.log.dirs names a dir that is not in log.dirs."""
    node.set("cordoned.log.dirs", node.root / "elsewhere")


@scenario(mode="kraft", since=(4, 3))
def cordoned_all_twice(node: Node) -> None:
    """cordoned.log.dirs is *,*."""
    node.set("cordoned.log.dirs", "*,*")
