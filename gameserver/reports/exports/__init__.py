"""Results as files for other systems."""
