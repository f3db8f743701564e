"""When two spellings of a name or an id are the same. Every such comparison starts here.

The keys are stored, so a change to one needs a migration that works them out again.
"""

import unicodedata

__all__ = ["key_of", "search_key_of", "tidy"]

# Soft hyphens, zero-width spaces, direction marks and byte order marks, which pasting brings along.
_INVISIBLE = dict.fromkeys(
    [0xAD, 0x200B, 0x200E, 0x200F, *range(0x202A, 0x202F), 0x2060, *range(0x2066, 0x206A), 0xFEFF]
)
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
        visible = text.translate(_INVISIBLE).replace("\N{NO-BREAK SPACE}", " ")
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
