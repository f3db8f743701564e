"""Players, as an admin compares them."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import models
from django.db.models import Case, F, FloatField, Q, QuerySet, Sum, When
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from fusion.identifiers import search_key_of
from gameserver.accounts.models import Role, User
from gameserver.console.shares import Confusion
from gameserver.game.models import Period, Player, Sanction
from gameserver.game.rewards.leaderboard import points_of

_RECENTLY = timedelta(days=7)
_OUTCOMES = ("found", "missed", "cleared", "false_alarms")


class Order(models.TextChoices):
    AGREEMENT = "agreement", _("Agreement")
    POINTS = "points", _("Points")
    SENSITIVITY = "sensitivity", _("Sensitivity")
    SPECIFICITY = "specificity", _("Specificity")
    LATEST = "latest", _("Last played")


class Group(models.TextChoices):
    ALL = "all", _("Everyone")
    EXPERTS = "experts", _("Experts")
    FLAGGED = "flagged", _("Not counted")


class State(models.TextChoices):
    COUNTED = "counted", _("Counted")
    AT_THE_GATE = "at_the_gate", _("Not past the gate")
    NO_WEIGHT = "no_weight", _("No weight")
    RUSHING = "rushing", _("Too fast")
    SENT_BACK = "sent_back", _("Sent back to practice")
    SUSPENDED = "suspended", _("Suspended")


_SORTED_BY = {
    Order.AGREEMENT: "agreement",
    Order.POINTS: "points",
    Order.SENSITIVITY: "player__sensitivity",
    Order.SPECIFICITY: "player__specificity",
    Order.LATEST: "player__last_dealt_at",
}
_GROUPS = {
    Group.ALL: Q(),
    Group.EXPERTS: Q(is_expert=True),
    Group.FLAGGED: Q(player__is_informative=False)
    | Q(player__is_rushing=True)
    | Q(player__needs_practice=True)
    | Q(player__is_suspended=True),
}


@dataclass(frozen=True)
class Record:
    """One account's play. Someone who has never played has a blank, unsaved `player`."""

    user: User
    player: Player
    points: int
    consensus: Confusion  # Their votes on real slides, against the labels that these settled on.
    agreement: float | None

    @classmethod
    def of(cls, row: Any) -> "Record":
        """From a row of `with_records`."""
        player = getattr(row, "player", None) or Player()
        consensus = Confusion(*(getattr(row, outcome) for outcome in _OUTCOMES))
        return cls(row, player, row.points, consensus, row.agreement)

    @property
    def state(self) -> State:
        player = self.player
        reasons = {
            State.SUSPENDED: player.is_suspended,
            State.SENT_BACK: player.needs_practice,
            State.RUSHING: player.is_rushing,
            State.NO_WEIGHT: not player.is_informative,
            State.AT_THE_GATE: player.qualified_at is None,
        }
        return next((state for state, holds in reasons.items() if holds), State.COUNTED)

    @property
    def is_flagged(self) -> bool:
        return self.state not in (State.COUNTED, State.AT_THE_GATE)


def accounts() -> QuerySet[User]:
    """All but the stand-ins who read the sample slide. A deleted account's votes still count."""
    return User.objects.exclude(is_simulated=True, is_active=False)


def with_records(users: QuerySet[User]) -> QuerySet[User]:
    """Agreement is the mean of the shares of infected and of healthy cells that they agreed on.

    A plain share would put whoever banks everything near the top. Each share starts from one
    agreement in two, so that a handful of lucky votes does not either.
    """
    totals = {outcome: Coalesce(Sum(f"player__days__{outcome}"), 0) for outcome in _OUTCOMES}
    on_infected = (F("found") + 1.0) / (F("found") + F("missed") + 2.0)
    on_healthy = (F("cleared") + 1.0) / (F("cleared") + F("false_alarms") + 2.0)
    agreement = Case(
        When(Q(**dict.fromkeys(_OUTCOMES, 0)), then=None),
        default=(on_infected + on_healthy) / 2.0,
        output_field=FloatField(),
    )
    counted = users.select_related("player").annotate(**totals, points=points_of(Period.ALL))
    return counted.annotate(agreement=agreement)


def find_players(
    *, q: str = "", group: str = Group.ALL, order: str = Order.AGREEMENT
) -> QuerySet[User]:
    """Rows for `Record.of`, best first. Staff are listed once they have played."""
    playing = accounts().filter(Q(role=Role.PLAYER) | Q(player__isnull=False) | Q(is_expert=True))
    found = playing.filter(_GROUPS[Group(group)], nickname_search_key__contains=search_key_of(q))
    return with_records(found).order_by(F(_SORTED_BY[Order(order)]).desc(nulls_last=True), "pk")


def recent_players() -> QuerySet[Player]:
    """Those who have read controls and played in the last week."""
    lately = Player.objects.filter(last_dealt_at__gt=timezone.now() - _RECENTLY)
    return lately.filter(user__in=accounts(), controls_read__gt=0)


def sanctions_of(user: User) -> QuerySet[Sanction]:
    return Sanction.objects.filter(player=user.pk).select_related("actor").order_by("-pk")
