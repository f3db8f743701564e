"""Find the red cells in a field, or the one cell in a crop."""
