"""Scoring frames, the whole site's in one batch, and checking players against settled cells."""

from collections import defaultdict
from collections.abc import Collection
from operator import attrgetter
from typing import Any

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from gameserver.game import reliability
from gameserver.game.fair_play import care, lapses
from gameserver.game.grading import POINTS_PER_CELL, is_good, mark
from gameserver.game.kinds import Kind, kind_of
from gameserver.game.models import (
    COUNTS,
    Answer,
    Day,
    Frame,
    FrameScore,
    Player,
    Recount,
    SetAside,
    Skill,
    Standing,
)
from gameserver.game.models.players import DOUBT
from gameserver.game.players import skill_at
from gameserver.game.rewards.totals import teams_with, update_teams, update_totals
from gameserver.sql.bulk import batches, insert_rows
from gameserver.sql.statements import Select, Statement

Score = dict[str, Any]
"""A frame's `COUNTS`, in that order, and its `own_points`."""

_BATCH = 200  # Frames in one transaction.
_RECOUNTS, _GATHERED = 500, 20_000  # The most rows, and ids in them, that are taken at once.
_RECORD_FRAMES = 120  # At a prevalence of 1% these hold some twenty parasites.
_SETTLED = {
    (True, 1): "found",
    (True, -1): "missed",
    (False, 1): "cleared",
    (False, -1): "false_alarms",
}
_frames_named = Statement("""
    SELECT player_id, id FROM game_frame WHERE id IN :frames UNION
    SELECT player_id, frame_id FROM game_vote WHERE cell_id IN :cells AND NOT is_control""")
_answered = Select(
    Frame,
    "WHERE id IN :frames AND number IS NOT NULL ORDER BY id",
    *("player", "question", "number", "layout", "answers", "answered_at", "set_aside"),
)
_alike_votes = Statement(f"""
    SELECT frame_id, answer, COALESCE(reference, CAST(settled AS integer)),
    is_drawn, reference, COUNT(*)
    FROM game_vote JOIN cells_cell ON cells_cell.id = cell_id
    WHERE frame_id IN :frames AND NOT is_control
    AND answer IN ('{Answer.INFECTED}', '{Answer.HEALTHY}') GROUP BY 1, 2, 3, 4, 5""")


def score_batch() -> bool:
    """Do the next recounts, a few players at a time. True if more are waiting."""
    taken: list[int] = []
    frames: set[int] = set()
    cells: set[int] = set()
    for recount in Recount.objects.order_by("pk")[:_RECOUNTS]:
        taken.append(recount.pk)
        frames.update(recount.frames)
        cells.update(recount.cells)
        if is_full := len(frames) + len(cells) >= _GATHERED:
            break
    for batch in batches(sorted(_frames_named(frames=frames, cells=cells)), _BATCH):
        with transaction.atomic():
            players = _score_frames([frame for _, frame in batch])
            _check_care(players)
            update_teams(teams_with(players))  # Last: everything else locks players before teams.
    Recount.objects.filter(pk__in=taken).delete()
    return bool(taken) and (is_full or len(taken) == _RECOUNTS)


@transaction.atomic
def score_afresh(player_id: int) -> None:
    """Throw away a player's scores, and work them out again from their frames."""
    for model in (FrameScore, Day, Standing):
        model.objects.filter(player=player_id).delete()
    answered = Frame.objects.filter(player=player_id, number__isnull=False)
    frames = list(answered.values_list("pk", flat=True))
    for batch in batches(frames, _BATCH):
        _score_frames(batch)
    _check_care([player_id])
    update_teams(teams_with([player_id]))


def _score_frames(frame_ids: Collection[int]) -> set[int]:
    """Returns the frames' players."""
    frames = _answered(frames=frame_ids)
    kinds = {question: kind_of(question) for question in {each.question_id for each in frames}}
    scores = {frame.pk: _score_controls(frame, kinds[frame.question_id]) for frame in frames}
    standing = [frame.pk for frame in frames if frame.set_aside == SetAside.NO]
    for frame_id, *alike in _alike_votes(frames=standing):
        _add_slide_cells(scores[frame_id], *alike)
    keys = attrgetter("player_id", "pk", "question_id", "number")
    rows = [
        (timezone.localdate(frame.answered_at), *keys(frame), *scores[frame.pk].values())
        for frame in frames
    ]
    fields = ["date", "player", "frame", "question", "number", *COUNTS, "own_points"]
    insert_rows(FrameScore, fields, rows, replacing=["frame"])
    update_totals({(each.player_id, timezone.localdate(each.answered_at)) for each in frames})
    return {frame.player_id for frame in frames}


def _score_controls(frame: Frame, kind: Kind) -> Score:
    nothing: Score = dict.fromkeys(COUNTS, 0) | {"own_points": None}
    if frame.set_aside > SetAside.LAPSE:
        return nothing
    graded = kind.scored(frame)
    if kind.has_own_leaderboard:  # It still counts toward the daily goal.
        marks = [each for _, each in graded]
        points = POINTS_PER_CELL * sum(marks)
        return nothing | {"frames": 1, "good_frames": int(is_good(marks)), "own_points": points}
    infected = [each for label, each in graded if label]
    healthy = [each for label, each in graded if not label]
    return nothing | {
        "frames": 1,
        "good_frames": int(is_good(infected + healthy)),
        # With controls of one label only, a frame could be perfect unseen.
        "perfect_frames": int(set(infected) == set(healthy) == {1}),
        "infected_controls": len(infected),
        "infected_net": sum(infected),
        "healthy_controls": len(healthy),
        "healthy_net": sum(healthy),
    }


def _add_slide_cells(
    score: Score, answer: str, label: bool | None, is_drawn: bool, review: int | None, count: int
) -> None:
    if label is None:
        score["unsettled"] += count
        # A cell that someone calls infected is read again first. So a player's false alarms settle
        # long before the cells that they cleared, and alone would make anyone look blind.
        if answer == Answer.HEALTHY and not is_drawn:
            score["cleared"] += count
        return
    if mark(answer, label) == 1:
        score["agreed"] += count
    if not is_drawn:  # The sample slides pay, but are no evidence about anyone.
        score[_SETTLED[label, mark(answer, label)]] += count
        score["confirmed"] += count * bool(review and answer == Answer.INFECTED)


def _check_care(player_ids: Collection[int]) -> None:
    """Reweigh the few players of whom real cells now tell another story."""
    recent = FrameScore.objects.filter(
        Q(found__gt=0) | Q(missed__gt=0) | Q(cleared__gt=0) | Q(false_alarms__gt=0),
        player__in=player_ids,
        number__gt=F("player__frames_answered") - _RECORD_FRAMES,
    )
    frames = defaultdict(list)
    rows = recent.values_list("player", "question", "number", *care.Record._fields)
    for player_id, question, number, *counts in rows:
        frames[player_id, question].append((number, care.Record(*counts)))
    known = Skill.objects.filter(player__in=player_ids).order_by("player")
    for player_id, question, before in known.values_list("player", "question", "doubt"):
        record, oldest = care.latest_record(sorted(frames[player_id, question], reverse=True))
        doubt = care.doubt_from(record)
        after = DOUBT.dump(doubt) if doubt else None
        is_proven = doubt is not None and doubt.is_proven
        if after != before or is_proven:
            player = Player.objects.select_for_update(no_key=True).get(pk=player_id)
            skill = skill_at(player, question)
            skill.doubt = after
            skill.save(update_fields=["doubt"])
            if is_proven:
                lapses.send_back(skill, first_frame=oldest)
            reliability.weigh_players([player_id])
