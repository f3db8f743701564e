"""What a report states: the figures, what they rest on, and their wording."""
