"""The library's pools, and the machine's record."""
