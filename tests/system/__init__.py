"""System tests: the real binary, on sample storage and on real filesystems."""
