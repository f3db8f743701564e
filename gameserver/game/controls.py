"""Choosing the library cells that go into a frame beside a slide's."""

import random
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gameserver.accounts.models import SiteSettings
from gameserver.cells.models import PANEL_READS, Pool, resting_turn
from gameserver.cells.shelves import Shelf, Shelves
from gameserver.game.models import Nominee, Part, Skill, Slot
from gameserver.sql.statements import Statement

_PANEL_PER_FRAME = 2
_CURSORS = {1: "panel_infected", 0: "panel_healthy"}  # Further classes look from the start.
_PANEL_END = 1  # Whoever has reached it stays there until the library changes.
_NEWCOMER_CONTROLS = 40  # About twenty of each label, which places a rate within ten points or so.
_NEWCOMER_EXTRA_SHARE = 0.15
_SPREAD = 2  # A frame has the average number of controls, give or take this many.
_FILLER_PREVALENCE = 0.1
_TEACHING_PER_FRAME, _NOMINEES_PER_FRAME = 2, 5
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
    """As many as the library could serve to one frame. Yes and no are both owed a fair share."""
    sizes = [len(shelves[Pool.CONTROL, label]) for label in shelves.labels]
    return sum(sizes) if shelves.classes else min(sizes)


def choose_controls(
    skill: Skill, shelves: Shelves, count: int, looks: Sequence[Look], taken: Collection[int]
) -> list[Slot]:
    """Each control's label is drawn evenly, so that no answer given blind scores on average.

    They are new to the player, and not `taken`, as long as the library has such. The caller saves
    the skill.
    """
    if skill.panel_library != shelves.version:  # New controls may lie behind their cursors.
        skill.panel_library = shelves.version
        skill.panel_infected = skill.panel_healthy = 0
    labels = random_labels(shelves, Pool.CONTROL, count)
    panel = [_next_of_panel(skill, label) for label in labels[:_PANEL_PER_FRAME]]
    shortlists = [
        (label, (panel.pop(0) if panel else []) + _lookalikes(shelves, label, looks))
        for label in labels
    ]
    candidates = [cell for _, shortlist in shortlists for cell in shortlist]
    seen = {cell for (cell,) in _read_before(player=skill.player_id, cells=candidates)}
    chosen: dict[int, int] = {}
    for label, shortlist in shortlists:
        free = [cell for cell in shortlist if cell not in chosen] or [
            cell for cell in some_of(shelves[Pool.CONTROL, label], count) if cell not in chosen
        ]
        if free:  # A rare class may have run out.
            chosen[min(free, key=lambda cell: (cell in taken, cell in seen))] = label
    return [
        Slot(cell, Part.CONTROL, label, None if cell in seen else resting_turn(cell))
        for cell, label in chosen.items()
    ]


def random_labels(shelves: Shelves, pool: Pool, count: int) -> list[int]:
    shares = shelves.shares(pool)
    if not any(shares.values()):
        return []
    return random.choices(list(shares), list(shares.values()), k=count)


def choose_fillers(shelves: Shelves, count: int, taken: Collection[int]) -> list[Slot]:
    """Cells to fill a frame when too few of a slide's are waiting.

    Only a couple are teaching cells: were they all, the cells whose labels stay hidden would be
    known for controls.
    """
    slots = _some_nominees(shelves, min(count // 3, _NOMINEES_PER_FRAME), taken)
    used = {*taken, *(slot.cell for slot in slots)}
    for place in range(count - len(slots)):
        infected = random.random() < _FILLER_PREVALENCE
        pools = [Pool.TEACHING] if place < _TEACHING_PER_FRAME else []
        for pool in (*pools, Pool.CONTROL, Pool.TEACHING):
            cells = shelves[pool, infected]
            if free := [cell for cell in some_of(cells, _SHORTLIST) if cell not in used]:
                part = Part.TEACHING if pool == Pool.TEACHING else Part.FILLER
                slots.append(Slot(free[0], part, infected))
                used.add(free[0])
                break
    return slots


def _some_nominees(shelves: Shelves, count: int, taken: Collection[int]) -> list[Slot]:
    free = [slot for slot in _nominees(shelves) if slot.cell not in taken] if count else []
    return random.sample(free, min(count, len(free)))


@lru_cache(maxsize=8)
def _nominees(shelves: Shelves) -> list[Slot]:
    rows = Nominee.objects.filter(
        is_open=True, cell__pool=Pool.CONTROL, cell__question=shelves.question
    )
    return [
        Slot(cell, Part.NOMINEE, label)
        for cell, label in rows.order_by("pk").values_list("cell", "cell__reference")
    ]


_read_before = Statement(
    "SELECT cell_id FROM game_vote WHERE cell_id IN :cells AND player_id = :player AND is_control"
)
# A cell that another deal is holding is passed over: "about twenty" is not worth a wait.
# `claiming` explains the OFFSET.
_take_from_panel = Statement(f"""
    UPDATE cells_cell SET panel_reads = panel_reads + 1 WHERE id = (
        SELECT id FROM cells_cell AS ahead
        WHERE pool = '{Pool.CONTROL}' AND question_id = :question AND reference = :label
        AND shuffle > :after AND panel_reads < {PANEL_READS} AND NOT EXISTS (
            SELECT 1 FROM game_vote
            WHERE cell_id = ahead.id AND player_id = :player AND is_control LIMIT 1 OFFSET 0
        )
        ORDER BY shuffle LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED
    ) RETURNING id, shuffle""")


def _next_of_panel(skill: Skill, label: int) -> list[int]:
    """The player's next cell of the panel, as a list that is empty when none is left.

    All players walk the controls in one order, and a control leaves the panel when it has been
    dealt often enough. So even a handful of players meet on the same cells, which is the only way
    to learn how far their errors go together.
    """
    cursor = _CURSORS.get(label)
    if (after := getattr(skill, cursor) if cursor else 0) == _PANEL_END:
        return []
    found = _take_from_panel(
        player=skill.player_id, question=skill.question_id, label=int(label), after=after
    )
    if cursor:
        setattr(skill, cursor, found[0][1] if found else _PANEL_END)
    return [cell for cell, _ in found]


def some_of(cells: Shelf, count: int) -> list[int]:
    places = random.sample(range(len(cells)), min(count, len(cells)))
    return [int(cells.ids[place]) for place in places]


def _lookalikes(shelves: Shelves, label: int, looks: Sequence[Look]) -> list[int]:
    """A few controls, the likest first to one of the frame's cells picked at random."""
    cells = shelves[Pool.CONTROL, label]
    if not looks:
        return some_of(cells, _SHORTLIST)
    look, size = random.choice(looks), len(cells)
    # A shelf is shuffled already, so even steps from a random start give a random handful.
    start, step = random.randrange(size), random.randint(1, max(size // _HANDFUL, 1))
    places = np.arange(start, start + step * min(_HANDFUL, size), step) % size
    if own := (cells.clinic == look.clinic).nonzero()[0].tolist():
        more = random.sample(own, min(len(own), _SHORTLIST // 2))
        places = np.array(list(dict.fromkeys([*places.tolist(), *more])))
    distance = (
        _STAIN_WEIGHT * np.abs(cells.stain[places] - look.stain)
        + np.abs(cells.difficulty[places] - look.difficulty)
        + _OTHER_ORIGIN * (cells.clinic[places] != look.clinic)
    )
    likest: list[int] = cells.ids[places[distance.argsort(kind="stable")[:_SHORTLIST]]].tolist()
    return likest
