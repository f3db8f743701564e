"""Thick films: the stained spots that may be parasites, and the white cells to count them by."""
