from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from gameserver.accounts.access import SignedIn, open_to, user_of
from gameserver.cells.models import Pool
from gameserver.game import access
from gameserver.game.kinds import teaching_shelves
from gameserver.game.lessons import notes
from gameserver.game.models import Exam, Level
from gameserver.game.players import skill_of
from gameserver.game.practice import drills, exams, papers, ratings
from gameserver.game.rewards.chart import rating_chart
from gameserver.questions.models import THIN, Question, State
from gameserver.refusal import Refused

_EXAMS_LISTED = 5


def _question(request: HttpRequest, slug: str) -> Question:
    return get_object_or_404(access.questions_for(user_of(request)), pk=slug)


@open_to(SignedIn)
@require_safe
def practice(request: HttpRequest, slug: str = THIN) -> HttpResponse:
    user, question = user_of(request), _question(request, slug)
    skill, shelves = skill_of(user, slug), teaching_shelves(slug)
    latest = exams.latest_exams(skill, _EXAMS_LISTED)
    sittings = [(exam.pk, exams.exam_state(exam)) for exam in latest]
    history = ratings.history_of(skill)
    context = {
        "question": question,
        "questions": access.practised_by(user),
        "practice": drills.practice_state(skill),
        "history": history,
        "chart": rating_chart(history),
        "minutes": exams.DURATION.seconds // 60,
        "papers": [
            (
                level,
                sum(papers.counts_for(shelves, level).values()),
                papers.pass_mark(question, level),
            )
            for level in (Level.BASIC, Level.ADVANCED)
        ],
        "has_drawn_cells": any(shelves[Pool.HARD, each].is_drawn.any() for each in shelves.labels),
        "finished": [(pk, state) for pk, state in sittings if state.result],
        "running": next((pk for pk, state in sittings if state.result is None), None),
        "may_note": notes.questions_for(user).filter(pk=slug).exists(),
    }
    return render(request, "game/practice.html", context)


@open_to(SignedIn)
@require_safe
def drill(request: HttpRequest, slug: str = THIN) -> HttpResponse:
    question = _question(request, slug)
    is_preview = question.project.state == State.DRAFT
    context = {
        "question": question,
        "practice": drills.practice_state(skill_of(user_of(request), slug)),
        "way_back": reverse("project" if is_preview else "practice", args=[slug]),
    }
    return render(request, "game/drill.html", context)


@open_to(SignedIn)
@require_POST
def start_exam(request: HttpRequest, slug: str = THIN) -> HttpResponse:
    question = _question(request, slug)
    level = Level.ADVANCED if request.POST.get("level") == Level.ADVANCED else Level.BASIC
    try:
        return redirect("exam", exams.start_exam(user_of(request), question.pk, level).pk)
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect("practice", question.pk)


@open_to(SignedIn)
@require_safe
@never_cache
def exam_page(request: HttpRequest, pk: int) -> HttpResponse:
    """The table while the exam runs, and its result from then on."""
    exam = get_object_or_404(Exam, skill__player=user_of(request).pk, pk=pk)
    exams.latest_exam(exam.skill)  # In case the clock has been set back.
    exam.refresh_from_db()
    state, question = exams.exam_state(exam), exam.skill.question
    context = {"question": question, "exam": state, "assignment": exam.assignment}
    if state.result is None:
        return render(request, "game/exam.html", context)
    result = {
        "result": state.result,
        "needed": papers.pass_mark(question, exam.level),
        "shows_mistakes": exams.shows_mistakes(exam),
    }
    return render(request, "game/exam_result.html", context | result)
