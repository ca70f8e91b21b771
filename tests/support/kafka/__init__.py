"""Real Apache Kafka on loopback: its jars, its nodes and clients, and the storage that it writes."""
