"""When two spellings of a name or an id are the same. Every such comparison starts here.

The keys are stored, so a change to one needs a migration that works them out again.
"""

import re
import unicodedata

__all__ = ["key_of", "search_key_of", "tidy"]

# Soft hyphens, zero-width spaces, direction marks and byte order marks, which pasting brings along.
_INVISIBLE = re.compile(r"[\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
# What a plain keyboard types for the letters and signs that Unicode does not take apart.
_PLAIN = str.maketrans(
    {"æ": "ae", "œ": "oe", "þ": "th"}
    | dict(zip("øłđðħıɓɗƙƴŋɛɔ’ʼ‐–", "olddhibdkyneo''--", strict=True))
)


def tidy(text: str) -> str:
    """The text as it looks: accents composed, nothing invisible, and no space at its ends.

    >>> tidy(" cafe\\N{COMBINING ACUTE ACCENT}\\N{ZERO WIDTH SPACE}") == "café"
    True
    """
    if not text.isascii():
        visible = _INVISIBLE.sub("", text).replace("\N{NO-BREAK SPACE}", " ")
        text = unicodedata.normalize("NFC", visible)
    return text.strip()


def key_of(name: str) -> str:
    """Equal for names that differ only in case, width, composition or the length of a space.

    Accents count: two patients may differ by one.

    >>> key_of("ИВАНОВА  Ａ") == key_of("Иванова a"), key_of("Émile") == key_of("Emile")
    (True, False)
    """
    folded = unicodedata.normalize("NFKD", tidy(name)).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).split())


def search_key_of(text: str) -> str:
    """`key_of` without accents, for finding a name that was typed on another keyboard.

    >>> search_key_of("Søren N’Guéssan")
    "soren n'guessan"
    """
    parts = unicodedata.normalize("NFD", key_of(text))
    bare = "".join(part for part in parts if not unicodedata.combining(part))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN)
