"""Data for research and public health, with nothing that leads back to a person."""
