"""Each player's sensitivity, specificity and weight.

They are worked out afresh from the player's latest votes each time, so doing it twice is harmless.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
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
from gameserver.game.models import CrowdFit, Frame, Player, Stage, Vote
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
def weigh_players(player_ids: Collection[int], fit: CrowdFit) -> None:
    """Bring their reliability up to date, and pass their answered frames on to fusion."""
    players, site = _locked(player_ids), SiteSettings.current()
    frames = _answered_by(player_ids)
    new = Counter(frame.player_id for frame in frames)
    for player in players:
        _weigh(player, new[player.pk], site, fit)
    fields = ["control_counts", "controls_read", "is_rushing", *WEIGHT_FIELDS]
    update_rows(Player, fields, map(attrgetter("pk", *fields), players))
    if frames:
        handover.hand_over(frames, is_live=True)
        handover.score_later([frame.pk for frame in frames])
        wake("diagnosis.fuse")


def _weigh(player: Player, new_frames: int, site: SiteSettings, fit: CrowdFit) -> None:
    if new_frames:
        player.is_rushing = pace.check_pace(player, new_frames, site)
    reads = [
        (cell, frame, bool(infected), mark(answer, infected))
        for cell, frame, infected, answer in _latest_reads(player.pk)
    ]
    cells, frames, labels, marks = np.array(reads, dtype=np.int64).reshape(-1, 4).T
    was_informative = player.is_informative
    _count_controls(player, cells, labels == 1, marks)
    set_weights(player, fit)
    if was_informative and not player.is_informative:
        handover.fuse_again(player)
    if new_frames:
        lapses.check_controls(player, marks[frames > player.returned_after].tolist())


def set_weights(player: Player, fit: CrowdFit) -> None:
    """Fill in `WEIGHT_FIELDS` from the player's counts. The caller saves."""
    doubt = DOUBT.load(player.doubt or {})
    tally = doubt.applied_to(player.tally)
    rates = vars(reliability.rates(tally, fit.crowd)).copy()
    player.is_informative = rates.pop("informative")
    for field, value in rates.items():
        setattr(player, field, value)
    if fit.rule == Rule.DAWID_SKENE and player.consensus_counts:
        tally = replace(TALLY.load(player.consensus_counts), inattention=tally.inattention)
    weights = vote_weights(fit.rule, tally, fit.crowd) if player.is_informative else (0.0, 0.0)
    player.weight_infected, player.weight_healthy = weights


def _count_controls(
    player: Player, cells: NDArray[np.int64], labels: NDArray[np.bool_], marks: NDArray[np.int64]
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
    player.control_counts = TALLY.dump(reliability.tally(truth, truth == right))
    player.controls_read = len(truth)


@Prepared
def _locked(players: Collection[int]) -> QuerySet[Player]:
    return Player.objects.filter(pk__in=players).select_for_update(no_key=True).order_by("pk")


@Prepared
def _answered_by(players: Collection[int]) -> QuerySet[Frame]:
    return Frame.objects.filter(stage=Stage.ANSWERED, player__in=players).only(*handover.FIELDS)


@Prepared
def _latest_reads(player: int) -> QuerySet[Vote, tuple[int, int | None, bool | None, str]]:
    votes = queries.control_votes().filter(player=player).order_by("-pk")
    rows = votes.values_list("cell", "frame__number", "cell__reference", "answer")
    return rows[: reliability.MEMORY]
