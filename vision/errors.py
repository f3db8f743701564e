"""The one error that a bad file raises."""


class Unusable(Exception):
    """A file that yields no cells. `str()` is a plain sentence for the uploader, with the cause."""
