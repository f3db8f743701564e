from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from gameserver.accounts.access import SignedIn, open_to, user_of
from gameserver.game.courses import actions, queries
from gameserver.game.courses.forms import AssignmentForm
from gameserver.game.courses.gradebook import table_of
from gameserver.game.models import Assignment, Task, Team
from gameserver.game.players import player_of
from gameserver.game.practice import exams
from gameserver.game.teams.actions import can_lead, require_leader
from gameserver.game.teams.queries import teams_open_to
from gameserver.refusal import Refused
from gameserver.rest.spreadsheet import csv_response


def _led_team(request: HttpRequest, pk: int) -> Team:
    team = get_object_or_404(teams_open_to(user_of(request)), pk=pk)
    require_leader(user_of(request), team)
    return team


def _assignment(request: HttpRequest, pk: int) -> Assignment:
    return get_object_or_404(queries.open_to(user_of(request)), pk=pk)


@open_to(SignedIn)
def new_assignment(request: HttpRequest, pk: int) -> HttpResponse:
    team = _led_team(request, pk)
    form = AssignmentForm(request.POST if request.method == "POST" else None, team)
    if form.is_valid():
        try:
            return redirect(
                "assignment", actions.assign(user_of(request), team, **form.cleaned_data).pk
            )
        except Refused as refusal:
            form.add_error(None, str(refusal))
    return render(request, "game/courses/new.html", {"team": team, "form": form})


@open_to(SignedIn)
@require_safe
def gradebook(request: HttpRequest, pk: int) -> HttpResponse:
    return csv_response("gradebook.csv", *table_of(_led_team(request, pk), user_of(request)))


@open_to(SignedIn)
@require_safe
@never_cache
def assignment_page(request: HttpRequest, pk: int) -> HttpResponse:
    user, assignment = user_of(request), _assignment(request, pk)
    left = queries.seconds_left(assignment)
    context = {"assignment": assignment, "question": assignment.question, "seconds_left": left}
    if not can_lead(user, assignment.team):
        (grade,) = queries.grades_of(assignment, [player_of(user)], user)
        return render(request, "game/courses/student.html", context | {"grade": grade})
    students = queries.students_of(assignment.team)
    grades = queries.grades_of(assignment, students, user)
    results = {
        "grades": [(grade, list(map(exams.exam_state, grade.attempts))) for grade in grades],
        "done": sum(grade.is_done for grade in grades),
        "missed": queries.most_missed(assignment, students),
    }
    return render(request, "game/courses/leader.html", context | results)


@open_to(SignedIn)
@require_POST
def sit(request: HttpRequest, pk: int) -> HttpResponse:
    try:
        return redirect("exam", actions.sit(user_of(request), _assignment(request, pk)).pk)
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect("assignment", pk)


@open_to(SignedIn)
@require_POST
def start_race(request: HttpRequest, pk: int) -> HttpResponse:
    actions.start_race(user_of(request), _assignment(request, pk))
    return redirect("race-board", pk)


@open_to(SignedIn)
@require_safe
@never_cache
def board(request: HttpRequest, pk: int) -> HttpResponse:
    """For a projector, so it shows nicknames only."""
    race = get_object_or_404(queries.open_to(user_of(request)), task=Task.RACE, pk=pk)
    context = {
        "race": race,
        "runners": queries.runners_of(race),
        "seconds_left": queries.seconds_left(race),
        "leads": can_lead(user_of(request), race.team),
    }
    return render(request, "game/courses/board.html", context)


@open_to(SignedIn)
@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    assignment = _assignment(request, pk)
    actions.delete_assignment(user_of(request), assignment)
    return redirect("team", assignment.team_id)
