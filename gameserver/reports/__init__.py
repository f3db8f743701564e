"""The clinic's side: worklist, review, signing and exports."""
