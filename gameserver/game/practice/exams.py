"""The timed exam. It says nothing until it is over, and the server keeps its clock.

Its result is added up from its frames' answers. Those of a frame that is not yet banked are the
marks made so far, so they count if time runs out while the student is away.
"""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from gameserver.accounts.models import User
from gameserver.game import access, teaching
from gameserver.game.fair_play import lapses
from gameserver.game.grading import marks_of
from gameserver.game.kinds import kind_of, teaching_shelves
from gameserver.game.models import (
    Exam,
    Frame,
    Level,
    Measure,
    Mode,
    Part,
    SetAside,
    Skill,
    Slot,
    Stage,
)
from gameserver.game.players import locked_skill
from gameserver.game.practice import papers
from gameserver.game.teaching import Mistake
from gameserver.questions.models import THIN, class_count
from gameserver.refusal import Refused

DURATION = timedelta(minutes=5)
GRACE = timedelta(seconds=5)  # For the last answer to cross a slow network.


@dataclass(frozen=True)
class ExamResult:
    sensitivity: float | None
    specificity: float | None
    score: float
    passed: bool
    seconds: int
    unread: int
    late: int
    review: list[Mistake]


@dataclass(frozen=True)
class ExamState:
    level: str
    started_at: datetime
    total: int
    seen: int
    seconds_left: float
    result: ExamResult | None


def exam_state(exam: Exam) -> ExamState:
    total = len(exam.cells)
    if not is_over(exam):
        left = max((exam.ends_at - timezone.now()).total_seconds(), 0)
        marked = Frame.objects.filter(
            player=exam.skill.player_id, stage=Stage.OPEN, exam=exam, answers__isnull=False
        )
        banked = exam.seen - sum(len(frame.layout) for frame in marked)
        return ExamState(exam.level, exam.started_at, total, banked, left, result=None)
    is_shown = shows_mistakes(exam)
    taken = min(exam.finished_at or exam.ends_at, exam.ends_at) - exam.started_at
    has_classes = class_count(exam.skill.question_id)
    result = ExamResult(
        None if has_classes else exam.sensitivity,
        None if has_classes else exam.specificity,
        exam.score,
        exam.passed,
        seconds=round(taken.total_seconds()),
        unread=total - exam.seen,
        late=exam.late,
        review=[Mistake(*mistake) for mistake in exam.mistakes if is_shown],
    )
    return ExamState(exam.level, exam.started_at, total, exam.seen, 0, result)


def is_over(exam: Exam) -> bool:
    return exam.finished_at is not None or exam.ends_at + GRACE <= timezone.now()


def shows_mistakes(exam: Exam) -> bool:
    """A class shares one paper, so its answers stay secret until it is due."""
    due = exam.assignment and exam.assignment.due_at
    return is_over(exam) and (not due or due + GRACE <= timezone.now())


@transaction.atomic
def start_exam(user: User, question: str = THIN, level: str = Level.BASIC) -> Exam:
    """Or return the one that is running: a bad start cannot be swapped for a new draw."""
    access.require_open(user, question, Mode.EXAM)
    skill = locked_skill(user, question)
    latest = latest_exam(skill)
    if latest and not is_over(latest):
        return latest
    cells, now = papers.draw_paper(teaching_shelves(question), level), timezone.now()
    return Exam.objects.create(
        skill=skill, level=level, cells=cells, started_at=now, ends_at=now + DURATION
    )


def latest_exam(skill: Skill) -> Exam | None:
    """If the server's clock has been set back, the exam moves with it and keeps its time left."""
    exam = skill.exams.order_by("pk").last()
    if exam is None or exam.finished_at:
        return exam
    unmoved = Exam.objects.filter(pk=exam.pk, ends_at=exam.ends_at)
    now = timezone.now()
    if (step := (exam.heard_at or exam.started_at) - now) > GRACE:
        exam.started_at, exam.ends_at = exam.started_at - step, exam.ends_at - step
    exam.heard_at = now
    unmoved.update(started_at=exam.started_at, ends_at=exam.ends_at, heard_at=now)
    return exam


def latest_exams(skill: Skill, count: int) -> list[Exam]:
    """Newest first."""
    latest_exam(skill)
    return list(skill.exams.select_related("assignment").order_by("-pk")[:count])


def running_exam(skill: Skill) -> Exam:
    exam = latest_exam(skill)
    if exam is None or is_over(exam):
        raise Refused(_("No exam is running."), "no_exam")
    return exam


def next_slots(exam: Exam, count: int) -> list[Slot]:
    slots = teaching.next_slots(exam, count)
    if not slots:
        raise Refused(_("Every cell of the exam has been dealt."), "exam_dealt")
    return slots


def record_frame(skill: Skill, frame: Frame, kept: list[str] | None, *, in_time: bool) -> None:
    """Count a frame as it is banked. `kept` are the marks that the server had of it.

    After the clock it counts only on the device's word that it was banked in time, and the result
    says so. A device holds two frames at most, and those were dealt in time.
    """
    latest_exam(skill)
    exam = Exam.objects.get(frame=frame)
    if is_over(exam) and frame.answers != kept:
        if in_time:
            exam.late += len(frame.layout)
        elif kept:
            frame.answers = kept
        else:
            frame.set_aside = SetAside.LAPSE
    add_up(exam, frame)
    _let_return_if_passed(skill, exam)


def passed_while_away() -> QuerySet[Exam]:
    """Passed on marks that no device has banked, now that time has run out."""
    return Exam.objects.filter(passed=True, finished_at=None, ends_at__lte=timezone.now() - GRACE)


@transaction.atomic
def finish_for_absent(exam_id: int) -> None:
    """Their last frame stays open, since a device may yet bring later marks."""
    if (
        found := passed_while_away()
        .filter(pk=exam_id)
        .select_related("skill__player__user")
        .first()
    ):
        skill = locked_skill(found.skill.player.user, found.skill.question_id)
        if passed_while_away().filter(pk=exam_id).update(finished_at=F("ends_at")):
            found.refresh_from_db()
            _let_return_if_passed(skill, found)


def _let_return_if_passed(skill: Skill, exam: Exam) -> None:
    sent_back_since = skill.player.sanctions.filter(kind=Measure.SENT_BACK, at__gt=exam.ends_at)
    # A class's paper can be sat again and again until it is known by heart.
    counts = not exam.assignment_id and kind_of(skill.question_id).way_back == Mode.EXAM
    if counts and exam.passed and exam.finished_at and not sent_back_since.exists():
        lapses.let_return(skill)


def add_up(exam: Exam, changed: Frame) -> None:
    """Work out the result afresh, with one frame that may not be saved yet."""
    others = Frame.objects.filter(player=exam.skill.player_id, exam=exam).exclude(pk=changed.pk)
    frames = sorted([*others, changed], key=lambda frame: frame.pk)
    frames = [frame for frame in frames if frame.answers and not frame.set_aside]
    banked = [frame for frame in frames if frame.answered_at]
    graded = [each for frame in frames for each in marks_of(frame, Part.TEACHING)]
    exam.seen = len(graded)
    # A frame that is not banked can still change, so it keeps its labels to itself.
    exam.mistakes = [mistake for frame in banked for mistake in teaching.mistakes_in(frame)]
    question, asked = exam.skill.question, Counter(label for _cell, label in exam.cells)
    right = Counter(label for label, mark in graded if mark == 1)
    if question.classes:
        exam.score = right.total() / asked.total()
    else:
        exam.sensitivity, exam.specificity = (right[each] / asked[each] for each in (True, False))
        exam.score = (exam.sensitivity + exam.specificity) / 2
    is_whole, needed = exam.seen == len(exam.cells), papers.pass_mark(question, exam.level)
    exam.passed = is_whole and all(
        getattr(exam, name) >= least for name, least in vars(needed).items()
    )
    if is_whole and banked == frames:
        exam.finished_at = timezone.now()
    exam.save()
