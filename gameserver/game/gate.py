"""The training gate: a draw of teaching cells, to be read with almost no mistake."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from gameserver.accounts.models import SiteSettings, User
from gameserver.game import access, teaching
from gameserver.game.fair_play import lapses
from gameserver.game.kinds import kind_of
from gameserver.game.models import Frame, GateAttempt, Mode, Outcome, Skill, Slot
from gameserver.game.players import locked_skill
from gameserver.game.teaching import Mistake
from gameserver.questions.models import THIN
from gameserver.refusal import Refused


@dataclass(frozen=True)
class GateState:
    passed: bool
    failed: bool
    seen: int
    review: list[Mistake]
    total: int
    allowed: int

    @property
    def mistakes(self) -> int:
        return len(self.review)

    @property
    def mistakes_left(self) -> int:
        return max(self.allowed - self.mistakes, 0)

    @property
    def accuracy(self) -> float | None:
        return 1 - self.mistakes / self.seen if self.seen else None


def is_open_to(skill: Skill) -> bool:
    """At some questions it is also the way back from a lapse."""
    is_way_back = kind_of(skill.question_id).way_back == Mode.GATE
    return skill.qualified_at is None or (skill.needs_practice and is_way_back)


def gate_state(skill: Skill) -> GateState:
    attempt = _latest_attempt(skill)
    passed = not is_open_to(skill)
    rules = skill.question.gate_cells, skill.question.gate_mistakes
    spent = [Outcome.ABANDONED] if passed else [Outcome.ABANDONED, Outcome.PASSED]
    if attempt is None or attempt.outcome in spent:
        return GateState(passed, False, 0, [], *rules)
    review = [Mistake(*mistake) for mistake in attempt.mistakes]
    failed = attempt.outcome == Outcome.FAILED
    return GateState(passed, failed, attempt.seen, review, len(attempt.cells), attempt.allowed)


@transaction.atomic
def restart_gate(user: User, question: str = THIN) -> GateState:
    access.require_open(user, question, Mode.GATE)
    skill = locked_skill(user, question)
    _require_unqualified(skill)
    skill.attempts.filter(outcome=Outcome.PLAYING).update(outcome=Outcome.ABANDONED)
    _start(skill, SiteSettings.current())
    return gate_state(skill)


def running_attempt(skill: Skill, site: SiteSettings) -> GateAttempt:
    """The attempt to deal from. The first starts by itself; after a failure they choose."""
    _require_unqualified(skill)
    attempt = _latest_attempt(skill)
    if attempt and attempt.outcome == Outcome.FAILED:
        raise Refused(_("This attempt is over. Start again with new cells."), "gate_failed")
    return attempt if attempt and attempt.outcome == Outcome.PLAYING else _start(skill, site)


def next_slots(attempt: GateAttempt, count: int) -> list[Slot]:
    slots = teaching.next_slots(attempt, count)
    if not slots:
        raise Refused(_("Every cell of the gate has been dealt."), "gate_dealt")
    return slots


def record_frame(skill: Skill, frame: Frame) -> None:
    """Count an answered frame toward its attempt, unless that is already over."""
    attempt = skill.attempts.filter(outcome=Outcome.PLAYING).first()
    if attempt is None or attempt.pk != frame.attempt_id:
        return
    attempt.seen += kind_of(frame.question_id).measure(frame)[0]
    attempt.mistakes += teaching.mistakes_in(frame)
    if len(attempt.mistakes) > attempt.allowed:
        attempt.outcome = Outcome.FAILED
    elif attempt.seen == len(attempt.cells):
        attempt.outcome = Outcome.PASSED
        skill.qualified_at = skill.qualified_at or timezone.now()
        skill.save(update_fields=["qualified_at"])
        lapses.let_return(skill)
    attempt.save(update_fields=["seen", "mistakes", "outcome"])


def _latest_attempt(skill: Skill) -> GateAttempt | None:
    return skill.attempts.order_by("pk").last()


def _require_unqualified(skill: Skill) -> None:
    if not is_open_to(skill):
        raise Refused(_("You have already passed the gate."), "gate_passed")


def _start(skill: Skill, site: SiteSettings) -> GateAttempt:
    question = skill.question
    shelves = kind_of(question.pk).shelves.of(site, question.pk)
    counts: Mapping[int, int] = {True: question.gate_infected, False: question.gate_healthy}
    if question.classes:
        counts = teaching.evenly(shelves, question.gate_length)
    cells = teaching.draw(shelves, counts)
    return GateAttempt.objects.create(
        skill=skill, cells=cells, most_mistakes=question.gate_mistakes
    )
