"""From frames' scores to each day's points, and from days to the leaderboards' standings."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import date, timedelta

from django.db import transaction
from django.db.models import Count, Max, QuerySet, Sum
from django.utils import timezone

from gameserver.game.fair_play import care
from gameserver.game.grading import POINTS_PER_CELL
from gameserver.game.models import (
    COUNTS,
    Counts,
    Day,
    FrameScore,
    Period,
    Standing,
    Team,
    TeamStanding,
)
from gameserver.sql.bulk import insert_rows

_BEGINNING = date(2000, 1, 1)


def period_start(period: Period, day: date) -> date:
    """Weeks begin on Monday."""
    if period == Period.ALL:
        return _BEGINNING
    return day - timedelta(days=day.weekday()) if period == Period.WEEK else day


def running_standings(period: Period) -> QuerySet[Standing]:
    return Standing.objects.filter(period=period, start=period_start(period, timezone.localdate()))


def listed_standings(period: Period) -> QuerySet[Standing]:
    """Those that appear on the leaderboards."""
    return running_standings(period).filter(
        player__is_suspended=False, player__user__is_active=True
    )


def later_points(day: Counts) -> int:
    """What a day's slide cells pay: each one read right is worth that day's average control.

    Agreement alone cannot be paid, because banking everything agrees with 99 cells of 100. Skill
    on controls is 0 for any blind play, and care on real cells catches whoever picks controls out.
    """
    doubt = care.doubt_from(care.Record(day.found, day.missed, day.cleared, day.false_alarms))
    return round(
        POINTS_PER_CELL * day.agreed * day.skill * (1 - doubt.carelessness if doubt else 1)
    )


def update_totals(days: Collection[tuple[int, date]]) -> None:
    """Add up these (player, date) afresh, and the periods that they fall in."""
    if not days:
        return
    day_fields = ["player", "date", "last_frame", "points", "later_points", *COUNTS]
    insert_rows(Day, day_fields, _add_up_days(days), replacing=day_fields[:2])
    fields = ["player", "period", "start", "points", "frames"]
    insert_rows(Standing, fields, _add_up_periods(days), replacing=fields[:3])


def teams_with(player_ids: Collection[int]) -> set[int]:
    return set(Team.objects.filter(members__in=player_ids).values_list("pk", flat=True))


@transaction.atomic
def update_teams(team_ids: Collection[int]) -> None:
    """Add up these teams' running periods afresh."""
    if not team_ids:
        return
    # Locked, so that a member who joins during the workers' sum is not overwritten by it.
    teams = Team.objects.filter(pk__in=team_ids).select_for_update(no_key=True).order_by("pk")
    locked = list(teams.values_list("pk", flat=True))
    # Naming them keeps SQLite from going through every player's standing.
    members = Team.objects.filter(pk__in=locked).values("members")
    rows = []
    for period in Period:
        start = period_start(period, timezone.localdate())
        theirs = listed_standings(period).filter(player__in=members, player__teams__in=locked)
        by_team = theirs.values_list("player__teams").annotate(
            Sum("points"), Sum("frames"), Count("pk")
        )
        sums = {team: totals for team, *totals in by_team}
        rows += [(team, period, start, *sums.get(team, (0, 0, 0))) for team in locked]
    fields = ["team", "period", "start", "points", "frames", "members"]
    insert_rows(TeamStanding, fields, rows, replacing=fields[:2])


def _add_up_days(days: Collection[tuple[int, date]]) -> Iterator[tuple[object, ...]]:
    players, dates = map(set, zip(*days, strict=True))
    scores = FrameScore.objects.filter(player__in=players, date__in=dates).values_list(
        "player", "date"
    )
    rows = scores.annotate(Max("number"), *(Sum(name) for name in COUNTS))
    for player, day, last_frame, *sums in rows:
        if (player, day) in days:
            total = Day(**dict(zip(COUNTS, sums, strict=True)))
            later = later_points(total)
            on_controls = POINTS_PER_CELL * (total.infected_net + total.healthy_net)
            yield player, day, last_frame, on_controls + later, later, *sums


def _add_up_periods(days: Collection[tuple[int, date]]) -> Iterator[tuple[object, ...]]:
    theirs = Day.objects.filter(player__in={player for player, _ in days})
    totals: defaultdict[tuple[int, Period, date], tuple[int, int]] = defaultdict(lambda: (0, 0))
    for player, points, frames in theirs.values_list("player").annotate(
        Sum("points"), Sum("frames")
    ):
        totals[player, Period.ALL, _BEGINNING] = points, frames
    recent = theirs.filter(date__gte=period_start(Period.WEEK, min(day for _, day in days)))
    for player, day, points, frames in recent.values_list("player", "date", "points", "frames"):
        for period in (Period.DAY, Period.WEEK):
            key = player, period, period_start(period, day)
            totals[key] = totals[key][0] + points, totals[key][1] + frames
    touched = {
        (player, period, period_start(period, day)) for player, day in days for period in Period
    }
    for player, period, start in sorted(touched):
        yield player, period, start, *totals[player, period, start]
