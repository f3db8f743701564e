"""A team as a class: its assignments, races and gradebook."""
