"""The tutorial's script: each lesson introduces some kinds of cell, then hides parasites among
them. Its cells are drawn and count for nothing, so the browser is told their labels."""

from collections import Counter
from typing import TYPE_CHECKING, Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from gameserver.game.field_guide import ENTRIES, Entry, picture_address

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

_ENTRY = {entry.kind: entry for entry in ENTRIES}


class Lesson(NamedTuple):
    title: "StrOrPromise"
    introduces: tuple[Entry, ...]
    cells: list[dict[str, Any]]


def deal(kinds: str, first_example: int = 1) -> list[dict[str, Any]]:
    """A different picture for each of the kinds named. Example 0 is the field guide's own."""
    used: Counter[str] = Counter()
    cells = []
    for kind in kinds.split():
        entry = _ENTRY[kind]
        cells.append(
            {
                "image": picture_address(kind, first_example + used[kind]),
                "infected": entry.infected,
                "name": entry.name,
                "description": entry.description,
            }
        )
        used[kind] += 1
    return cells


def lessons() -> list[Lesson]:
    script = [
        (_("This is malaria"), "ring", "healthy healthy healthy healthy ring healthy"),
        (
            _("Rings come in many forms"),
            "double_dot_ring edge_ring",
            "healthy healthy edge_ring double_dot_ring healthy healthy",
        ),
        (
            _("Some are faint, some are grown"),
            "faint_ring older_stage",
            "faint_ring healthy healthy healthy older_stage faint_ring",
        ),
        (
            _("Not every spot is a parasite"),
            "platelet",
            "platelet healthy ring platelet healthy platelet",
        ),
        (
            _("Too dark and too round"),
            "howell_jolly",
            "howell_jolly faint_ring healthy ring howell_jolly howell_jolly",
        ),
        (
            _("Flaws on the slide"),
            "precipitate air_hole",
            "air_hole precipitate air_hole precipitate healthy edge_ring",
        ),
        (
            _("One last impostor"),
            "stippling",
            "stippling older_stage stippling healthy stippling platelet",
        ),
    ]
    return [
        Lesson(title, tuple(_ENTRY[kind] for kind in introduces.split()), deal(kinds, number))
        for number, (title, introduces, kinds) in enumerate(script, start=1)
    ]


def first_frame() -> list[dict[str, Any]]:
    """The small frame that ends the tutorial, played with the game's own tools."""
    return deal(
        "healthy platelet ring healthy healthy howell_jolly "
        "faint_ring healthy air_hole healthy double_dot_ring healthy",
        first_example=10,
    )
