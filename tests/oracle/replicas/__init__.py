"""Damage to one of three replicas: what a real cluster heals, and what it loses."""
