"""Adding up the stored votes on cells. Each sum starts from nothing, so no vote counts twice."""

from collections.abc import Collection
from typing import NamedTuple

from django.db.models import QuerySet

from gameserver.accounts.models import Audience
from gameserver.game.models import Answer, Skill, Vote
from gameserver.game.queries import slide_votes
from gameserver.slides.models import Slide
from gameserver.sql.prepared import Prepared

_FLAGS = (Answer.BAD_CROP, Answer.NOT_RED_CELL)


class _Voter(NamedTuple):
    weight_infected: float
    weight_healthy: float
    is_expert: bool


class CellTally(NamedTuple):
    """The fields of a `Diagnosis` that come from its votes alone."""

    votes: int
    infected_votes: int
    healthy_votes: int
    flags: int
    informative_votes: int
    weight_sum: float
    experts_infected: int
    experts_healthy: int
    ballots: list[tuple[int, str, float]]


def tally_votes(slide: Slide, cell_ids: Collection[int]) -> dict[int, CellTally]:
    if not cell_ids:
        return {}
    answers: dict[int, list[tuple[int, str]]] = {cell: [] for cell in cell_ids}
    for cell, player, answer in sorted(_votes_on(cell_ids)):
        answers[cell].append((player, answer))
    voters = _voters(slide, {player for each in answers.values() for player, _ in each})
    return {cell: _tally(given, voters) for cell, given in answers.items()}


@Prepared
def _votes_on(cells: Collection[int]) -> QuerySet[Vote, tuple[int, int, str]]:
    return slide_votes().filter(cell__in=cells).values_list("cell", "player", "answer")


def _voters(slide: Slide, player_ids: Collection[int]) -> dict[int, _Voter]:
    # A clinic that keeps its slides to its own staff takes their reads as it would an expert's.
    staff_of = slide.clinic_id if slide.clinic.audience == Audience.STAFF else 0
    return {
        player: _Voter(infected, healthy, is_expert or clinic == staff_of)
        for player, infected, healthy, is_expert, clinic in _skills(player_ids, slide.question_id)
    }


@Prepared
def _skills(
    players: Collection[int], question: str
) -> QuerySet[Skill, tuple[int, float, float, bool, int | None]]:
    return Skill.objects.filter(player__in=players, question=question).values_list(
        "player",
        "weight_infected",
        "weight_healthy",
        "player__user__is_expert",
        "player__user__clinic",
    )


def _tally(answers: list[tuple[int, str]], voters: dict[int, _Voter]) -> CellTally:
    ballots = [(player, answer, _weight(voters[player], answer)) for player, answer in answers]
    said = [answer for _, answer in answers]
    weights = [weight for _, _, weight in ballots if weight]
    experts = [answer for player, answer, weight in ballots if weight and voters[player].is_expert]
    return CellTally(
        votes=len(said),
        infected_votes=said.count(Answer.INFECTED),
        healthy_votes=said.count(Answer.HEALTHY),
        flags=sum(answer in _FLAGS and any(voters[player][:2]) for player, answer in answers),
        informative_votes=len(weights),
        weight_sum=sum(weights),
        experts_infected=experts.count(Answer.INFECTED),
        experts_healthy=experts.count(Answer.HEALTHY),
        ballots=[(player, answer, round(weight, 3)) for player, answer, weight in ballots],
    )


def _weight(voter: _Voter, answer: str) -> float:
    if answer == Answer.INFECTED:
        return voter.weight_infected
    return voter.weight_healthy if answer == Answer.HEALTHY else 0.0
