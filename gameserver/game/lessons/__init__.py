"""Explaining labels to players, and finding hard cells to teach with."""
