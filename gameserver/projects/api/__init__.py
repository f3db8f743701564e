"""All that an owner's pages can do."""
