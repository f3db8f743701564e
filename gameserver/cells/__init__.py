"""The cell, its tile and reference label; the library; the queue of cells wanting votes."""
