"""Storage in Kafka's formats, made without Kafka, for the demo, the benchmark and the system tests."""
