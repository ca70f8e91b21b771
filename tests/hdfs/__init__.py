"""Tests with a real HDFS."""
