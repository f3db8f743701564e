"""Checking the readers: blind second readings, and panels of known slides."""
