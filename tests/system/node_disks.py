"""Sample nodes whose log dirs lie on disks of their own."""

from support import host
from support.disks import Disk
from support.lab import Lab
from support.mounts import Mounts


class NodeDisks(Mounts):
    """The mounts of a Lab."""

    lab: Lab

    def node_on_disks(self, fs_type: str = "ext4", options: str = "defaults", kraft: bool = True) -> Disk:
        """Write a broker whose first log dir is on a sound disk. Return the disk under the others."""
        self.disk(self.lab.data / "1")
        disk = self.disk(self.lab.data / "2", fs_type, options)
        self.lab.show_disk_findings()
        self.lab.write_node(kraft)
        return disk

    def node_on_three_disks(self, fs_type: str = "ext4", kraft: bool = True) -> tuple[Disk, Disk]:
        """Write a broker with two data disks, which may trade places, beside its first log dir. Return the two."""
        self.lab.dirs.append(self.lab.data / "3/kafka")
        disks = self.disk(self.lab.data / "2", fs_type), self.disk(self.lab.data / "3")
        self.lab.write_node(kraft)
        return disks

    def copy_to_new_disk(self, old: Disk, fs_type: str = "ext4") -> Disk:
        """Replace a disk by a new one with the same log dir."""
        new = self.disk(self.lab.root / "spare", fs_type)
        host.call("cp", "-a", old.path / "kafka", new.path)
        old.trade_places(new)
        return new
