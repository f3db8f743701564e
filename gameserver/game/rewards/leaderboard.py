"""Rankings of players and of teams. Equal points share a rank."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import BigIntegerField, Count, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from gameserver.game.models import Period, Player, Standing
from gameserver.game.rewards.totals import period_start

PLACES = 50


@dataclass(frozen=True)
class Place:
    rank: int
    id: int
    name: str
    points: int
    frames: int
    members: int = 1


def top_players(period: Period, limit: int = PLACES) -> list[Place]:
    ranked = _ranked(period).filter(points__gt=0).order_by("-points", "player")
    return _places(
        ranked.values_list("player", "player__user__username", "points", "frames")[:limit]
    )


def top_teams(period: Period, limit: int = PLACES) -> list[Place]:
    """A team has the points of its present members. `members` counts those who have played."""
    by_team = _ranked(period).filter(player__teams__isnull=False)
    sums = by_team.values_list("player__teams", "player__teams__name").annotate(
        total=Sum("points"), played=Sum("frames"), players=Count("player")
    )
    return _places(sums.filter(total__gt=0).order_by("-total", "player__teams")[:limit])


def place_of(player: Player, period: Period) -> Place | None:
    """None if they are not on this leaderboard."""
    own = _ranked(period).filter(player=player, points__gt=0).first()
    if own is None:
        return None
    ahead = _ranked(period).filter(points__gt=own.points).count()
    return Place(ahead + 1, player.pk, player.user.nickname, own.points, own.frames)


def points_of(period: Period) -> Coalesce:
    """For annotating a query of players."""
    points = Subquery(_standings(period).filter(player=OuterRef("pk")).values("points"))
    return Coalesce(points, 0, output_field=BigIntegerField())


def _standings(period: Period) -> QuerySet[Standing]:
    return Standing.objects.filter(period=period, start=period_start(period, timezone.localdate()))


def _ranked(period: Period) -> QuerySet[Standing]:
    return _standings(period).filter(player__is_suspended=False, player__user__is_active=True)


def _places(best_first: Iterable[tuple]) -> list[Place]:
    places: list[Place] = []
    for position, (id_, name, points, *rest) in enumerate(best_first, start=1):
        is_tied = places and places[-1].points == points
        places.append(Place(places[-1].rank if is_tied else position, id_, name, points, *rest))
    return places
