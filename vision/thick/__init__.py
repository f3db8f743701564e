"""Thick films: the stained spots that may be parasites, and the white cells to count them by."""

VIEW_RADIUS = 20
"""A candidate's radius in pixels of a `View`. A white cell's nucleus is 52 across there."""

SHARE_FOUND = 0.99
"""Of a field's parasites, how many become candidates. `benchmarks.thick.finding` measures it."""

TYPICAL_REACH = 0.1
"""The share of other spots whose stain outranks that of the deepest of nine parasites in ten."""
