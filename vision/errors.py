"""The one error that a bad file raises, and the causes that every format shares."""

from vision.limits import MAX_PIXELS

DAMAGED = "The image is damaged or incomplete."
GREY = "The image is grey. Parasites are told by their stain, so a colour image is needed."
TOO_MANY_PIXELS = f"The image has more than the limit of {MAX_PIXELS // 1_000_000} megapixels."


class Unusable(Exception):
    """A file that yields no cells. `str()` is a plain sentence for the uploader, with the cause."""
