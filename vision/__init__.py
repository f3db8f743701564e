"""Pixels in, cells and scores out: reading, cutting, tiles, features and classifiers."""
