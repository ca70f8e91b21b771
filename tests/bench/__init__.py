"""Speed and memory, measured beside a yardstick in one run."""
