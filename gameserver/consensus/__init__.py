"""What the crowd makes of each picture, at the questions that have classes."""
