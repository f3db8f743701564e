"""Where the ORM is too slow: the statements of every frame, and writes of many rows."""
