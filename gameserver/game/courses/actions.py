import random
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from gameserver.accounts.models import User
from gameserver.game import access
from gameserver.game.kinds import teaching_shelves
from gameserver.game.models import Assignment, Exam, Level, Mode, Task, Team
from gameserver.game.players import locked_skill
from gameserver.game.practice import exams, papers
from gameserver.game.teams.actions import require_leader
from gameserver.refusal import Refused

MOST_ASSIGNMENTS = 100
LEVELS: dict[str, Level] = {
    Task.EXAM: Level.BASIC,
    Task.ADVANCED: Level.ADVANCED,
    Task.RACE: Level.RACE,
}
"""Of the tasks that have a paper."""


def assign(
    actor: User,
    team: Team,
    *,
    question: str,
    task: str,
    target: int | None,
    due_at: datetime | None,
) -> Assignment:
    """A race has no date: it begins when the leader starts it."""
    require_leader(actor, team)
    if team.assignments.count() >= MOST_ASSIGNMENTS:
        raise Refused(_("This team has as many assignments as it can. Delete an old one."), "full")
    is_race = task == Task.RACE
    return team.assignments.create(
        question_id=question,
        task=task,
        target=target,
        paper=papers.draw_paper(teaching_shelves(question), LEVELS[task]) if task in LEVELS else [],
        starts_at=None if is_race else timezone.now(),
        due_at=None if is_race else due_at,
    )


def start_race(actor: User, race: Assignment) -> None:
    """Starting it again changes nothing."""
    require_leader(actor, race.team)
    now = timezone.now()
    waiting = Assignment.objects.filter(pk=race.pk, task=Task.RACE, starts_at=None)
    waiting.update(starts_at=now, due_at=now + timedelta(minutes=race.target or 0))


@transaction.atomic
def sit(user: User, assignment: Assignment) -> Exam:
    """Begin the class's paper in an order of their own, or go back to it. A race is sat once."""
    now, is_race = timezone.now(), assignment.task == Task.RACE
    if assignment.task not in LEVELS or not assignment.team.members.filter(pk=user.pk).exists():
        raise Refused(_("There is no paper for you to sit."), "no_paper")
    access.require_open(user, assignment.question_id, Mode.EXAM)
    skill = locked_skill(user, assignment.question_id)
    latest = exams.latest_exam(skill)
    own = assignment.exams.filter(skill=skill).order_by("pk").last()
    if own and (is_race or not exams.is_over(own)):
        return own
    if not (assignment.due_at and now < assignment.due_at):
        raise Refused(_("This is not open now."), "not_open")
    if latest and not exams.is_over(latest):
        if not is_race:
            raise Refused(_("Finish the exam that you have begun first."), "exam_running")
        Exam.objects.filter(pk=latest.pk).update(finished_at=now)  # A race does not wait.
    return Exam.objects.create(
        skill=skill,
        level=LEVELS[assignment.task],
        assignment=assignment,
        cells=random.sample(assignment.paper, len(assignment.paper)),
        started_at=now,
        ends_at=assignment.due_at if is_race else min(now + exams.DURATION, assignment.due_at),
    )


def delete_assignment(actor: User, assignment: Assignment) -> None:
    """Its students keep their own results."""
    require_leader(actor, assignment.team)
    assignment.delete()
