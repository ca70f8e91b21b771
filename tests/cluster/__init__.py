"""The cluster commands and the daemon, against real clusters on loopback."""
