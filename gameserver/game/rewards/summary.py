"""What a player did in their latest spell of play, and what everyone has done this week."""

from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise, takewhile

from django.db.models import Count, F, Sum
from django.utils import timezone

from gameserver.cells.models import Pool, QueuedCell
from gameserver.cells.queue import CAN_WAIT
from gameserver.game import queries
from gameserver.game.grading import mark
from gameserver.game.models import Day, Frame, Part, Period, SetAside, Skill
from gameserver.game.rewards.totals import period_start, running_standings
from gameserver.game.teaching import Mistake

_BREAK = timedelta(minutes=20)  # A longer pause between two frames starts a new spell.
_FIRST_FRAME = timedelta(minutes=2)  # The most that it is taken to have lasted.
_MOST_FRAMES, _MOST_MISSES = 500, 12


@dataclass(frozen=True)
class Spell:
    frames: int
    minutes: int
    controls: int
    right: int
    points: int
    cells: int  # Those that wanted votes.


@dataclass(frozen=True)
class Together:
    """Of patients' cells. No figure tells of a patient, a clinic or a result."""

    players: int
    reads: int
    cells_waiting: int


def latest_spell(skill: Skill) -> Spell | None:
    standing = skill.frames.filter(number__isnull=False, set_aside__lte=SetAside.LAPSE)
    frames = list(standing.order_by("-number")[:_MOST_FRAMES])
    times = [frame.answered_at for frame in frames if frame.answered_at]
    if not times:
        return None
    earlier = sum(1 for _ in takewhile(lambda pair: pair[0] - pair[1] < _BREAK, pairwise(times)))
    spell = frames[: earlier + 1]
    results = [frame.result or {} for frame in spell]
    began = max(spell[-1].dealt_at, times[earlier] - _FIRST_FRAME)
    return Spell(
        frames=len(spell),
        minutes=max(round((times[0] - began).total_seconds() / 60), 1),
        controls=sum(result["scored"] for result in results),
        right=sum(result["right"] for result in results),
        points=sum(result["points"] for result in results),
        cells=sum(len(frame.slide_cells) for frame in spell),
    )


def retired_misses(skill: Skill) -> list[Mistake]:
    """Their latest mistakes on controls that have since become hard teaching cells."""
    votes = queries.control_votes(skill.question_id).filter(
        player=skill.player_id, cell__pool=Pool.HARD
    )
    rows = votes.order_by("pk").values_list("cell", "frame", "answer", "cell__reference")
    missed = {cell: frame for cell, frame, answer, label in rows if mark(answer, label) != 1}
    latest = sorted(missed.items(), key=lambda pair: -pair[1])[:_MOST_MISSES]
    frames = Frame.objects.in_bulk([frame for _, frame in latest])
    return [
        Mistake(str(frames[frame].key), place, slot.label or 0)
        for cell, frame in latest
        for place, slot in enumerate(frames[frame].slots)
        if slot.cell == cell and slot.part == Part.CONTROL
    ]


def together() -> Together:
    players = running_standings(Period.WEEK).values("player")
    days = Day.objects.filter(
        player__in=players, date__gte=period_start(Period.WEEK, timezone.localdate())
    )
    reads = F("found") + F("missed") + F("cleared") + F("false_alarms")
    totals = days.aggregate(players=Count("player", distinct=True), reads=Sum(reads, default=0))
    waiting = QueuedCell.objects.filter(priority__lt=CAN_WAIT)
    return Together(**totals, cells_waiting=waiting.count())
