"""Each player's sensitivity, specificity and weight.

They are worked out afresh from the player's latest votes each time, so doing it twice is harmless.
"""

import itertools
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import NamedTuple

from django.db import transaction

from fusion import reliability
from fusion.rules import vote_weights
from gameserver.accounts.models import Rule
from gameserver.game import handover, queries
from gameserver.game.fair_play import care, lapses, pace
from gameserver.game.grading import mark
from gameserver.game.models import CrowdFit, Player, Stage
from gameserver.jobs.owed import wake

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


class _Read(NamedTuple):
    """One answer on a control."""

    cell: int
    frame: int  # By number.
    infected: bool
    mark: int


@transaction.atomic
def weigh_player(player_id: int, fit: CrowdFit) -> None:
    """Bring a player's reliability up to date, and pass their answered frames on to fusion."""
    player = Player.objects.select_for_update(no_key=True).get(pk=player_id)
    answered = player.frames.filter(stage=Stage.ANSWERED)
    new = dict(answered.values_list("pk", "number"))
    if new:
        player.is_rushing = pace.check_pace(player, len(new))
    reads = _latest_reads(player)
    was_informative = player.is_informative
    _count_controls(player, reads)
    set_weights(player, fit)
    player.save(update_fields=["is_rushing", "controls_read", "control_counts", *WEIGHT_FIELDS])
    if was_informative and not player.is_informative:
        handover.fuse_again(player)
    if new:
        marks = [read.mark for read in reads if read.frame > player.returned_after]
        lapses.check_controls(player, marks)
        answered.update(stage=Stage.WEIGHED)
        handover.score_later(new)
        wake("diagnosis.fuse")


def set_weights(player: Player, fit: CrowdFit) -> None:
    """Fill in `WEIGHT_FIELDS` from the player's counts. The caller saves."""
    doubt = care.Doubt(**player.doubt) if player.doubt else care.Doubt()
    tally = doubt.applied_to(player.tally)
    rates = asdict(reliability.rates(tally, fit.crowd))
    player.is_informative = rates.pop("informative")
    for field, value in rates.items():
        setattr(player, field, value)
    if fit.rule == Rule.DAWID_SKENE and player.consensus_counts:
        tally = replace(reliability.Tally(**player.consensus_counts), inattention=tally.inattention)
    weights = vote_weights(fit.rule, tally, fit.crowd) if player.is_informative else (0.0, 0.0)
    player.weight_infected, player.weight_healthy = weights


def _latest_reads(player: Player) -> list[_Read]:
    """Newest first."""
    votes = queries.control_votes().filter(player=player).order_by("-pk")
    rows = votes.values_list("cell", "frame__number", "cell__reference", "answer")
    return [
        _Read(cell, frame or 0, bool(infected), mark(answer, bool(infected)))
        for cell, frame, infected, answer in rows[: reliability.MEMORY]
    ]


def _count_controls(player: Player, reads: Sequence[_Read]) -> None:
    # A control met again, as happens with a small library, counts once: by its latest answer.
    latest: dict[int, _Read] = {}
    for read in reads:
        latest.setdefault(read.cell, read)
    oldest_first = list(reversed(latest.values()))
    # Abstentions count as wrong and right by turns. So passing over the hard controls earns no more
    # weight than guessing at them, and abstaining on everything earns none.
    turns = {infected: itertools.cycle((False, True)) for infected in (True, False)}
    right = [read.mark > 0 if read.mark else next(turns[read.infected]) for read in oldest_first]
    truth = [read.infected for read in oldest_first]
    answers = [infected == is_right for infected, is_right in zip(truth, right, strict=True)]
    player.control_counts = asdict(reliability.tally(truth, answers))
    player.controls_read = len(latest)
