"""The game at a question with classes."""
