"""Rankings of players and of teams. Equal points share a rank."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import BigIntegerField, OuterRef, Subquery, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from gameserver.game.models import FrameScore, Period, Player, SetAside, Skill, TeamStanding
from gameserver.game.rewards.totals import listed_standings, period_start, running_standings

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
    ranked = listed_standings(period).filter(points__gt=0).order_by("-points", "player")
    return _places(
        ranked.values_list("player", "player__user__username", "points", "frames")[:limit]
    )


def top_teams(period: Period, limit: int = PLACES) -> list[Place]:
    """A team has the points of its present members. `members` counts those who have played."""
    start = period_start(period, timezone.localdate())
    ranked = TeamStanding.objects.filter(period=period, start=start, points__gt=0)
    rows = ranked.order_by("-points", "team").values_list(
        "team", "team__name", "points", "frames", "members"
    )
    return _places(rows[:limit])


def players_at(question: str) -> list[Place]:
    """The whole of a question's own leaderboard."""
    scores = FrameScore.objects.filter(
        question=question,
        own_points__isnull=False,
        player__is_suspended=False,
        player__user__is_active=True,
    )
    totals = scores.values_list("player", "player__user__username").annotate(
        total=Sum("own_points"), played=Sum("frames")
    )
    return _places(totals.filter(total__gt=0).order_by("-total", "player"))


def own_points(skill: Skill) -> int:
    """On its question's own leaderboard, with the frames that are not yet scored."""
    frames = skill.frames.filter(number__isnull=False, set_aside__lte=SetAside.LAPSE)
    return sum(frames.values_list("result__points", flat=True))


def place_of(player: Player, period: Period) -> Place | None:
    """None if they are not on this leaderboard."""
    own = listed_standings(period).filter(player=player, points__gt=0).first()
    if own is None:
        return None
    ahead = listed_standings(period).filter(points__gt=own.points).count()
    return Place(ahead + 1, player.pk, player.user.nickname, own.points, own.frames)


def points_of(period: Period) -> Coalesce:
    """For annotating a query of players."""
    points = Subquery(running_standings(period).filter(player=OuterRef("pk")).values("points"))
    return Coalesce(points, 0, output_field=BigIntegerField())


def _places(best_first: Iterable[tuple]) -> list[Place]:
    places: list[Place] = []
    for position, (id_, name, points, *rest) in enumerate(best_first, start=1):
        is_tied = places and places[-1].points == points
        places.append(Place(places[-1].rank if is_tied else position, id_, name, points, *rest))
    return places
