"""The training gate: 261 teaching cells, to be read with more than 99% accuracy."""

from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from gameserver.accounts.models import SiteSettings, User
from gameserver.cells.library import GATE_HEALTHY, GATE_INFECTED
from gameserver.game import teaching
from gameserver.game.models import Frame, GateAttempt, Outcome, Player, Slot
from gameserver.game.players import locked_player
from gameserver.game.teaching import Mistake
from gameserver.refusal import Refused

GATE_CELLS = GATE_HEALTHY + GATE_INFECTED
MAX_MISTAKES = 2  # 259 of 261 is 99.2%; 258 is 98.9%.


@dataclass(frozen=True)
class GateState:
    passed: bool
    failed: bool
    seen: int
    review: list[Mistake]
    total: int = GATE_CELLS

    @property
    def mistakes(self) -> int:
        return len(self.review)

    @property
    def mistakes_left(self) -> int:
        return max(MAX_MISTAKES - self.mistakes, 0)

    @property
    def accuracy(self) -> float | None:
        return 1 - self.mistakes / self.seen if self.seen else None


def gate_state(player: Player) -> GateState:
    attempt = _latest_attempt(player)
    passed = player.qualified_at is not None
    if attempt is None or attempt.outcome == Outcome.ABANDONED:
        return GateState(passed, failed=False, seen=0, review=[])
    review = [Mistake(*mistake) for mistake in attempt.mistakes]
    return GateState(passed, attempt.outcome == Outcome.FAILED, attempt.seen, review)


@transaction.atomic
def restart_gate(user: User) -> GateState:
    player = locked_player(user)
    _require_unqualified(player)
    player.attempts.filter(outcome=Outcome.PLAYING).update(outcome=Outcome.ABANDONED)
    _start(player, SiteSettings.current())
    return gate_state(player)


def running_attempt(player: Player, site: SiteSettings) -> GateAttempt:
    """The attempt to deal from. The first starts by itself; after a failure they choose."""
    _require_unqualified(player)
    attempt = _latest_attempt(player)
    if attempt and attempt.outcome == Outcome.FAILED:
        raise Refused(_("This attempt is over. Start again with new cells."), "gate_failed")
    return attempt if attempt and attempt.outcome == Outcome.PLAYING else _start(player, site)


def next_slots(attempt: GateAttempt, count: int) -> list[Slot]:
    slots = teaching.next_slots(attempt, count)
    if not slots:
        raise Refused(_("Every cell of the gate has been dealt."), "gate_dealt")
    return slots


def record_frame(player: Player, frame: Frame) -> None:
    """Count an answered frame toward its attempt, unless that is already over."""
    attempt = player.attempts.filter(outcome=Outcome.PLAYING).first()
    if attempt is None or attempt.pk != frame.attempt_id:
        return
    attempt.seen += len(frame.layout)
    attempt.mistakes += teaching.mistakes_in(frame)
    if len(attempt.mistakes) > MAX_MISTAKES:
        attempt.outcome = Outcome.FAILED
    elif attempt.seen == len(attempt.cells):
        attempt.outcome = Outcome.PASSED
        player.qualified_at = timezone.now()
        player.save(update_fields=["qualified_at"])
    attempt.save(update_fields=["seen", "mistakes", "outcome"])


def _latest_attempt(player: Player) -> GateAttempt | None:
    return player.attempts.order_by("pk").last()


def _require_unqualified(player: Player) -> None:
    if player.qualified_at:
        raise Refused(_("You have already passed the gate."), "gate_passed")


def _start(player: Player, site: SiteSettings) -> GateAttempt:
    cells = teaching.draw(site, infected=GATE_INFECTED, healthy=GATE_HEALTHY)
    return GateAttempt.objects.create(player=player, cells=cells)
