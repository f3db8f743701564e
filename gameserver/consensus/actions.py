"""Putting pictures before the crowd, and taking them away again."""

from collections.abc import Collection, Mapping, Sequence

from django.db import transaction

from gameserver.accounts.models import Clinic, User
from gameserver.cells.actions import append_labels, create_cells, erase_cells
from gameserver.cells.models import Cell, LabelSource, QueuedCell
from gameserver.consensus.judging import judge, locked_pile
from gameserver.consensus.models import Consensus, Pile
from gameserver.sql.bulk import batches


@transaction.atomic
def ask(question: str, cells: Sequence[Cell], tiles: Sequence[bytes]) -> None:
    """Save new cells and queue them. A clinic's cell goes only to that clinic's audience."""
    pile = locked_pile(question)
    for cell in cells:
        cell.question_id, cell.batch = question, pile.batch
    create_cells(cells, tiles)
    Consensus.objects.bulk_create(Consensus(cell=cell, pile=pile) for cell in cells)
    judge(question, [cell.pk for cell in cells])


@transaction.atomic
def decide(
    question: str, labels: Mapping[int, int | None], source: LabelSource, author: User | None
) -> None:
    """Record a person's word, which stands above the votes. None gives a picture back to them."""
    locked_pile(question)
    append_labels(labels, source, author)
    judge(question, labels)


@transaction.atomic
def drop(question: str, cell_ids: Collection[int]) -> None:
    """Erase these pictures. Their anonymous votes stay."""
    locked_pile(question)
    for batch in batches(cell_ids, 500):
        Consensus.objects.filter(pk__in=batch).delete()
        erase_cells(batch)


def recount_piles() -> None:
    """Have the workers judge every picture again, as after a change to the site's settings."""
    Pile.objects.update(recount_after=0)


def follow_audience(clinic: Clinic) -> None:
    """Call this when a clinic has changed who may see its cells."""
    QueuedCell.objects.filter(clinic=clinic, cell__batch__lt=0).update(audience=clinic.audience)
