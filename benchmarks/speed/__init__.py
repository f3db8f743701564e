"""A running site's speed, and its faults. The load test is `benchmarks.speed_load`."""
