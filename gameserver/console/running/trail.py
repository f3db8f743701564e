"""Reading the audit trail.

Entries hold ids. Names and reasons are looked up when they are shown, so that deleting an account
takes its name out of the trail too. A slide is never named, since that would name a patient.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import CharField, Q, QuerySet, Value
from django.db.models.functions import Cast, Concat

from fusion.identifiers import key_of, search_key_of
from gameserver.accounts.models import ApiToken, AuditEntry, Clinic, Invitation, User
from gameserver.game.models import Sanction, Team

_WORDS: dict[str, tuple[Any, str]] = {
    "user": (User, "username"),
    "clinic": (Clinic, "name"),
    "team": (Team, "name"),
    "apitoken": (ApiToken, "name"),
    "invitation": (Invitation, "email"),
    "sanction": (Sanction, "reason"),
}
_DETAILS_WITH_IDS = {"clinic": "clinic", "left": "clinic", "mailed": "user", "sanction": "sanction"}


@dataclass(frozen=True)
class Line:
    """An entry in words."""

    entry: AuditEntry
    subject_name: str
    reason: str
    details: list[tuple[str, str]]


def find_entries(text: str = "") -> QuerySet[AuditEntry]:
    """Newest first. `text` is part of a name or an action, or a subject such as "slide 12".

    A person matches what they did and what was done to them.
    """
    entries = AuditEntry.objects.select_related("actor").order_by("-pk")
    if not text:
        return entries
    key, wanted = key_of(text), search_key_of(text)
    people = User.objects.filter(nickname_search_key=wanted)  # "ann" need not bring up joanna.
    if not people.exists():
        people = User.objects.filter(search_key__contains=wanted)
    names = Clinic.objects.values_list("pk", "name")
    clinics = [pk for pk, name in names if wanted in search_key_of(name)]
    as_subjects = people.values_list(Concat(Value("user "), Cast("pk", CharField())))
    return entries.filter(
        Q(actor__in=people)
        | Q(subject__in=as_subjects)
        | Q(subject__in=[key, *(f"clinic {pk}" for pk in clinics)])
        | Q(action__contains=key)
    )


def lines_of(entries: Iterable[AuditEntry]) -> list[Line]:
    """In one query for each kind of thing that they name."""
    named = [(entry, _named_in(entry)) for entry in entries]
    ids = defaultdict(set)
    for _entry, things in named:
        for kind, pks in things.values():
            ids[kind].update(pks)
    words = {
        kind: dict(model.objects.filter(pk__in=ids[kind]).values_list("pk", field))
        for kind, (model, field) in _WORDS.items()
    }
    lines = []
    for entry, things in named:
        texts = {name: _in_words(name, value) for name, value in entry.details.items()}
        for name, (kind, pks) in things.items():
            texts[name] = ", ".join(words[kind][pk] for pk in pks if pk in words[kind])
        subject, reason = texts.pop("", ""), texts.pop("sanction", "")
        details = [(name.replace("_", " "), text or "—") for name, text in texts.items()]
        lines.append(Line(entry, subject, reason, details))
    return lines


def _named_in(entry: AuditEntry) -> dict[str, tuple[str, list[int]]]:
    """The kind and the ids of what each detail names. The subject comes under ""."""
    kind, _, pk = entry.subject.partition(" ")
    things = {"": (kind, [int(pk)])} if kind in _WORDS else {}
    for name in entry.details.keys() & _DETAILS_WITH_IDS:
        value = entry.details[name]
        things[name] = (_DETAILS_WITH_IDS[name], value if isinstance(value, list) else [value])
    return things


def _in_words(name: str, value: object) -> str:
    if not isinstance(value, list):
        return str(value)
    is_change = len(value) == 2 and name != "fields"
    return (" → " if is_change else ", ").join(str(each) or "—" for each in value)
