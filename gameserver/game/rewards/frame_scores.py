"""Scoring frames, the whole site's in one batch, and checking players against settled cells."""

from collections import defaultdict
from collections.abc import Collection
from operator import attrgetter

from django.db import transaction
from django.db.models import Count, F, Q
from django.utils import timezone

from gameserver.game import queries, reliability
from gameserver.game.fair_play import care, lapses
from gameserver.game.grading import is_good, mark, marks_of
from gameserver.game.models import (
    COUNTS,
    DECIDED,
    Answer,
    Day,
    Frame,
    FrameScore,
    Part,
    Player,
    Recount,
    SetAside,
    Skill,
    Standing,
    Vote,
)
from gameserver.game.models.players import DOUBT
from gameserver.game.players import skill_at
from gameserver.game.rewards.totals import teams_with, update_teams, update_totals
from gameserver.sql.bulk import batches, insert_rows

_BATCH = 1000  # Frames and cells, give or take one `Recount`.
_RECORD_FRAMES = 120  # At a prevalence of 1% these hold some twenty parasites.
_SETTLED = {
    (True, 1): "found",
    (True, -1): "missed",
    (False, 1): "cleared",
    (False, -1): "false_alarms",
}


@transaction.atomic
def score_batch() -> bool:
    """Do the next recounts. True if more are waiting."""
    taken: list[int] = []
    frames: set[int] = set()
    cells: set[int] = set()
    for recount in Recount.objects.order_by("pk")[:_BATCH]:
        taken.append(recount.pk)
        frames.update(recount.frames)
        cells.update(recount.cells)
        if len(frames) + len(cells) >= _BATCH:
            break
    votes = Vote.objects.filter(is_control=False, cell__in=cells)
    frames.update(votes.values_list("frame", flat=True))
    players = _score_frames(frames)
    _check_care(players)
    update_teams(teams_with(players))  # Last, since everything else locks players before teams.
    Recount.objects.filter(pk__in=taken).delete()
    return len(taken) == _BATCH or len(frames) + len(cells) >= _BATCH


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
    frames = Frame.objects.filter(pk__in=frame_ids, number__isnull=False).defer("key", "result")
    scores = {frame.pk: _score_controls(frame) for frame in frames.order_by("pk")}
    votes = queries.slide_votes().filter(frame__in=scores, answer__in=DECIDED)
    alike = votes.values_list(
        "frame", "answer", "cell__reference", "cell__settled", "cell__is_drawn"
    )
    for frame, answer, reviewed, settled, is_drawn, count in alike.annotate(count=Count("pk")):
        label = settled if reviewed is None else reviewed
        _add_slide_cells(scores[frame], answer, label, is_drawn, count)
    fields = ["frame_id", "player_id", "question_id", "number", "date", *COUNTS]
    insert_rows(FrameScore, fields, map(attrgetter(*fields), scores.values()), replacing=["frame"])
    days = {(score.player_id, score.date) for score in scores.values()}
    update_totals(days)
    return {player for player, _ in days}


def _score_controls(frame: Frame) -> FrameScore:
    score = FrameScore(
        frame_id=frame.pk,
        player_id=frame.player_id,
        question_id=frame.question_id,
        number=frame.number or 0,
        date=timezone.localdate(frame.answered_at),
    )
    if frame.set_aside <= SetAside.LAPSE:
        graded = marks_of(frame, Part.CONTROL)
        infected = [each for label, each in graded if label]
        healthy = [each for label, each in graded if not label]
        score.frames = 1
        score.good_frames = int(is_good(infected + healthy))
        # With controls of one label only, a frame could be perfect unseen.
        score.perfect_frames = int(set(infected) == set(healthy) == {1})
        score.infected_controls, score.infected_net = len(infected), sum(infected)
        score.healthy_controls, score.healthy_net = len(healthy), sum(healthy)
    return score


def _add_slide_cells(
    score: FrameScore, answer: str, label: bool | None, is_drawn: bool, count: int
) -> None:
    if label is None:
        score.unsettled += count
        # A cell that someone calls infected is read again first. So a player's false alarms settle
        # long before the cells that they cleared, and alone would make anyone look blind.
        if answer == Answer.HEALTHY and not is_drawn:
            score.cleared += count
        return
    if mark(answer, label) == 1:
        score.agreed += count
    if not is_drawn:  # The sample slides pay, but are no evidence about anyone.
        outcome = _SETTLED[label, mark(answer, label)]
        setattr(score, outcome, getattr(score, outcome) + count)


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
