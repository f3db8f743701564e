"""A player takes a copy of their account, or deletes it."""
