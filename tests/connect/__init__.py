"""Tests with a real Connect worker, broker and PostgreSQL."""
