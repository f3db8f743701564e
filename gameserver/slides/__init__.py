"""From a clinic's uploaded files to cells."""
