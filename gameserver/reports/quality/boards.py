"""Reading a slide's photographs blind: cells in an order that owes nothing to reviews or votes."""

import random
from collections.abc import Collection

from django.db import transaction
from django.utils.translation import gettext as _

from gameserver.cells.models import Cell
from gameserver.diagnosis.models import Status
from gameserver.refusal import Refused
from gameserver.reports import queries
from gameserver.reports.content.results import Source
from gameserver.reports.models import BlindBoard, BlindCount, Recheck
from gameserver.reports.quality.rechecks import lock_open
from gameserver.reports.review import suspects
from gameserver.slides.models import Film

_RANKED_STEP = 3 * suspects.PAGE  # As many as finish a screening.
_RANDOM_STEP = 10 * suspects.PAGE
_MOST_CELLS = 960  # A form may hold 1,000 fields.
_STILL_COMING = 1 / 3  # With more of the last step marked, many more lie further down.


def films_of(recheck: Recheck) -> list[Film]:
    reading = queries.readings().filter(slide=recheck.slide_id).first()
    return queries.photographed_films(reading) if reading else []


def step_of(board: BlindBoard) -> int:
    return _RANKED_STEP if board.is_ranked else _RANDOM_STEP


@transaction.atomic
def board_of(recheck: Recheck, film: str) -> BlindBoard:
    recheck = lock_open(recheck)
    return recheck.boards.filter(film=film).first() or _lay_out(recheck, film)


def _lay_out(recheck: Recheck, film: str) -> BlindBoard:
    whole = queries.readings().get(slide=recheck.slide_id)
    cells = suspects.cells_of(queries.reading_of_film(whole, film))
    usable = cells.exclude(status=Status.REJECTED)
    rows = list(usable.values_list("cell", "cell__machine_evidence", "cell__reference"))
    finding = queries.result_now(whole).part(film, Source.PHOTOGRAPHS)
    board = BlindBoard(
        recheck=recheck,
        film=film,
        is_ranked=2 * sum(score is not None for _cell, score, _review in rows) > len(rows),
        found=len(rows),
        white_cells=finding.white_cells if finding else None,
    )
    random.shuffle(rows)
    if board.is_ranked:
        rows.sort(key=lambda row: (row[1] is None, -(row[1] or 0)))
    # If the first reader's only parasites lie beyond where a negative may stop, one is moved up.
    # Otherwise the second reader would be bound to differ.
    stop, step = _RANKED_STEP if board.is_ranked else _MOST_CELLS, step_of(board)
    first = next((place for place, row in enumerate(rows) if row[2]), 0)
    if first >= stop:
        rows.insert(stop - 1, rows.pop(first))
    ids = [cell for cell, *_ in rows[:_MOST_CELLS]]
    steps = (ids[start : start + step] for start in range(0, len(ids), step))
    board.cells = [cell for each in steps for cell in random.sample(each, len(each))]
    board.shown = min(step, len(ids))
    board.save()
    return board


@transaction.atomic
def save_marks(board: BlindBoard, marks: Collection[int], shown: int, *, wants_more: bool) -> None:
    """`shown` is how many cells the reader's page held. Unless they want more, count the marks."""
    recheck = lock_open(board.recheck)
    shown = min(shown, board.shown)
    board.marks = sorted({place for place in marks if place < shown})
    board.shown = min(shown + step_of(board), len(board.cells)) if wants_more else shown
    board.save(update_fields=["marks", "shown"])
    if wants_more:
        BlindCount.objects.filter(recheck=recheck, is_of_board=True).delete()
    else:
        _count(board).save()


def _count(board: BlindBoard) -> BlindCount:
    if not (board.marks or board.is_ranked or board.shown == len(board.cells)):
        message = _("Too little is read to say that there are no parasites. Read on.")
        raise Refused(message, "too_few")
    count = BlindCount(
        recheck=board.recheck,
        film=board.film,
        parasites=len(board.marks),
        min_cells=0,
        is_of_board=True,
    )
    # A ranking's top speaks for the whole film, and a random part only for itself.
    part = 1 if board.is_ranked else board.shown / max(board.found, 1)
    if board.film == Film.THIN:
        count.red_cells = round(part * board.found)
    else:
        count.white_cells = round(part * (board.white_cells or 0))
    if board.is_ranked and board.shown < board.found:
        lately = sum(place >= board.shown - _RANKED_STEP for place in board.marks)
        count.is_minimum = lately > _STILL_COMING * _RANKED_STEP
    return count


def differences(recheck: Recheck) -> list[tuple[str, int, bool]]:
    """The film and place of each cell that a review decided otherwise, and what the review said."""
    if not recheck.counted.is_of_board:
        return []
    board = recheck.boards.get(film=recheck.counted.film)
    shown = board.cells[: board.shown]
    reviews = dict(Cell.objects.filter(pk__in=shown).values_list("pk", "reference"))
    return [
        (board.film, place, bool(is_parasite))
        for place, cell in enumerate(shown)
        if (is_parasite := reviews.get(cell)) is not None and is_parasite != (place in board.marks)
    ]
