"""Recognising cells that another image has already shown."""
