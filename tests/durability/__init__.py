"""Faults, kills and power cuts for the one writer of files."""
