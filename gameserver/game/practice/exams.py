"""The timed exam. It says nothing until it is over, and the server keeps its clock."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from gameserver.accounts.models import SiteSettings, User
from gameserver.game import teaching
from gameserver.game.fair_play import lapses
from gameserver.game.grading import marks_of
from gameserver.game.models import Exam, Frame, Part, Player, Slot
from gameserver.game.players import locked_player
from gameserver.game.teaching import Mistake
from gameserver.refusal import Refused

INFECTED, HEALTHY = 24, 72
DURATION = timedelta(minutes=5)
GRACE = timedelta(seconds=5)  # For the last answer to cross a slow network.
# These allow three mistakes of each kind, and are the rates that fusion expects of a newcomer.
PASS_SENSITIVITY, PASS_SPECIFICITY = 0.85, 0.95


@dataclass(frozen=True)
class ExamResult:
    sensitivity: float
    specificity: float
    passed: bool
    seconds: int
    review: list[Mistake]


@dataclass(frozen=True)
class ExamState:
    started_at: datetime
    total: int
    seen: int
    seconds_left: float
    result: ExamResult | None


def exam_state(exam: Exam) -> ExamState:
    if not is_over(exam):
        left = max((exam.ends_at - timezone.now()).total_seconds(), 0)
        return ExamState(exam.started_at, len(exam.cells), exam.seen, left, result=None)
    taken = min(exam.finished_at or exam.ends_at, exam.ends_at) - exam.started_at
    review = [Mistake(*mistake) for mistake in exam.mistakes]
    seconds = round(taken.total_seconds())
    result = ExamResult(exam.sensitivity, exam.specificity, exam.passed, seconds, review)
    return ExamState(exam.started_at, len(exam.cells), exam.seen, 0, result)


def is_over(exam: Exam) -> bool:
    return exam.finished_at is not None or exam.ends_at + GRACE <= timezone.now()


@transaction.atomic
def start_exam(user: User) -> Exam:
    """Or return the one that is running: a bad start cannot be swapped for a new draw."""
    player = locked_player(user)
    latest = player.exams.order_by("pk").last()
    if latest and not is_over(latest):
        return latest
    cells = teaching.draw(SiteSettings.current(), infected=INFECTED, healthy=HEALTHY)
    now = timezone.now()
    return Exam.objects.create(player=player, cells=cells, started_at=now, ends_at=now + DURATION)


def running_exam(player: Player) -> Exam:
    exam = player.exams.order_by("pk").last()
    if exam is None or is_over(exam):
        raise Refused(_("No exam is running."), "no_exam")
    return exam


def next_slots(exam: Exam, count: int) -> list[Slot]:
    slots = teaching.next_slots(exam, count)
    if not slots:
        raise Refused(_("Every cell of the exam has been dealt."), "exam_dealt")
    return slots


def record_frame(player: Player, frame: Frame) -> None:
    """Count an answered frame toward its exam, unless time is up."""
    exam = frame.exam
    if exam is None or is_over(exam):
        return
    graded = marks_of(frame, Part.TEACHING)
    exam.seen += len(graded)
    exam.mistakes += teaching.mistakes_in(frame)
    exam.sensitivity = _with_more(exam.sensitivity, graded.count((True, 1)), INFECTED)
    exam.specificity = _with_more(exam.specificity, graded.count((False, 1)), HEALTHY)
    if exam.seen == len(exam.cells):
        exam.finished_at = timezone.now()
        exam.passed = exam.sensitivity >= PASS_SENSITIVITY and exam.specificity >= PASS_SPECIFICITY
    exam.save()
    if exam.passed:
        lapses.let_return(player)


def _with_more(share: float, right: int, total: int) -> float:
    return (round(share * total) + right) / total
