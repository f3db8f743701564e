"""Simulated players, who check the plumbing and are no evidence about people."""
