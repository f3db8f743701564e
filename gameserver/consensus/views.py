"""A player's pages for a question with classes. They share the templates of the thin-film game."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from gameserver.accounts.access import SignedIn, open_to, user_of
from gameserver.accounts.models import SiteSettings
from gameserver.cells.models import Pool
from gameserver.cells.queries import tiles_of
from gameserver.cells.shelves import Shelves
from gameserver.consensus.queries import progress_of
from gameserver.game import access, gate
from gameserver.game.players import skill_of
from gameserver.game.rewards.leaderboard import PLACES, own_points, players_at
from gameserver.questions.models import THICK, Question, State
from gameserver.rest.http import image_response


def question_or_404(request: HttpRequest, slug: str) -> Question:
    return get_object_or_404(access.questions_for(user_of(request)).exclude(classes=[]), pk=slug)


@open_to(SignedIn)
@require_safe
def lobby(request: HttpRequest, slug: str) -> HttpResponse:
    user, question = user_of(request), question_or_404(request, slug)
    skill, places = skill_of(user, slug), players_at(slug)
    slides_at = access.slides_waiting_for(user)
    shelves = Shelves.of(SiteSettings.current(), slug)
    context = {
        "question": question,
        "project": question.project,
        "is_open": question.project.state == State.OPEN,
        "has_examples": any(shelves.shares(Pool.TEACHING).values()),
        "is_drawn": shelves.has_drawn_controls,
        "may_manage": access.projects_of(user).filter(pk=question.project_id).exists(),
        "needs_gate": gate.is_open_to(skill),
        "was_sent_back": skill.needs_practice,
        "slides_page": slides_at and reverse("hunt" if slides_at == THICK else "play"),
        "has_read_all": request.GET.get("stopped") == "nothing_to_read",
        "progress": progress_of(slug),
        "places": places[:PLACES] + [place for place in places[PLACES:] if place.id == user.pk],
        "own": [user.pk],
    }
    return render(request, "game/question.html", context)


@open_to(SignedIn)
@require_safe
def gate_page(request: HttpRequest, slug: str) -> HttpResponse:
    question = question_or_404(request, slug)
    skill = skill_of(user_of(request), slug)
    if skill.player.is_suspended:
        return render(request, "game/suspended.html")
    if question.project.state != State.OPEN:
        return redirect("question", slug)
    state = gate.gate_state(skill)
    rules = {"question": question, "total": state.total, "allowed": state.allowed}
    return render(request, "game/gate.html", rules)


@open_to(SignedIn)
@require_safe
def play(request: HttpRequest, slug: str) -> HttpResponse:
    question = question_or_404(request, slug)
    skill = skill_of(user_of(request), slug)
    if skill.player.is_suspended:
        return render(request, "game/suspended.html")
    if gate.is_open_to(skill):
        return redirect("question-gate", slug)
    context = {"question": question, "progress": progress_of(slug), "points": own_points(skill)}
    return render(request, "game/play.html", context)


@open_to(SignedIn)
@require_safe
def example(request: HttpRequest, slug: str, label: int, number: int) -> HttpResponse:
    """One of a class's first teaching pictures."""
    shelves = Shelves.of(SiteSettings.current(), question_or_404(request, slug).pk)
    cells = shelves[Pool.TEACHING, label].ids.tolist() if label in shelves.labels else []
    for tile in tiles_of(cells[number : number + 1]).values():
        return image_response(tile)
    raise Http404
