"""The classifiers: their accuracy, learning and speed, and screening by their ranking."""
