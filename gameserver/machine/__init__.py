"""The classifier: vetting the library, training, model versions and scores."""
