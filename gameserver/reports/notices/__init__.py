"""Telling a clinic of its results, by mail and by webhook."""
