"""Players, as an admin compares them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import models
from django.db.models import Case, F, FilteredRelation, FloatField, Q, QuerySet, Sum, When
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from fusion.identifiers import search_key_of
from gameserver.accounts.models import Role, User
from gameserver.game.models import Period, Player, Sanction, Skill
from gameserver.game.records import ControlRecord, control_records
from gameserver.game.rewards.leaderboard import points_of
from gameserver.questions.models import THIN
from gameserver.shares import Confusion

_RECENTLY = timedelta(days=7)
_OUTCOMES = ("found", "missed", "cleared", "false_alarms")


class Order(models.TextChoices):
    AGREEMENT = "agreement", _("Agreement")
    POINTS = "points", _("Points")
    SENSITIVITY = "sensitivity", _("Sensitivity")
    SPECIFICITY = "specificity", _("Specificity")
    LATEST = "latest", _("Last played")


class Group(models.TextChoices):
    ALL = "all", _("Ranked players")
    EXPERTS = "experts", _("Experts")
    FLAGGED = "flagged", _("Not counted or not ranked")


class State(models.TextChoices):
    COUNTED = "counted", _("Counted")
    AT_THE_GATE = "at_the_gate", _("Not past the gate")
    NO_WEIGHT = "no_weight", _("No weight")
    RUSHING = "rushing", _("Too fast")
    SENT_BACK = "sent_back", _("Sent back to practice")
    SUSPENDED = "suspended", _("Suspended")
    CLOSED = "closed", _("Account closed")


_SORTED_BY = {
    Order.AGREEMENT: "standing",
    Order.POINTS: "points",
    Order.SENSITIVITY: "skill__sensitivity",
    Order.SPECIFICITY: "skill__specificity",
    Order.LATEST: "skill__last_dealt_at",
}
UNRANKED = Q(player__is_suspended=True) | Q(is_active=False)
_GROUPS = {
    Group.ALL: Q(),
    Group.EXPERTS: Q(is_expert=True),
    Group.FLAGGED: Q(skill__is_informative=False)
    | Q(player__is_rushing=True)
    | Q(skill__needs_practice=True)
    | UNRANKED,
}


@dataclass(frozen=True)
class Record:
    """One account's play. Someone who has never played has blank, unsaved rows."""

    user: User
    player: Player
    skill: Skill
    points: int
    consensus: Confusion  # Their votes on real slides, against the labels that these settled on.
    controls: ControlRecord

    @classmethod
    def of(cls, rows: Iterable[Any]) -> list["Record"]:
        """From rows of `with_records`."""
        rows = list(rows)
        ids = [row.pk for row in rows]
        thin = Skill.objects.filter(player__in=ids, question=THIN)
        skills, controls = {skill.player_id: skill for skill in thin}, control_records(ids)
        return [
            cls(
                row,
                getattr(row, "player", None) or Player(),
                skills.get(row.pk) or Skill(),
                row.points,
                Confusion(*(getattr(row, outcome) for outcome in _OUTCOMES)),
                controls[row.pk],
            )
            for row in rows
        ]

    @property
    def agreement(self) -> float | None:
        """The mean of their agreement on infected and on healthy cells, of the kinds they met.

        A plain share would put whoever banks everything near the top.
        """
        shares = (self.consensus.sensitivity.value, self.consensus.specificity.value)
        met = [share for share in shares if share is not None]
        return sum(met) / len(met) if met else None

    @property
    def is_ranked(self) -> bool:
        return self.state not in (State.SUSPENDED, State.CLOSED)

    @property
    def state(self) -> State:
        player, skill = self.player, self.skill
        reasons = {
            State.CLOSED: not self.user.is_active,
            State.SUSPENDED: player.is_suspended,
            State.SENT_BACK: skill.needs_practice,
            State.RUSHING: player.is_rushing,
            State.NO_WEIGHT: not skill.is_informative,
            State.AT_THE_GATE: skill.qualified_at is None,
        }
        return next((state for state, holds in reasons.items() if holds), State.COUNTED)

    @property
    def is_flagged(self) -> bool:
        return self.state not in (State.COUNTED, State.AT_THE_GATE)


def accounts() -> QuerySet[User]:
    """All but the stand-ins who read the sample slide. A deleted account's votes still count."""
    return User.objects.exclude(is_simulated=True, is_active=False)


def with_records(users: QuerySet[User]) -> QuerySet[User]:
    """Adds `standing`: their agreement, with one right and one wrong vote added to each share.

    It only orders the ranking, so that a handful of lucky votes does not top it.
    """
    totals = {outcome: Coalesce(Sum(f"player__days__{outcome}"), 0) for outcome in _OUTCOMES}
    on_infected = (F("found") + 1.0) / (F("found") + F("missed") + 2.0)
    on_healthy = (F("cleared") + 1.0) / (F("cleared") + F("false_alarms") + 2.0)
    standing = Case(
        When(Q(**dict.fromkeys(_OUTCOMES, 0)), then=None),
        default=(on_infected + on_healthy) / 2.0,
        output_field=FloatField(),
    )
    counted = users.select_related("player").annotate(**totals, points=points_of(Period.ALL))
    return counted.annotate(standing=standing)


def find_players(
    *, q: str = "", group: str = Group.ALL, order: str = Order.AGREEMENT
) -> QuerySet[User]:
    """Rows for `Record.of`, best first and the unranked last. Staff are listed once they play."""
    thin = FilteredRelation("player__skills", condition=Q(player__skills__question=THIN))
    playing = (
        accounts()
        .annotate(skill=thin)
        .filter(Q(role=Role.PLAYER) | Q(player__isnull=False) | Q(is_expert=True))
    )
    found = playing.filter(_GROUPS[Group(group)], nickname_search_key__contains=search_key_of(q))
    if group == Group.ALL and not q:
        found = found.filter(is_active=True)
    last = Case(When(UNRANKED, then=1), default=0)
    best = F(_SORTED_BY[Order(order)]).desc(nulls_last=True)
    return with_records(found).order_by(last, best, "pk")


def ranking(*, q: str = "", group: str = Group.ALL, order: str = Order.AGREEMENT) -> QuerySet[User]:
    """As `find_players`, but lists unranked players only in a search or among the flagged."""
    found = find_players(q=q, group=group, order=order)
    return found if q or group == Group.FLAGGED else found.exclude(UNRANKED)


def recent_skills() -> QuerySet[Skill]:
    """Of those who have read controls and played in the last week."""
    lately = Skill.objects.filter(question=THIN, last_dealt_at__gt=timezone.now() - _RECENTLY)
    return lately.filter(player__user__in=accounts(), controls_read__gt=0)


def sanctions_of(user: User) -> QuerySet[Sanction]:
    return Sanction.objects.filter(player=user.pk).select_related("actor").order_by("-pk")
