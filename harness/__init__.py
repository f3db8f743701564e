"""What tests and benchmarks share: servers of their own, whole sites, traffic and faults."""
