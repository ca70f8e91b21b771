"""Storage that nothing has damaged, in every layout."""

from support.kafka.baseline import FORMATTED, KILLED
from support.kafka.layouts import BROKER_ONLY, CONTROLLER_ONLY, DYNAMIC_QUORUM, METADATA_DIR, ONE_DIR
from support.kafka.node import Node

from .registry import add


def _leave_alone(node: Node) -> None:
    pass


add("undamaged", "The node was stopped cleanly.", _leave_alone)
add("killed", "The node ended in mid-flight, as by SIGKILL.", _leave_alone, stage=KILLED)
add("never-started", "The dirs are freshly formatted or, with ZooKeeper, do not exist.", _leave_alone, stage=FORMATTED)

for _layout in (ONE_DIR, METADATA_DIR, BROKER_ONLY, CONTROLLER_ONLY, DYNAMIC_QUORUM):
    add(f"undamaged-{_layout.name}", f"A {_layout.name} node was stopped cleanly.", _leave_alone, layout=_layout)

for _layout in (CONTROLLER_ONLY, DYNAMIC_QUORUM):
    add(f"never-started-{_layout.name}", f"A {_layout.name} node is freshly formatted.", _leave_alone,
        layout=_layout, stage=FORMATTED)
