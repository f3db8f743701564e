"""Where a player stands: points, level, daily goal, streak and badges."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from gameserver.game.models import Day, Exam, Frame, Player, SetAside
from gameserver.game.rewards.badges import Badge, badges_for
from gameserver.sql.prepared import Prepared

DAILY_GOAL = 10  # Good frames: two or three minutes of play.
_LEVEL_STEP = 300  # Each level takes this much more than the last, and the second some ten frames.
_ONE_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Progress:
    points: int
    later_points: int
    unsettled_cells: int
    today: int
    streak: int
    best_streak: int
    too_fast: bool
    badges: list[Badge]
    daily_goal: int = DAILY_GOAL

    @property
    def level(self) -> int:
        return level_at(self.points)

    @property
    def level_points(self) -> int:
        return points_for(self.level)

    @property
    def next_level_points(self) -> int:
        return points_for(self.level + 1)


def points_for(level: int) -> int:
    return _LEVEL_STEP * level * (level - 1) // 2


def level_at(points: int) -> int:
    return (1 + math.isqrt(1 + 8 * (max(points, 0) // _LEVEL_STEP))) // 2


def progress_of(player: Player) -> Progress:
    """Includes the frames that are answered and not yet scored, so that it never lags the game."""
    days = _days(player.pk)
    points = sum(day.points for day in days)
    good_frames = Counter({day.date: day.good_frames for day in days})
    scored = max((day.last_frame for day in days), default=0)
    for answered_at, earned, is_good in _frames_after(player.pk, scored):
        points += earned
        good_frames[timezone.localdate(answered_at)] += is_good

    today = timezone.localdate()
    runs = _runs([day for day, count in good_frames.items() if count >= DAILY_GOAL])
    best_streak = max(runs.values(), default=0)
    return Progress(
        points=points,
        later_points=sum(day.later_points for day in days),
        unsettled_cells=sum(day.unsettled for day in days),
        today=good_frames[today],
        streak=runs.get(today) or runs.get(today - _ONE_DAY, 0),  # Today is not lost until it ends.
        best_streak=best_streak,
        too_fast=player.is_rushing,
        badges=badges_for(days, best_streak, bool(_passed_exam(player.pk))),
    )


@Prepared
def _days(player: int) -> QuerySet[Day]:
    return Day.objects.filter(player=player)


@Prepared
def _frames_after(player: int, number: int) -> QuerySet[Frame, tuple[datetime | None, int, bool]]:
    frames = Frame.objects.filter(player=player, number__gt=number, set_aside__lte=SetAside.LAPSE)
    return frames.values_list("answered_at", "result__points", "result__good")


@Prepared
def _passed_exam(player: int) -> QuerySet[Exam, tuple[int]]:
    passed = Exam.objects.filter(skill__player=player, passed=True, finished_at__isnull=False)
    return passed.values_list("pk")[:1]


def _runs(days: Collection[date]) -> dict[date, int]:
    """For each day, how many in a row end on it."""
    runs: dict[date, int] = {}
    for day in sorted(days):
        runs[day] = runs.get(day - _ONE_DAY, 0) + 1
    return runs
