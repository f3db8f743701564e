"""Each player's sensitivity, specificity and weight.

They are worked out afresh from the player's latest votes each time, so doing it twice is harmless.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import cache, lru_cache
from operator import attrgetter
from uuid import UUID

import numpy as np
from django.db import transaction
from numpy.typing import NDArray

from fusion import reliability
from fusion.rules import vote_weights
from gameserver.accounts.models import Rule, SiteSettings
from gameserver.cells.models import Pool
from gameserver.game import handover, queries
from gameserver.game.classes import weighing
from gameserver.game.fair_play import lapses, pace
from gameserver.game.models import LABELS, CrowdFit, Frame, Player, SetAside, Skill, Stage
from gameserver.game.models.players import DOUBT, TALLY
from gameserver.jobs.owed import wake
from gameserver.sql.bulk import update_rows
from gameserver.sql.statements import Select, Statement

Reads = NDArray[np.int64]
"""Answers on controls, newest first, as rows of (vote, cell, frame's number, label, answer)."""

_ABSTAINED = -1

BATCH = 50  # Players. They cannot be dealt to while they are weighed, so it is kept short.

WEIGHT_FIELDS = [
    "sensitivity",
    "sensitivity_low",
    "sensitivity_high",
    "specificity",
    "specificity_low",
    "specificity_high",
    "is_informative",
    "is_strong",
    "weight_infected",
    "weight_healthy",
]


@transaction.atomic
def weigh_players(player_ids: Collection[int], *, only_played: bool = False) -> None:
    """Bring their skills up to date, and pass their answered frames on to fusion.

    `only_played` leaves out the skills at which they have answered nothing new.
    """
    players = {player.pk: player for player in _locked(players=player_ids)}
    frames, site = _answered_by(players=player_ids), SiteSettings.current()
    for player_id, count in Counter(frame.player_id for frame in frames).items():
        player = players[player_id]
        if player.is_rushing != pace.check_pace(player, count, site):
            player.is_rushing = not player.is_rushing
            player.save(update_fields=["is_rushing"])
    played = {(frame.player_id, frame.question_id) for frame in frames}
    fit_of, weighed = cache(queries.current_fit), []
    struck = dict(_frames_struck(players=player_ids))
    for skill in _skills_of(players=player_ids):
        is_new = (skill.player_id, skill.question_id) in played
        if is_new or (skill.last_dealt_at and not only_played):
            skill.player = players[skill.player_id]
            known = _known_reads(skill.pk, site.library_version, struck.get(skill.player_id))
            if not only_played:
                known.clear()
            _weigh(skill, _latest_reads(skill, known), fit_of(skill.question_id), is_new=is_new)
            weighed.append(skill)
    fields = ["control_counts", "controls_read", *WEIGHT_FIELDS]
    update_rows(Skill, fields, map(attrgetter("pk", *fields), weighed))
    if frames:
        handover.hand_over(frames, is_live=True)
        handover.score_later([frame.pk for frame in frames])
        wake("diagnosis.fuse")


@lru_cache(maxsize=2_000)  # 32 MB at most.
def _known_reads(skill: int, library: UUID, frames_struck: int | None) -> list[Reads]:
    """Where this process keeps what `_latest_reads` last gave, which spares reading it all again.

    Past reads change only with the library, or when more of the player's frames stop counting.
    """
    return []


def _latest_reads(skill: Skill, known: list[Reads]) -> Reads:
    old = known.pop() if known else np.empty((0, 5), np.int64)
    rows = _votes_on_controls(
        player=skill.player_id, question=skill.question_id, after=int(old[:1, 0].sum())
    )
    new = [(*ids, label, LABELS.get(answer, _ABSTAINED)) for *ids, label, answer in rows]
    known.append(np.vstack([np.array(new, np.int64).reshape(-1, 5), old])[: reliability.MEMORY])
    return known[0]


def _weigh(skill: Skill, reads: Reads, fit: CrowdFit, *, is_new: bool) -> None:
    _, cells, frames, labels, answers = reads.T
    was_informative, of_classes = skill.is_informative, fit.of_classes
    truth, said = _counted(cells, labels, answers, of_classes.classes if of_classes else 2)
    skill.controls_read = len(truth)
    if of_classes:
        weighing.weigh(skill, truth, said, of_classes)
    else:
        skill.control_counts = TALLY.dump(reliability.tally(truth == 1, said == 1))
        set_weights(skill, fit)
    if was_informative and not skill.is_informative:
        handover.fuse_again(skill)
    if is_new:
        marks = np.where(answers == labels, 1, np.where(answers == _ABSTAINED, 0, -1))
        lapses.check_controls(skill, marks[frames > skill.returned_after].tolist())


def set_weights(skill: Skill, fit: CrowdFit) -> None:
    """Fill in `WEIGHT_FIELDS` from its counts. The caller saves."""
    tally, crowd = DOUBT.load(skill.doubt or {}).applied_to(skill.tally), fit.crowd
    rates = vars(reliability.rates(tally, crowd)).copy()
    skill.is_informative = rates.pop("informative")
    for field, value in rates.items():
        setattr(skill, field, value)
    if fit.rule == Rule.DAWID_SKENE and skill.consensus_counts:
        tally = replace(TALLY.load(skill.consensus_counts), inattention=tally.inattention)
    weights = vote_weights(fit.rule, tally, crowd) if skill.is_informative else (0.0, 0.0)
    skill.weight_infected, skill.weight_healthy = weights
    skill.is_strong = weights[0] - weights[1] >= _average_spread(fit.rule, crowd)


@lru_cache(maxsize=16)
def _average_spread(rule: str, crowd: reliability.Crowd) -> float:
    infected, healthy = vote_weights(rule, reliability.Tally(), crowd)
    return infected - healthy


def _counted(cells: Reads, labels: Reads, answers: Reads, classes: int) -> tuple[Reads, Reads]:
    """From their reads, newest first, to the labels and answers that count, oldest first."""
    # A control met again, as happens with a small library, counts once: by its latest answer.
    oldest_first = np.sort(np.unique(cells, return_index=True)[1])[::-1]
    truth, said = labels[oldest_first], answers[oldest_first]
    # Abstentions count as each answer by turns, the right one last. So passing over the hard
    # controls earns no more weight than guessing at them, and abstaining on everything earns none.
    for label in np.unique(truth[said == _ABSTAINED]):
        places = np.flatnonzero((said == _ABSTAINED) & (truth == label))
        said[places] = (label + 1 + np.arange(len(places))) % classes
    return truth, said


_locked = Select(Player, "WHERE user_id IN :players ORDER BY user_id FOR NO KEY UPDATE")
_skills_of = Select(Skill, "WHERE player_id IN :players")
_answered_by = Select(
    Frame, f"WHERE player_id IN :players AND stage = {Stage.ANSWERED}", *handover.FIELDS
)
_frames_struck = Statement(f"""
    SELECT player_id, COUNT(*) FROM game_frame
    WHERE player_id IN :players AND set_aside > {SetAside.LAPSE} GROUP BY player_id""")
# The same votes as `queries.control_votes`. Given joins, the planner may start from the controls.
_votes_on_controls = Statement(f"""
    SELECT * FROM (
        SELECT id, cell_id, (
            SELECT number FROM game_frame WHERE id = frame_id AND set_aside <= {SetAside.LAPSE}
        ) AS number, (
            SELECT reference FROM cells_cell
            WHERE id = cell_id AND pool IN ('{Pool.CONTROL}', '{Pool.HARD}')
            AND question_id = :question
        ) AS label, answer
        FROM game_vote WHERE player_id = :player AND id > :after AND is_control
    ) AS reads WHERE number IS NOT NULL AND label IS NOT NULL
    ORDER BY id DESC LIMIT {reliability.MEMORY}""")
