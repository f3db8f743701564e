"""Which votes stand: pace, care on real cells, lapses, and what an admin can do."""
