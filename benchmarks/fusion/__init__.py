"""The `fusion` library alone, on real and simulated votes."""
