"""Each player's sensitivity, specificity and weight.

They are worked out afresh from the player's latest votes each time, so doing it twice is harmless.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import cache
from operator import attrgetter

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from numpy.typing import NDArray

from fusion import reliability
from fusion.rules import vote_weights
from gameserver.accounts.models import Rule, SiteSettings
from gameserver.game import handover, queries
from gameserver.game.fair_play import lapses, pace
from gameserver.game.grading import mark
from gameserver.game.models import CrowdFit, Frame, Player, Skill, Stage, Vote
from gameserver.game.models.players import DOUBT, TALLY
from gameserver.jobs.owed import wake
from gameserver.sql.bulk import update_rows
from gameserver.sql.prepared import Prepared

BATCH = 50  # Players. They cannot be dealt to while they are weighed, so it is kept short.

WEIGHT_FIELDS = [
    "sensitivity",
    "sensitivity_low",
    "sensitivity_high",
    "specificity",
    "specificity_low",
    "specificity_high",
    "is_informative",
    "weight_infected",
    "weight_healthy",
]


@transaction.atomic
def weigh_players(player_ids: Collection[int], *, only_played: bool = False) -> None:
    """Bring their skills up to date, and pass their answered frames on to fusion.

    `only_played` leaves out the skills at which they have answered nothing new.
    """
    players = {player.pk: player for player in _locked(player_ids)}
    frames, site = _answered_by(player_ids), SiteSettings.current()
    for player_id, count in Counter(frame.player_id for frame in frames).items():
        players[player_id].is_rushing = pace.check_pace(players[player_id], count, site)
    played = {(frame.player_id, frame.question_id) for frame in frames}
    fit_of, weighed = cache(queries.current_fit), []
    for skill in _skills_of(player_ids):
        is_new = (skill.player_id, skill.question_id) in played
        if is_new or (skill.last_dealt_at and not only_played):
            skill.player = players[skill.player_id]
            _weigh(skill, fit_of(skill.question_id), is_new=is_new)
            weighed.append(skill)
    update_rows(Player, ["is_rushing"], map(attrgetter("pk", "is_rushing"), players.values()))
    fields = ["control_counts", "controls_read", *WEIGHT_FIELDS]
    update_rows(Skill, fields, map(attrgetter("pk", *fields), weighed))
    if frames:
        handover.hand_over(frames, is_live=True)
        handover.score_later([frame.pk for frame in frames])
        wake("diagnosis.fuse")


def _weigh(skill: Skill, fit: CrowdFit, *, is_new: bool) -> None:
    reads = [
        (cell, frame, bool(infected), mark(answer, infected))
        for cell, frame, infected, answer in _latest_reads(skill.player_id, skill.question_id)
    ]
    cells, frames, labels, marks = np.array(reads, dtype=np.int64).reshape(-1, 4).T
    was_informative = skill.is_informative
    _count_controls(skill, cells, labels == 1, marks)
    set_weights(skill, fit)
    if was_informative and not skill.is_informative:
        handover.fuse_again(skill)
    if is_new:
        lapses.check_controls(skill, marks[frames > skill.returned_after].tolist())


def set_weights(skill: Skill, fit: CrowdFit) -> None:
    """Fill in `WEIGHT_FIELDS` from its counts. The caller saves."""
    doubt = DOUBT.load(skill.doubt or {})
    tally = doubt.applied_to(skill.tally)
    rates = vars(reliability.rates(tally, fit.crowd)).copy()
    skill.is_informative = rates.pop("informative")
    for field, value in rates.items():
        setattr(skill, field, value)
    if fit.rule == Rule.DAWID_SKENE and skill.consensus_counts:
        tally = replace(TALLY.load(skill.consensus_counts), inattention=tally.inattention)
    weights = vote_weights(fit.rule, tally, fit.crowd) if skill.is_informative else (0.0, 0.0)
    skill.weight_infected, skill.weight_healthy = weights


def _count_controls(
    skill: Skill, cells: NDArray[np.int64], labels: NDArray[np.bool_], marks: NDArray[np.int64]
) -> None:
    """From their answers, newest first."""
    # A control met again, as happens with a small library, counts once: by its latest answer.
    oldest_first = np.sort(np.unique(cells, return_index=True)[1])[::-1]
    truth, marks = labels[oldest_first], marks[oldest_first]
    right = marks > 0
    # Abstentions count as wrong and right by turns. So passing over the hard controls earns no more
    # weight than guessing at them, and abstaining on everything earns none.
    for infected in (True, False):
        right[np.flatnonzero((marks == 0) & (truth == infected))[1::2]] = True
    skill.control_counts = TALLY.dump(reliability.tally(truth, truth == right))
    skill.controls_read = len(truth)


@Prepared
def _skills_of(players: Collection[int]) -> QuerySet[Skill]:
    return Skill.objects.filter(player__in=players)


@Prepared
def _locked(players: Collection[int]) -> QuerySet[Player]:
    return Player.objects.filter(pk__in=players).select_for_update(no_key=True).order_by("pk")


@Prepared
def _answered_by(players: Collection[int]) -> QuerySet[Frame]:
    return Frame.objects.filter(stage=Stage.ANSWERED, player__in=players).only(*handover.FIELDS)


@Prepared
def _latest_reads(
    player: int, question: str
) -> QuerySet[Vote, tuple[int, int | None, bool | None, str]]:
    votes = queries.control_votes(question).filter(player=player).order_by("-pk")
    rows = votes.values_list("cell", "frame__number", "cell__reference", "answer")
    return rows[: reliability.MEMORY]
