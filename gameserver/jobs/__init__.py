"""Background work: the database says what is owed, and the broker only wakes a worker."""
