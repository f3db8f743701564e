"""Simulated players reading slides through the whole product."""
