"""Real Apache Kafka as the judge of kwarden's predictions."""
