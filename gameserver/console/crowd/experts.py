"""Verified experts, and what they have read."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from gameserver.accounts import audit
from gameserver.accounts.models import User
from gameserver.diagnosis.actions import recheck_slides
from gameserver.game import handover
from gameserver.game.models import DECIDED, SetAside, Vote
from gameserver.game.players import locked_player

READ_COLUMNS = ("expert", "read_at", "clinic", "slide", "cell", "answer", "counted")


@dataclass(frozen=True)
class Workload:
    user: User
    reads: int = 0  # Of slides' cells, and standing.
    abstentions: int = 0  # Among those reads.
    controls: int = 0
    set_aside: int = 0  # Reads of slides' cells that were withdrawn, rushed or careless.


@transaction.atomic
def set_expert(actor: User, user: User, is_expert: bool) -> None:
    player = locked_player(user)
    if not User.objects.filter(pk=user.pk, is_expert=not is_expert).update(is_expert=is_expert):
        return
    audit.record(actor, "expert.marked" if is_expert else "expert.unmarked", user)
    if is_expert:
        recheck_slides()  # Unsure cells may have been left for want of an expert.
    else:
        handover.fuse_again(player)  # Cells that their word alone settled need votes again.


def workloads(start: date | None = None, end: date | None = None) -> list[Workload]:
    experts = User.objects.filter(is_expert=True).order_by("username")
    stands, on_slides = Q(frame__set_aside=SetAside.NO), Q(is_control=False)
    votes = _votes_between(start, end).filter(player__user__is_expert=True)
    counted = votes.values("player").annotate(
        reads=Count("pk", on_slides & stands),
        abstentions=Count("pk", on_slides & stands & ~Q(answer__in=DECIDED)),
        controls=Count("pk", ~on_slides & stands),
        set_aside=Count("pk", on_slides & ~stands),
    )
    counts: dict[Any, dict[str, Any]] = {row.pop("player"): row for row in map(dict, counted)}
    return [Workload(user, **counts.get(user.pk, {})) for user in experts]


def reads_of(
    user: User, start: date | None = None, end: date | None = None
) -> Iterator[tuple[object, ...]]:
    """Rows of `READ_COLUMNS`. Controls are left out, since the expert may be shown the file."""
    votes = _votes_between(start, end).filter(player=user.pk, is_control=False)
    rows = votes.order_by("frame", "cell").values_list(
        *("frame__answered_at", "cell__clinic__name", "cell__place__slide"),
        *("cell", "answer", "frame__set_aside"),
    )
    for at, *read, set_aside in rows.iterator():
        read_at = timezone.localtime(at).isoformat(timespec="seconds")
        yield user.nickname, read_at, *read, int(set_aside == SetAside.NO)


def _votes_between(start: date | None, end: date | None) -> QuerySet[Vote]:
    """Both days are included. Nobody is paid for the sample slides."""
    votes = Vote.objects.filter(Q(is_control=True) | Q(cell__is_drawn=False))
    if start:
        votes = votes.filter(frame__answered_at__date__gte=start)
    return votes.filter(frame__answered_at__date__lte=end) if end else votes
