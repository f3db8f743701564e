"""Joins votes, machine scores and slides, and decides which cells need more votes."""
