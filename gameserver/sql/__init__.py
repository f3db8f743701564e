"""Where the ORM falls short: the statements of every frame, writes of many rows, and names."""
