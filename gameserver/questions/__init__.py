"""Projects, and the questions that they ask of pictures."""
