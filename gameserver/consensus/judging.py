"""From the stored votes to each picture's probabilities, and to its place in the queue."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
from django.db import transaction
from django.db.models import F
from numpy.typing import NDArray

from fusion import live
from fusion.stopping import Policy
from gameserver.accounts.models import Audience, SiteSettings
from gameserver.cells import queue
from gameserver.cells.models import QueuedCell
from gameserver.consensus.models import Consensus, Pile, Status
from gameserver.game.classes.weighing import weights_of
from gameserver.game.models import LABELS
from gameserver.game.queries import current_fit, slide_votes
from gameserver.sql.bulk import batches, insert_rows, update_rows

_BATCH = 500  # Pictures: about a twentieth of a second's work.
_SAMPLE = 3_000  # Enough to place each class's share within two points.
_PLACES = 2**32
_FIELDS = ("status", "label", "confidence", "probabilities", "votes", "counts")


@dataclass(frozen=True)
class _Tallies:
    """A row for each picture. `total` and `counts` have a column for each class."""

    cells: list[int]
    total: NDArray[np.float64]
    counts: NDArray[np.int64]
    informative: NDArray[np.int64]
    votes: NDArray[np.int64]


def locked_pile(question: str) -> Pile:
    """Whoever changes a pile's pictures holds this lock."""
    return Pile.objects.select_for_update(no_key=True).get_or_create(question_id=question)[0]


@transaction.atomic
def judge(question: str, cell_ids: Collection[int]) -> None:
    """Recount these pictures. Each count starts from nothing, so no vote counts twice."""
    pile, site, weighing = locked_pile(question), SiteSettings.current(), _fit_of(question)[1]
    policy = Policy(sure=site.sure, cap=site.vote_cap, min_votes=site.min_votes)
    for batch in batches(cell_ids, _BATCH):
        each = _tally(question, batch, weighing)
        found = live.judge(each.total, each.informative, each.votes, weighing, pile.shares, policy)
        _store(pile, each, found)
    pile.save(update_fields=["votes"])


def begin_recount(pile: Pile) -> None:
    """Fit the classes' shares to a sample of its pictures, and owe them all a recount."""
    fit_id, weighing = _fit_of(pile.question_id)
    voted = pile.pictures.filter(votes__gt=0).order_by("cell__shuffle")
    sample = _tally(pile.question_id, list(voted.values_list("pk", flat=True)[:_SAMPLE]), weighing)
    shares = live.shares(sample.total, sample.informative, weighing).tolist()
    Pile.objects.filter(pk=pile.pk).update(
        fit=fit_id, shares=shares, shares_from=F("votes"), recount_after=0
    )


@transaction.atomic
def recount_some(pile: Pile) -> bool:
    """One batch, since SQLite lets nobody else write meanwhile. True if more are owed."""
    if (after := locked_pile(pile.question_id).recount_after) is None:
        return False
    cells = list(
        pile.pictures.filter(pk__gt=after).order_by("pk").values_list("pk", flat=True)[:_BATCH]
    )
    judge(pile.question_id, cells)
    Pile.objects.filter(pk=pile.pk).update(
        recount_after=cells[-1] if (more := len(cells) == _BATCH) else None
    )
    return more


def _fit_of(question: str) -> tuple[int | None, live.Question]:
    fit = current_fit(question)
    assert fit.of_classes is not None
    return fit.pk, fit.of_classes


def _tally(question: str, cells: list[int], fit: live.Question) -> _Tallies:
    rows = list(slide_votes().filter(cell__in=cells).values_list("cell", "player", "answer"))
    weights = weights_of({player for _, player, _ in rows}, question, fit)
    places, shape = {cell: place for place, cell in enumerate(cells)}, (len(cells), fit.classes)
    informative, votes = np.zeros((2, len(cells)), np.int64)
    found = _Tallies(cells, np.zeros(shape), np.zeros(shape, np.int64), informative, votes)
    for cell, player, answer in rows:
        place = places[cell]
        votes[place] += 1
        if (said := LABELS.get(answer)) is not None:
            found.counts[place, said] += 1
            found.total[place] += weights[player][said]
            informative[place] += weights[player][said].any()
    return found


def _store(pile: Pile, tallies: _Tallies, found: live.Judgement) -> None:
    """A picture that has been dropped meanwhile is passed over."""
    known = Consensus.objects.filter(pk__in=tallies.cells).values_list(
        "pk", "votes", "cell__reference", "cell__shuffle", "cell__clinic", "cell__clinic__audience"
    )
    places = {cell: place for place, cell in enumerate(tallies.cells)}
    rows, requests = [], {}
    for cell, votes_before, reference, shuffle, clinic, audience in known:
        place = places[cell]
        counts, votes = tallies.counts[place], int(tallies.votes[place])
        pile.votes += votes - votes_before
        status, wanted = _status(found, place, is_decided=reference is not None)
        probabilities = found.probabilities[place].tolist() if tallies.informative[place] else None
        label = probabilities and int(found.label[place])
        label = label if reference is None else int(reference)
        confidence = probabilities and max(probabilities)
        rows.append((cell, status, label, confidence, probabilities, votes, counts.tolist()))
        if wanted:
            priority, is_split = queue.CAN_WAIT + int(shuffle * _PLACES), (counts > 0).sum() > 1
            requests[cell] = (priority, wanted, audience or Audience.CROWD, bool(is_split), clinic)
    update_rows(Consensus, _FIELDS, rows)
    _update_queue(pile.question_id, tallies.cells, requests)


def _status(found: live.Judgement, place: int, *, is_decided: bool) -> tuple[Status, int]:
    """With the votes that it wants."""
    if is_decided:
        return Status.DECIDED, 0
    if found.sure[place]:
        return Status.SURE, 0
    wanted = int(found.wanted[place])
    return Status.WAITING if wanted else Status.UNSURE, wanted


def _update_queue(question: str, cells: Iterable[int], requests: dict[int, tuple]) -> None:
    """Writes only what differs, since a dealer passes over a row that is being written."""
    columns = [*queue.REQUEST_FIELDS, "clinic"]
    queued = QueuedCell.objects.filter(cell__in=cells).values_list("cell", *columns)
    before = {cell: tuple(request) for cell, *request in queued}
    queue.withdraw(sorted(before.keys() - requests.keys()))
    changed = [(cell, *new) for cell, new in sorted(requests.items()) if new != before.get(cell)]
    queue.change_requests(row[:-1] for row in changed if row[0] in before)
    new_rows = ((*row, question, 0) for row in changed if row[0] not in before)
    insert_rows(QueuedCell, ["cell", *columns, "question", "dealt"], new_rows)
