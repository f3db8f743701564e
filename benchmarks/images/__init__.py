"""From photographs to tiles: cutting, lettering, overlaps, and how alike tiles look."""
