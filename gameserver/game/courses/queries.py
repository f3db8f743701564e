"""How each member stands at an assignment."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from django.db.models import Count, Max, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from gameserver.accounts.models import User
from gameserver.game import access
from gameserver.game.grading import mark
from gameserver.game.models import (
    Assignment,
    Exam,
    Frame,
    Mode,
    Player,
    RatingStep,
    SetAside,
    Task,
    Team,
)
from gameserver.game.practice import exams
from gameserver.game.practice.ratings import SETTLED_DEVIATION
from gameserver.questions.models import Access, Question

_MOST_MISSED = 12


@dataclass
class Grade:
    """`reached` is their best score, their best settled rating, or their frames."""

    player: Player
    real_name: str = ""
    reached: float | None = None
    is_done: bool = False
    attempts: list[Exam] = field(default_factory=list)  # Those that are over, oldest first.


@dataclass(frozen=True)
class Runner:
    """A score shows only once it is final, since a live one would tell them their answers."""

    nickname: str
    seen: int
    score: float | None
    seconds: int
    rank: int | None = None


@dataclass(frozen=True)
class Missed:
    tile: str
    label: int
    missed: int
    readers: int


def open_to(user: User) -> QuerySet[Assignment]:
    """One leaves with its project, if that is deleted or closed to them."""
    known = Assignment.objects.filter(question__in=access.questions_for(user))
    every = known.select_related("team", "question__project")
    return every if user.is_admin else every.filter(team__members=user.pk)


def led_by(user: User) -> QuerySet[Assignment]:
    return open_to(user) if user.is_admin else open_to(user).filter(team__leader=user.pk)


def questions_for(team: Team) -> QuerySet[Question]:
    """Those that all its members can play."""
    questions = access.practised_by(team.leader.user)
    return questions.filter(Q(project__access=Access.SITE) | Q(project__in=team.projects.all()))


def students_of(team: Team) -> list[Player]:
    return list(
        team.members.exclude(pk=team.leader_id)
        .select_related("user")
        .order_by("user__nickname_key")
    )


def real_names(team: Team, viewer: User) -> dict[int, str]:
    """By player. Only the leader is given them."""
    is_leader = viewer.pk == team.leader_id
    return dict(team.real_names.values_list("player", "name")) if is_leader else {}


def grades_of(assignment: Assignment, players: Sequence[Player], viewer: User) -> list[Grade]:
    names = real_names(assignment.team, viewer)
    grades = {player.pk: Grade(player, names.get(player.pk, "")) for player in players}
    if assignment.paper:
        for exam in filter(exams.is_over, _exams(assignment, players)):
            grade = grades[exam.skill.player_id]
            grade.attempts.append(exam)
            grade.reached = max(grade.reached or 0, exam.score)
            grade.is_done |= exam.passed or assignment.task == Task.RACE
    else:
        for player, reached in _reached(assignment, players):
            grades[player].reached = round(reached)
            grades[player].is_done = round(reached) >= (assignment.target or 0)
    return list(grades.values())


def _exams(assignment: Assignment, players: Sequence[Player]) -> QuerySet[Exam]:
    theirs = assignment.exams.filter(skill__player__in=players)
    return theirs.select_related("skill__player__user").order_by("pk")


def _reached(assignment: Assignment, players: Sequence[Player]) -> list[tuple[int, float]]:
    question, period = assignment.question_id, (assignment.starts_at, assignment.due_at)
    if assignment.task == Task.RATING:
        steps = RatingStep.objects.filter(
            skill__player__in=players,
            skill__question=question,
            at__range=period,
            deviation__lte=SETTLED_DEVIATION,
        )
        return list(steps.values_list("skill__player").annotate(Max("value")))
    frames = Frame.objects.filter(
        player__in=players,
        question=question,
        mode__in=[Mode.PLAY, Mode.PRACTICE],
        set_aside=SetAside.NO,
        answered_at__range=period,
    )
    return list(frames.values_list("player").annotate(Count("pk")))


def most_missed(assignment: Assignment, players: Sequence[Player]) -> list[Missed]:
    """On each student's first attempt."""
    firsts = {exam.skill.player_id: exam for exam in reversed(_exams(assignment, players))}
    frames = Frame.objects.filter(
        player__in=firsts, exam__in=firsts.values(), answers__isnull=False
    )
    marks: dict[int, dict[int, bool]] = defaultdict(dict)
    for frame in frames.filter(set_aside=SetAside.NO):
        for slot, answer in zip(frame.slots, frame.answers or (), strict=True):
            marks[slot.cell][frame.player_id] = mark(answer, slot.label) != 1
    places = {cell: (place, label) for place, (cell, label) in enumerate(assignment.paper)}
    misses = Counter({cell: sum(each.values()) for cell, each in marks.items() if cell in places})
    return [
        Missed(
            reverse("paper-tile", args=[assignment.pk, places[cell][0]]),
            places[cell][1],
            count,
            len(marks[cell]),
        )
        for cell, count in (+misses).most_common(_MOST_MISSED)
    ]


def runners_of(race: Assignment) -> list[Runner]:
    """The most accurate first, and among equals the quickest. Those still playing come last."""
    students = students_of(race.team)
    sat = {exam.skill.player_id: exam for exam in _exams(race, students)}
    finished, playing = [], []
    for player in students:
        exam = sat.get(player.pk)
        if exam and race.starts_at and exams.is_over(exam):
            ended = min(exam.finished_at or exam.ends_at, exam.ends_at)
            seconds = round((ended - race.starts_at).total_seconds())
            finished.append(Runner(player.user.nickname, exam.seen, round(exam.score, 6), seconds))
        else:
            playing.append(Runner(player.user.nickname, exam.seen if exam else 0, None, 0))
    order = sorted((-(each.score or 0), each.seconds) for each in finished)
    ranked = [
        replace(each, rank=1 + order.index((-(each.score or 0), each.seconds))) for each in finished
    ]
    playing.sort(key=lambda each: -each.seen)
    return sorted(ranked, key=lambda each: each.rank or 0) + playing


def seconds_left(assignment: Assignment) -> float | None:
    """None until a race starts."""
    due = assignment.due_at
    return max((due - timezone.now()).total_seconds(), 0) if due else None
