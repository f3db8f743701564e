"""Choosing a frame's patches. Cells are chosen as for any question, and each brings its patch."""

import random
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice

import numpy as np
from django.utils.translation import gettext as _

from gameserver.accounts.models import SiteSettings
from gameserver.cells import queue
from gameserver.cells.models import Pool, Spot
from gameserver.cells.shelves import Shelf, Shelves
from gameserver.game import claiming, controls
from gameserver.game.hunt.taps import Target
from gameserver.game.models import Part, Patch, Skill, Slot, Spread, Vote
from gameserver.refusal import Refused
from vision.patches import Window
from vision.sheets import TURNS

PATCHES = 8  # About a minute's worth.
_FEWEST_CONTROLS, _MOST_CONTROLS = 2, 3
# Of a control patch's harmless candidates, only a sample gets votes. With all of them, a player's
# latest few hundred votes would hold too few parasites to show their sensitivity.
_HARMLESS_VOTES = 6
_TEACHING_EVERY = 3
_PLAINLY_HARMLESS = 0.8  # A rank of difficulty. Unmarked parasites lie above it.
_SPARE = 3  # Some of the cells that are drawn lie on a patch that the frame already has.
_IN_USE = (Pool.TEACHING, Pool.CONTROL)


def pool_of_field(field_id: int) -> Pool:
    """A revealed patch shows its cells' labels, so a whole field is for teaching or is secret."""
    return Pool.CONTROL if field_id % _TEACHING_EVERY else Pool.TEACHING


class FieldShelves(Shelves):
    """Only the cells on the library's fields of the same pool.

    A clinic's cell is never among them: its patch would show cells that nobody has reviewed.
    """

    def __getitem__(self, pool_and_label: tuple[Pool, int]) -> Shelf:
        return _load(self, *pool_and_label)


@lru_cache(maxsize=24)
def _load(shelves: FieldShelves, pool: Pool, infected: bool) -> Shelf:
    whole = Shelves(shelves.question, shelves.version)
    if pool == Pool.HARD:  # They are shown alone, and count for nothing on their patches.
        return whole[pool, infected]
    spots = Spot.objects.filter(cell__question=shelves.question, field__clinic=None)
    # Drawn fields stand in for a real library that has too few fields to fill both pools.
    for shelf in (whole[pool, infected], whole[Pool.RETIRED, infected]):
        rows = spots.filter(cell__reference=infected).values_list("cell", "field")
        kept = np.isin(shelf.ids, [cell for cell, on in rows if pool_of_field(on) == pool])
        if kept.any() or pool == Pool.CONTROL:
            break
        spots = spots.filter(field__is_drawn=True)
    return Shelf(*(column[kept] for column in vars(shelf).values()))


@dataclass
class _Choice:
    """The patches chosen so far, and the cells that are asked about on them."""

    patches: list[Patch] = field(default_factory=list)
    slots: list[Slot] = field(default_factory=list)

    @property
    def cells(self) -> set[int]:
        return {slot.cell for slot in self.slots}

    def add_library(self, anchors: Iterable[int], part: Part, count: int) -> None:
        """Up to `count` new patches, each showing one of the cells."""
        pool = Pool.TEACHING if part == Part.TEACHING else Pool.CONTROL
        places = (place for cell in anchors for place in self._new_place(cell, pool))
        for field_id, window in islice(places, count):
            spots = _spots_in(field_id, window)
            slots = _library_slots(self._askable(spots, window), part)
            self._add(field_id, window, part, spots, slots)

    def add_slide(self, anchor: int, skill: Skill, taken: Collection[int]) -> None:
        """The patch of a claimed cell. Its other candidates are held in the queue too."""
        if (place := _place_of(anchor)) is None:
            queue.release([anchor])
            return
        field_id, window, _ = place
        spots = _spots_in(field_id, window)
        cells = {spot.cell_id for spot in self._askable(spots, window)}.difference(taken)
        votes = Vote.objects.filter(cell__in=cells, player=skill.player_id, is_control=False)
        cells -= set(votes.values_list("cell", flat=True))
        queue.hold(cells - {anchor})
        self._add(field_id, window, Part.SLIDE, spots, [Slot(cell, Part.SLIDE) for cell in cells])

    def _new_place(self, anchor: int, pool: Pool) -> Iterator[tuple[int, Window]]:
        if place := _place_of(anchor):
            field_id, window, clinic = place
            shown = {(patch.field_id, patch.window[:2]) for patch in self.patches}
            is_fit = clinic is None and pool_of_field(field_id) == pool
            if is_fit and (field_id, window[:2]) not in shown:
                yield field_id, window

    def _askable(self, spots: list[Spot], window: Window) -> list[Spot]:
        asked = self.cells
        return [s for s in spots if s.cell_id not in asked and window.shows_whole(s.x, s.y)]

    def _add(
        self, field_id: int, window: Window, part: Part, spots: list[Spot], slots: list[Slot]
    ) -> None:
        asked = {slot.cell for slot in slots}
        targets = [
            Target(
                spot.cell_id if spot.cell_id in asked else 0,
                *window.to_patch(spot.x, spot.y),
                None if part == Part.SLIDE else spot.cell.reference,
            )
            for spot in spots
        ]
        self.slots += slots
        self.patches.append(
            Patch(field_id=field_id, part=part, window_values=window, target_values=targets)
        )


def for_play(skill: Skill, site: SiteSettings, taken: set[int]) -> Spread:
    """Controls, one teaching patch, and slides' patches or else others of the library."""
    shelves, choice = FieldShelves.of(site, skill.question_id), _Choice()
    usual = controls.control_count(skill, site, PATCHES)
    wanted = min(max(usual, _FEWEST_CONTROLS), _MOST_CONTROLS)
    if not (most := controls.most_controls(shelves)):
        raise Refused(_("The library has no cells yet."), "empty_library")
    looks: dict[int, controls.Look] = {}
    for _turn in range(PATCHES - wanted - 1):
        # One at a time, because the queue's next cell is often on the patch just taken.
        claimed = claiming.claim_cells(skill, 1, taken | choice.cells)
        if not claimed:
            break
        looks |= claimed
        choice.add_slide(min(claimed), skill, taken)

    count = min(wanted + _SPARE, most)
    chosen = controls.choose_controls(skill, shelves, count, list(looks.values()), taken)
    # The first shows a parasite, so that every frame can tell a hunter from a sleeper.
    first = [slot.cell for slot in chosen if slot.label] + _some(shelves, Pool.CONTROL, True)
    choice.add_library(first, Part.CONTROL, 1)
    choice.add_library((slot.cell for slot in chosen), Part.CONTROL, wanted - 1)
    choice.add_library(_some(shelves, Pool.TEACHING, True), Part.TEACHING, 1)
    fillers = _some(shelves, Pool.CONTROL, True) + _some(shelves, Pool.CONTROL, False)
    random.shuffle(fillers)
    choice.add_library(fillers, Part.FILLER, PATCHES - len(choice.patches))
    random.shuffle(choice.patches)
    return Spread(choice.slots, choice.patches)


def for_teaching(anchors: list[Slot]) -> Spread:
    choice = _Choice()
    choice.add_library((slot.cell for slot in anchors), Part.TEACHING, len(anchors))
    return Spread(choice.slots, choice.patches)


def _some(shelves: Shelves, pool: Pool, infected: bool) -> list[int]:
    return controls.some_of(shelves[pool, infected], PATCHES)


def _place_of(cell: int) -> tuple[int, Window, int | None] | None:
    """Its field, its patch and its clinic. None if it has just been erased."""
    rows = Spot.objects.filter(cell=cell).values_list(
        "field", "field__clinic", "x", "y", "field__width", "field__height"
    )
    for field_id, clinic, x, y, width, height in rows:
        return field_id, Window.holding(x, y, width, height, random.randrange(len(TURNS))), clinic
    return None


def _spots_in(field_id: int, window: Window) -> list[Spot]:
    spots = Spot.objects.filter(field=field_id).select_related("cell").order_by("cell__shuffle")
    return [spot for spot in spots if window.shows(spot.x, spot.y)]


def _library_slots(spots: list[Spot], part: Part) -> list[Slot]:
    """A candidate whose label is in doubt is left out, so a tap on it neither earns nor costs."""
    cells = [spot.cell for spot in spots if spot.cell.pool in _IN_USE or spot.cell.is_drawn]
    if part == Part.TEACHING:
        # Only a plain parasite must be found, and only what is plainly harmless must be left.
        return [
            Slot(cell.pk, part, cell.reference)
            for cell in cells
            if cell.is_drawn
            or cell.pool == Pool.TEACHING
            or (not cell.reference and cell.difficulty < _PLAINLY_HARMLESS)
        ]
    if part == Part.FILLER:
        return []
    secret = [cell for cell in cells if cell.pool == Pool.CONTROL]
    harmless = [cell for cell in secret if not cell.reference]
    voted = set(secret).difference(harmless[_HARMLESS_VOTES:])
    return [Slot(cell.pk, part if cell in voted else Part.FILLER, cell.reference) for cell in cells]
