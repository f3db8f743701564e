"""Training on teaching cells. None of it leaves a vote, so none of it enters a diagnosis."""
