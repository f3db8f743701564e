"""Thick films: the stained spots that may be parasites, and the white cells to count them by."""

SHARE_FOUND = 0.99
"""Of a field's parasites, how many become candidates. `benchmarks.thick.finding` measures it."""

TYPICAL_REACH = 0.08
"""The share of other candidates that outrank the deepest of nine parasites in ten."""
