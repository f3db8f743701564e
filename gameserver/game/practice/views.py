from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from gameserver.accounts.access import SignedIn, open_to, user_of
from gameserver.game.players import skill_of
from gameserver.game.practice import drills, exams
from gameserver.refusal import Refused

_EXAMS_LISTED = 5
_RULES = {
    "cells": exams.INFECTED + exams.HEALTHY,
    "minutes": exams.DURATION.seconds // 60,
    "sensitivity": exams.PASS_SENSITIVITY,
    "specificity": exams.PASS_SPECIFICITY,
}


@open_to(SignedIn)
@require_safe
def practice(request: HttpRequest) -> HttpResponse:
    skill = skill_of(user_of(request))
    latest = exams.latest_exams(skill, _EXAMS_LISTED)
    sittings = [(exam.pk, exams.exam_state(exam)) for exam in latest]
    context = {
        "practice": drills.practice_state(skill),
        "rules": _RULES,
        "finished": [(pk, state) for pk, state in sittings if state.result],
        "is_sitting": any(state.result is None for _, state in sittings),
    }
    return render(request, "game/practice.html", context)


@open_to(SignedIn)
@require_safe
def drill(request: HttpRequest) -> HttpResponse:
    state = drills.practice_state(skill_of(user_of(request)))
    return render(request, "game/drill.html", {"practice": state})


@open_to(SignedIn)
@require_POST
def start_exam(request: HttpRequest) -> HttpResponse:
    try:
        return redirect("exam", exams.start_exam(user_of(request)).pk)
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect("practice")


@open_to(SignedIn)
@require_safe
@never_cache
def exam_page(request: HttpRequest, pk: int) -> HttpResponse:
    """The table while the exam runs, and its result from then on."""
    skill = skill_of(user_of(request))
    exams.latest_exam(skill)  # In case the clock has been set back.
    state = exams.exam_state(get_object_or_404(skill.exams, pk=pk))
    if state.result is None:
        return render(request, "game/exam.html", {"exam": state})
    minutes, seconds = divmod(state.result.seconds, 60)
    context = {
        "exam": state,
        "result": state.result,
        "time": f"{minutes}:{seconds:02}",
        "rules": _RULES,
    }
    return render(request, "game/exam_result.html", context)
