"""Choosing the library cells that go into a frame beside a slide's."""

import random
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.lookups import IsNull

from gameserver.accounts.models import SiteSettings
from gameserver.cells.models import PANEL_READS, Cell, Pool
from gameserver.cells.shelves import Shelf, Shelves
from gameserver.game.models import Part, Skill, Slot, Vote
from gameserver.sql import prepared

_PANEL_PER_FRAME = 2
_NEWCOMER_CONTROLS = 40  # About twenty of each label, which places a rate within ten points or so.
_NEWCOMER_EXTRA_SHARE = 0.15
_SPREAD = 2  # A frame has the average number of controls, give or take this many.
_FILLER_PREVALENCE = 0.1
_TEACHING_PER_FRAME = 2
# A control is the likest of a random handful, so that no few cells serve every frame of a slide.
_HANDFUL = 40
_SHORTLIST = 6
# Distances, in ranks of difficulty: a tenth of the stain scale is as plain to the eye as the whole
# range of difficulty, and another laboratory's optics are plainer than either.
_STAIN_WEIGHT = 10.0
_OTHER_ORIGIN = 3.0


class Look(NamedTuple):
    """How a slide's cell looks, for its controls to resemble."""

    stain: float
    difficulty: float
    clinic: int


def control_count(skill: Skill, site: SiteSettings, size: int) -> int:
    on_trial = skill.controls_read < _NEWCOMER_CONTROLS or not skill.is_informative
    share = site.control_share + _NEWCOMER_EXTRA_SHARE * on_trial
    return max(1, round(size * share + random.uniform(-_SPREAD, _SPREAD)))


def most_controls(shelves: Shelves) -> int:
    """As many as the library could serve to one frame if all had the same label."""
    return min(len(shelves[Pool.CONTROL, infected]) for infected in (True, False))


def choose_controls(
    skill: Skill, shelves: Shelves, count: int, looks: Sequence[Look], taken: Collection[int]
) -> list[Slot]:
    """Each control's label is a fair coin, so that no answer given blind scores on average.

    They are new to the player, and not `taken`, as long as the library has such. The caller saves
    the skill.
    """
    if skill.panel_library != shelves.version:  # New controls may lie behind their cursors.
        skill.panel_library = shelves.version
        skill.panel_infected = skill.panel_healthy = 0
    labels = [random.random() < 0.5 for _ in range(count)]
    panel = [_next_of_panel(skill, infected) for infected in labels[:_PANEL_PER_FRAME]]
    shortlists = [
        (infected, (panel.pop(0) if panel else []) + _lookalikes(shelves, infected, looks))
        for infected in labels
    ]
    candidates = [cell for _, shortlist in shortlists for cell in shortlist]
    seen = {cell for (cell,) in _read_before(skill.player_id, candidates)}
    chosen: dict[int, bool] = {}
    for infected, shortlist in shortlists:
        free = [cell for cell in shortlist if cell not in chosen] or [
            cell for cell in _some(shelves[Pool.CONTROL, infected], count) if cell not in chosen
        ]
        chosen[min(free, key=lambda cell: (cell in taken, cell in seen))] = infected
    return [Slot(cell, Part.CONTROL, infected) for cell, infected in chosen.items()]


def choose_fillers(shelves: Shelves, count: int, taken: Collection[int]) -> list[Slot]:
    """Cells to fill a frame when too few of a slide's are waiting.

    Only a couple are teaching cells: were they all, the cells whose labels stay hidden would be
    known for controls.
    """
    slots: list[Slot] = []
    used = set(taken)
    for place in range(count):
        infected = random.random() < _FILLER_PREVALENCE
        pools = [Pool.TEACHING] if place < _TEACHING_PER_FRAME else []
        for pool in (*pools, Pool.CONTROL, Pool.TEACHING):
            cells = shelves[pool, infected]
            if free := [cell for cell in _some(cells, _SHORTLIST) if cell not in used]:
                part = Part.TEACHING if pool == Pool.TEACHING else Part.FILLER
                slots.append(Slot(free[0], part, infected))
                used.add(free[0])
                break
    return slots


@prepared.Prepared
def _read_before(player: int, cells: Collection[int]) -> QuerySet[Vote, tuple[int]]:
    return Vote.objects.filter(is_control=True, player=player, cell__in=cells).values_list("cell")


def _next_of_panel(skill: Skill, infected: bool) -> list[int]:
    """The player's next cell of the panel, as a list that is empty when none is left.

    All players walk the controls in one order, and a control leaves the panel when it has been
    dealt often enough. So even a handful of players meet on the same cells, which is the only way
    to learn how far their errors go together.
    """
    cursor = "panel_infected" if infected else "panel_healthy"
    found = _panel_after(skill.player_id, skill.question_id, infected, getattr(skill, cursor))
    # Someone who has reached the end stays there until the library changes, or each of their
    # deals would search it again.
    setattr(skill, cursor, found[0].shuffle if found else 1)
    for cell in found:
        cell.panel_reads += 1
        prepared.update(cell, "panel_reads")
    return [cell.pk for cell in found]


@prepared.PreparedInIndexOrder
def _panel_after(player: int, question: str, infected: bool, shuffle: float) -> QuerySet[Cell]:
    read = Vote.objects.filter(is_control=True, cell=OuterRef("pk"), player=player)
    ahead = Cell.objects.filter(
        pool=Pool.CONTROL,
        question=question,
        reference=infected,
        shuffle__gt=shuffle,
        panel_reads__lt=PANEL_READS,
    ).filter(IsNull(Subquery(read.values("cell")[:1]), True))
    # A cell that another deal is holding is passed over: "about twenty" is not worth a wait.
    unlocked = ahead.select_for_update(skip_locked=True, no_key=True)
    return unlocked.order_by("shuffle").only("shuffle", "panel_reads")[:1]


def _places(cells: Shelf, count: int) -> list[int]:
    return random.sample(range(len(cells)), min(count, len(cells)))


def _some(cells: Shelf, count: int) -> list[int]:
    return [int(cells.ids[place]) for place in _places(cells, count)]


def _lookalikes(shelves: Shelves, infected: bool, looks: Sequence[Look]) -> list[int]:
    """A few controls, the likest first to one of the frame's cells picked at random."""
    cells = shelves[Pool.CONTROL, infected]
    if not looks:
        return _some(cells, _SHORTLIST)
    look = random.choice(looks)
    own = np.flatnonzero(cells.clinic == look.clinic).tolist()
    handful = [*_places(cells, _HANDFUL), *random.sample(own, min(len(own), _SHORTLIST // 2))]
    places = np.array(list(dict.fromkeys(handful)), dtype=np.intp)
    distance = (
        _STAIN_WEIGHT * np.abs(cells.stain[places] - look.stain)
        + np.abs(cells.difficulty[places] - look.difficulty)
        + _OTHER_ORIGIN * (cells.clinic[places] != look.clinic)
    )
    likest: list[int] = cells.ids[places[distance.argsort(kind="stable")[:_SHORTLIST]]].tolist()
    return likest
