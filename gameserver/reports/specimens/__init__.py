"""Entering a slide, mending its images and deleting it."""
