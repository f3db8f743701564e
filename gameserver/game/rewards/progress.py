"""Where a player stands: points, level, daily goal, streak and badges."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, timedelta

from django.utils import timezone

from gameserver.game.kinds import kind_of
from gameserver.game.models import Day, Frame, Player, SetAside
from gameserver.game.rewards.badges import Badge, badges_for
from gameserver.sql.statements import Select, Statement

DAILY_GOAL = 10  # Good frames: two or three minutes of play.
_LEVEL_STEP = 300  # Each level takes this much more than the last, and the second some ten frames.
_ONE_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Progress:
    points: int
    later_points: int
    unsettled_cells: int
    confirmed: int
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
    days = _days(player=player.pk)
    points = sum(day.points for day in days)
    good_frames = Counter({day.date: day.good_frames for day in days})
    scored = max((day.last_frame for day in days), default=0)
    for frame in _frames_after(player=player.pk, number=scored):
        result = frame.result or {}
        points += 0 if kind_of(frame.question_id).has_own_leaderboard else result["points"]
        good_frames[timezone.localdate(frame.answered_at)] += result["good"]

    today = timezone.localdate()
    runs = _runs([day for day, count in good_frames.items() if count >= DAILY_GOAL])
    best_streak = max(runs.values(), default=0)
    return Progress(
        points=points,
        later_points=sum(day.later_points for day in days),
        unsettled_cells=sum(day.unsettled for day in days),
        confirmed=sum(day.confirmed for day in days),
        today=good_frames[today],
        streak=runs.get(today) or runs.get(today - _ONE_DAY, 0),  # Today is not lost until it ends.
        best_streak=best_streak,
        too_fast=player.is_rushing,
        badges=badges_for(days, best_streak, bool(_passed_exam(player=player.pk))),
    )


_days = Select(Day, "WHERE player_id = :player")
_frames_after = Select(
    Frame,
    f"WHERE player_id = :player AND number > :number AND set_aside <= {SetAside.LAPSE}",
    "question",
    "answered_at",
    "result",
)
_passed_exam = Statement("""
    SELECT 1 FROM game_exam JOIN game_skill ON game_skill.id = skill_id
    WHERE player_id = :player AND passed AND finished_at IS NOT NULL LIMIT 1""")


def _runs(days: Collection[date]) -> dict[date, int]:
    """For each day, how many in a row end on it."""
    runs: dict[date, int] = {}
    for day in sorted(days):
        runs[day] = runs.get(day - _ONE_DAY, 0) + 1
    return runs
