"""What keeps a save from undoing a colleague's change, or from being made twice."""
