"""A program that freezes a filesystem, and thaws it whatever becomes of the test. Arguments: a descriptor, seconds.

It prints a line once the filesystem is frozen. One process does both, so no kill can fall between the freeze and
the start of its watchdog.
"""

import fcntl
import os
import select
import signal
import sys
import time

FIFREEZE, FITHAW = 0xC0045877, 0xC0045878
ENDING_SIGNALS = {signal.SIGTERM, signal.SIGHUP, signal.SIGINT}


def _is_killed(pid: int) -> bool:
    """A process that is writing to the frozen filesystem cannot die, and so keeps its pipes, until the thaw."""
    with open(f"/proc/{pid}/status") as status:
        pending = next(int(line.split()[1], 16) for line in status if line.startswith("ShdPnd:"))
    return bool(pending & 1 << signal.SIGKILL - 1)


def main() -> None:
    """Thaw at the end of stdin, at a signal, when the parent is killed, or when the time is up."""
    signal.pthread_sigmask(signal.SIG_BLOCK, ENDING_SIGNALS)
    fd, deadline, parent = int(sys.argv[1]), time.monotonic() + float(sys.argv[2]), os.getppid()
    fcntl.ioctl(fd, FIFREEZE)
    try:
        print("frozen", flush=True)
        while time.monotonic() < deadline and not signal.sigpending() and not _is_killed(parent):
            if select.select([sys.stdin], [], [], 0.2)[0]:
                break
    finally:
        fcntl.ioctl(fd, FITHAW)


if __name__ == "__main__":
    main()
