"""A save carries the version that its author saw, and is refused if that has changed since.

A version is one short digest for each fact that was shown. So nothing is stored and no writer has
a counter to raise, a conflict can say which facts changed, and a save is checked only against the
facts that it rests on.
"""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Model
from django.utils import formats, timezone
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from gameserver.refusal import Refused

MAX_LENGTH = 500


@dataclass(frozen=True)
class Fact:
    """One thing that a page or the API shows."""

    name: str
    label: str
    value: Any
    words: str = ""  # For a value that does not speak for itself.

    @property
    def version(self) -> str:
        return _digest(self.name, self.value)

    @property
    def text(self) -> str:
        if self.words:
            return self.words
        if isinstance(self.value, bool):
            return _("Yes") if self.value else _("No")
        if isinstance(self.value, datetime):
            return formats.date_format(timezone.localtime(self.value), "j M Y, H:i T")
        return "—" if self.value in (None, "", []) else str(self.value)


class Conflict(Refused):
    """`changes` are the facts that the author had not seen, and `version` is that of them all."""

    def __init__(self, changes: list[Fact], version: str) -> None:
        super().__init__(_("This has changed since you saw it, so nothing was saved."), "conflict")
        self.changes, self.version = changes, version


def fields_of(row: Model, names: Iterable[str], /, **labels: Any) -> list[Fact]:
    facts = []
    for name in names:
        field: Any = row._meta.get_field(name)
        value, label = getattr(row, name), labels.get(name) or capfirst(field.verbose_name)
        facts.append(Fact(name, str(label), value, str(dict(field.flatchoices).get(value, ""))))
    return facts


def version_of(facts: Iterable[Fact]) -> str:
    return ".".join(fact.version for fact in facts)


def has_seen(version: str, name: str, value: object) -> bool:
    return _digest(name, value) in version.split(".")


def check(version: str, facts: list[Fact], saving: Mapping[str, object]) -> None:
    """Raise `Conflict` if a fact is not as it was at `version`. An empty version checks nothing.

    A fact that is already what the author is `saving` is no conflict, so a retry succeeds. Call
    this while holding the lock that writers of these facts take.
    """
    seen = {*version.split("."), *(_digest(name, value) for name, value in saving.items())}
    if version and (changes := [fact for fact in facts if fact.version not in seen]):
        raise Conflict(changes, version_of(facts))


def _digest(name: str, value: object) -> str:
    """Of the value as a form gives it back: a time to the minute, and a list in any order."""
    if isinstance(value, datetime):
        value = int(value.timestamp() // 60)
    elif isinstance(value, list):
        value = sorted(value)
    text = " ".join(f"{name}={value}".split())
    return hashlib.blake2s(text.encode(), digest_size=4).hexdigest()
