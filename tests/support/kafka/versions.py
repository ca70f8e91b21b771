"""The Kafka versions that the tests run. A flavour is one version in one mode, such as 3.9.2-zk."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Flavour:
    """One Kafka release in one mode, `kraft` or `zk`."""

    version: str
    mode: str

    @classmethod
    def named(cls, name: str) -> "Flavour":
        """Parse a name such as `3.9.2-zk`."""
        version, _, mode = name.rpartition("-")
        if not version or mode not in ("kraft", "zk"):
            raise ValueError(f"{name!r} is neither VERSION-kraft nor VERSION-zk")
        return cls(version, mode)

    @property
    def kraft(self) -> bool:
        """Whether the node runs without ZooKeeper."""
        return self.mode == "kraft"

    @property
    def release(self) -> tuple[int, ...]:
        """The version as numbers, for comparing."""
        return tuple(int(part) for part in self.version.split("."))

    def __str__(self) -> str:
        return f"{self.version}-{self.mode}"


# Every scenario is recorded on each of these that it applies to. Other flavours only place a version boundary.
MAIN_FLAVOURS = tuple(map(Flavour.named, ("4.4.0-kraft", "3.9.2-kraft", "3.9.2-zk", "3.6.2-kraft", "3.6.2-zk")))
