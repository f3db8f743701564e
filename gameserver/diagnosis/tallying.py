"""Adding up the stored votes on cells. Each sum starts from nothing, so no vote counts twice."""

import json
from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

from django.db.models import QuerySet

from gameserver.accounts.models import Audience
from gameserver.cells.bulk import update_rows
from gameserver.diagnosis.models import Diagnosis
from gameserver.game.models import Answer, Player
from gameserver.game.queries import slide_votes
from gameserver.slides.models import Slide

_FLAGS = (Answer.BAD_CROP, Answer.NOT_RED_CELL)
_MAX_LISTED = 2_000  # With more cells than this, taking the whole slide is as quick.


class _Voter(NamedTuple):
    weight_infected: float
    weight_healthy: float
    is_expert: bool


class _Tally(NamedTuple):
    votes: int
    infected_votes: int
    healthy_votes: int
    flags: int
    informative_votes: int
    weight_sum: float
    experts_infected: int
    experts_healthy: int
    ballots: str


def tally_votes(slide: Slide, cell_ids: Collection[int] | None = None) -> bool:
    """Recount these cells, or all the slide's. True if any has lost a vote that carried weight."""
    diagnoses: QuerySet[Diagnosis] = Diagnosis.objects.filter(slide=slide)
    if cell_ids is not None and len(cell_ids) <= _MAX_LISTED:
        diagnoses = Diagnosis.objects.filter(cell__in=cell_ids)
    before = dict(diagnoses.values_list("cell", "informative_votes"))
    answers: defaultdict[int, list[tuple[int, str]]] = defaultdict(list)
    votes = slide_votes().filter(cell__in=diagnoses.values("cell"))
    for cell, player, answer in sorted(votes.values_list("cell", "player", "answer")):
        answers[cell].append((player, answer))
    voters = _voters(slide, {player for each in answers.values() for player, _ in each})
    tallies = {cell: _tally(answers[cell], voters) for cell in before}
    update_rows(Diagnosis, _Tally._fields, ((cell, *tally) for cell, tally in tallies.items()))
    return any(tally.informative_votes < before[cell] for cell, tally in tallies.items())


def _voters(slide: Slide, player_ids: Collection[int]) -> dict[int, _Voter]:
    # A clinic that keeps its slides to its own staff takes their reads as it would an expert's.
    staff_of = slide.clinic_id if slide.clinic.audience == Audience.STAFF else 0
    rows = Player.objects.filter(pk__in=player_ids).values_list(
        "pk", "weight_infected", "weight_healthy", "user__is_expert", "user__clinic"
    )
    return {
        player: _Voter(infected, healthy, is_expert or clinic == staff_of)
        for player, infected, healthy, is_expert, clinic in rows
    }


def _tally(answers: list[tuple[int, str]], voters: dict[int, _Voter]) -> _Tally:
    ballots: list[tuple[Any, ...]] = [
        (player, answer, _weight(voters[player], answer)) for player, answer in answers
    ]
    said = [answer for _, answer in answers]
    weights = [weight for _, _, weight in ballots if weight]
    experts = [answer for player, answer, weight in ballots if weight and voters[player].is_expert]
    return _Tally(
        votes=len(said),
        infected_votes=said.count(Answer.INFECTED),
        healthy_votes=said.count(Answer.HEALTHY),
        flags=sum(answer in _FLAGS and any(voters[player][:2]) for player, answer in answers),
        informative_votes=len(weights),
        weight_sum=sum(weights),
        experts_infected=experts.count(Answer.INFECTED),
        experts_healthy=experts.count(Answer.HEALTHY),
        ballots=json.dumps([(player, answer, round(w, 3)) for player, answer, w in ballots]),
    )


def _weight(voter: _Voter, answer: str) -> float:
    if answer == Answer.INFECTED:
        return voter.weight_infected
    return voter.weight_healthy if answer == Answer.HEALTHY else 0.0
