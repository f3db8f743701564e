"""Thick films: finding parasites and white cells, counting them, and the time it takes."""
