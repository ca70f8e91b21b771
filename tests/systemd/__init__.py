"""The packages, and kwarden under a real systemd in containers."""
