"""Adding up the stored votes on cells. Each sum starts from nothing, so no vote counts twice."""

from collections.abc import Collection
from typing import NamedTuple

from gameserver.accounts.models import Audience
from gameserver.game.models import Answer, SetAside
from gameserver.slides.models import Slide
from gameserver.sql.statements import Statement

_INFECTED, _HEALTHY = Answer.INFECTED.value, Answer.HEALTHY.value
_FLAGS = {Answer.BAD_CROP.value, Answer.NOT_RED_CELL.value}
# The same votes as `game.queries.slide_votes`.
_votes_on = Statement(f"""
    SELECT cell_id, player_id, answer FROM game_vote WHERE cell_id IN :cells AND NOT is_control
    AND (SELECT set_aside FROM game_frame WHERE id = frame_id) = {SetAside.NO}""")
_weights = Statement("""
    SELECT player_id, weight_infected, weight_healthy, is_expert, clinic_id
    FROM game_skill JOIN accounts_user ON accounts_user.id = player_id
    WHERE player_id IN :players AND question_id = :question""")


class _Voter(NamedTuple):
    weights: dict[str, float]  # By answer.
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
    for cell, player, answer in sorted(_votes_on(cells=cell_ids)):
        answers[cell].append((player, answer))
    voters = _voters(slide, {player for each in answers.values() for player, _ in each})
    return {cell: _tally(given, voters) for cell, given in answers.items()}


def _voters(slide: Slide, player_ids: Collection[int]) -> dict[int, _Voter]:
    # A clinic that keeps its slides to its own staff takes their reads as it would an expert's.
    staff_of = slide.clinic_id if slide.clinic.audience == Audience.STAFF else 0
    rows = _weights(players=player_ids, question=slide.question_id)
    return {
        player: _Voter({_INFECTED: infected, _HEALTHY: healthy}, is_expert or clinic == staff_of)
        for player, infected, healthy, is_expert, clinic in rows
    }


def _tally(answers: list[tuple[int, str]], voters: dict[int, _Voter]) -> CellTally:
    said, by_experts, weights, ballots, flags = [], [], [], [], 0
    for player, answer in answers:
        own_weights, is_expert = voters[player]
        said.append(answer)
        if weight := own_weights.get(answer, 0.0):
            weights.append(weight)
            by_experts += [answer] * is_expert
        flags += answer in _FLAGS and any(own_weights.values())
        ballots.append((player, answer, round(weight, 3)))
    return CellTally(
        votes=len(said),
        infected_votes=said.count(_INFECTED),
        healthy_votes=said.count(_HEALTHY),
        flags=flags,
        informative_votes=len(weights),
        weight_sum=sum(weights),
        experts_infected=by_experts.count(_INFECTED),
        experts_healthy=by_experts.count(_HEALTHY),
        ballots=ballots,
    )
