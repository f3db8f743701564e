"""From the stored votes to each picture's probabilities, and to its place in the queue."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
from django.db import transaction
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

_BATCH = 2_000  # Pictures. `live.judge` holds a number for each of them, each class and each vote.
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
def judge(question: str, cell_ids: Collection[int] | None = None) -> None:
    """Recount these pictures, or all. Each count starts from nothing, so no vote counts twice."""
    pile, fit = locked_pile(question), current_fit(question)
    weighing = fit.of_classes
    assert weighing is not None
    if is_whole := cell_ids is None:
        cell_ids = list(pile.pictures.values_list("pk", flat=True))
    counted = [_tally(question, batch, weighing) for batch in batches(cell_ids or [], _BATCH)]
    if is_whole and counted:
        total = np.concatenate([each.total for each in counted])
        informative = np.concatenate([each.informative for each in counted])
        pile.shares = live.shares(total, informative, weighing).tolist()
    site = SiteSettings.current()
    policy = Policy(sure=site.sure, cap=site.vote_cap, min_votes=site.min_votes)
    for each in counted:
        found = live.judge(each.total, each.informative, each.votes, weighing, pile.shares, policy)
        _store(pile, each, found)
    if is_whole:
        pile.fit_id = fit.pk
        pile.votes = pile.shares_from = sum(int(each.votes.sum()) for each in counted)
    pile.save()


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
