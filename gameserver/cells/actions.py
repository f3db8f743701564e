"""Changes to cells, for the apps above."""

import random
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress

from django.db import transaction

from gameserver.accounts.models import Clinic, User
from gameserver.cells.models import (
    Cell,
    Field,
    LabelSource,
    QueuedCell,
    ReferenceLabel,
    Spot,
    Tile,
    resting_turn,
)
from gameserver.sql.bulk import update_rows
from gameserver.sql.erasing import erase_on_commit
from vision.extraction import View
from vision.sheets import encode_pieces


@transaction.atomic
def create_cells(cells: Sequence[Cell], tiles: Sequence[bytes]) -> None:
    """Save new cells with their tiles."""
    for cell in cells:
        cell.shuffle = random.random()
    Cell.objects.bulk_create(cells, batch_size=500)
    rows = [Tile(cell_id=cell.pk, jpeg=tile) for cell, tile in zip(cells, tiles, strict=True)]
    with suppress(ValueError):  # Pieces are only a short cut.
        pieces = encode_pieces(tiles, [resting_turn(cell.pk) for cell in cells])
        for row, piece in zip(rows, pieces, strict=True):
            row.piece = piece
    Tile.objects.bulk_create(rows, batch_size=200)


def create_field(view: View, question: str, clinic: Clinic | None, *, drawn: bool = False) -> Field:
    drawn = clinic.is_sample if clinic else drawn
    return Field.objects.create(question_id=question, clinic=clinic, is_drawn=drawn, **vars(view))


@transaction.atomic
def append_labels(
    labels: Mapping[int, int | None], source: LabelSource, author: User | None = None
) -> None:
    ReferenceLabel.objects.bulk_create(
        ReferenceLabel(cell_id=cell, label=label, source=source, author=author)
        for cell, label in labels.items()
    )
    numbers = ((cell, None if label is None else int(label)) for cell, label in labels.items())
    update_rows(Cell, ["reference"], numbers)


def set_machine_evidence(scores: Iterable[tuple[int, float | None, float]]) -> None:
    """Store rows of (cell id, log-likelihood ratio, difficulty)."""
    update_rows(Cell, ["machine_evidence", "difficulty"], scores)


def set_settled(labels: Mapping[int, bool | None]) -> None:
    update_rows(Cell, ["settled"], labels.items())


def mark_audited(cell_ids: Collection[int]) -> None:
    update_rows(Cell, ["is_audited"], ((cell, True) for cell in cell_ids))


@transaction.atomic
def erase_cells(cells: Iterable[int]) -> None:
    """Erase the pixels and all that came from them. The bare rows stay, for the votes' sake.

    `cells` may be a queryset of ids. Take them out of the library first.
    """
    QueuedCell.objects.filter(cell__in=cells).delete()
    Tile.objects.filter(cell__in=cells).delete()
    Spot.objects.filter(cell__in=cells).delete()
    Cell.objects.filter(pk__in=cells).update(
        donor="", stain=0.5, difficulty=0.5, machine_evidence=None
    )
    erase_on_commit()
