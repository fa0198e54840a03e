"""Apache Kafka as a source, a destination, and the way between enrich workers and the detector."""
