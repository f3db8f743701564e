"""A class's results as one table, with a row for each student."""

from collections.abc import Iterator

from django.utils import timezone

from gameserver.accounts.models import User
from gameserver.game.courses import queries
from gameserver.game.models import Assignment, Task, Team


def table_of(team: Team, viewer: User) -> tuple[list[str], list[list[object]]]:
    """The header and the rows. They are the same in any language."""
    students, names = queries.students_of(team), queries.real_names(team, viewer)
    header = ["nickname", "name"]
    rows: list[list[object]] = [[each.user.nickname, names.get(each.pk, "")] for each in students]
    for number, assignment in enumerate(team.assignments.order_by("pk"), start=1):
        due = timezone.localdate(assignment.due_at) if assignment.due_at else ""
        title = f"{number} {assignment.task} {assignment.question_id} {due}".strip()
        for column, values in _columns(assignment, queries.grades_of(assignment, students, viewer)):
            header.append(f"{title}: {column}")
            for row, value in zip(rows, values, strict=True):
                row.append(value)
    return header, rows


def _columns(assignment: Assignment, grades: list[queries.Grade]) -> Iterator[tuple[str, list]]:
    yield "done", [int(grade.is_done) for grade in grades]
    if not assignment.paper:
        yield assignment.task, [grade.reached for grade in grades]
        return
    yield "best %", [_percent(grade.reached) for grade in grades]
    if assignment.task == Task.RACE:
        ranks = {runner.nickname: runner.rank for runner in queries.runners_of(assignment)}
        yield "rank", [ranks.get(grade.player.user.nickname) for grade in grades]
    else:
        yield (
            "first %",
            [_percent(grade.attempts[0].score) if grade.attempts else None for grade in grades],
        )
        yield "attempts", [len(grade.attempts) for grade in grades]


def _percent(share: float | None) -> float | None:
    return None if share is None else round(100 * share, 1)
