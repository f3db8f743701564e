"""What one upload may hold. Anything past these is refused before it is decoded or expanded."""

MEGABYTE = 1_000_000

# A 16-megapixel photograph saved as an uncompressed 16-bit TIFF with alpha takes 127 MB.
MAX_IMAGE_BYTES = 150 * MEGABYTE
# Takes the 48 and 50 megapixel modes of phones, and still cuts in under 1 GB of memory.
MAX_PIXELS = 52_000_000
# NLM's 27,558 crops pass even when macOS adds a "._" companion to each.
MAX_ARCHIVE_ENTRIES = 60_000
MAX_ARCHIVE_BYTES = 4_000 * MEGABYTE
