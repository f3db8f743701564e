"""From frames' scores to each day's points, and from days to the leaderboards' standings."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import date, timedelta

from django.db.models import Max, Sum

from gameserver.game.fair_play import care
from gameserver.game.grading import POINTS_PER_CELL
from gameserver.game.models import COUNTS, Counts, Day, FrameScore, Period, Standing

_BEGINNING = date(2000, 1, 1)


def period_start(period: Period, day: date) -> date:
    """Weeks begin on Monday."""
    if period == Period.ALL:
        return _BEGINNING
    return day - timedelta(days=day.weekday()) if period == Period.WEEK else day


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
    Day.objects.bulk_create(
        _add_up_days(days),
        update_conflicts=True,
        unique_fields=["player", "date"],
        update_fields=[*COUNTS, "last_frame", "points", "later_points"],
    )
    Standing.objects.bulk_create(
        _add_up_periods(days),
        update_conflicts=True,
        unique_fields=["player", "period", "start"],
        update_fields=["points", "frames"],
    )


def _add_up_days(days: Collection[tuple[int, date]]) -> Iterator[Day]:
    players, dates = map(set, zip(*days, strict=True))
    scores = FrameScore.objects.filter(player__in=players, date__in=dates).values_list(
        "player", "date"
    )
    for player, day, last_frame, *sums in scores.annotate(Max("number"), *map(Sum, COUNTS)):
        if (player, day) in days:
            counts = dict(zip(COUNTS, sums, strict=True))
            total = Day(player_id=player, date=day, last_frame=last_frame, **counts)
            total.later_points = later_points(total)
            on_controls = POINTS_PER_CELL * (total.infected_net + total.healthy_net)
            total.points = on_controls + total.later_points
            yield total


def _add_up_periods(days: Collection[tuple[int, date]]) -> Iterator[Standing]:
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
        points, frames = totals[player, period, start]
        yield Standing(player_id=player, period=period, start=start, points=points, frames=frames)
