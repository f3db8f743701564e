"""The pages from a newcomer's first visit to the game itself."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from fixtures.drawing import KINDS
from gameserver.accounts.access import Anyone, SignedIn, open_to, user_of
from gameserver.game import field_guide, tutorial
from gameserver.game.players import skill_of
from gameserver.game.queries import unread_by
from gameserver.questions.models import THIN

_DAY = 24 * 60 * 60


@open_to(Anyone)
@require_safe
def home(request: HttpRequest) -> HttpResponse:
    cells = tutorial.deal("healthy healthy healthy healthy ring healthy healthy", first_example=6)
    return render(request, "game/home.html", {"cells": cells})


@open_to(Anyone)
@require_safe
def tutorial_page(request: HttpRequest) -> HttpResponse:
    lessons = tutorial.lessons()
    script = {"lessons": [lesson.cells for lesson in lessons], "frame": tutorial.first_frame()}
    return render(request, "game/tutorial.html", {"lessons": lessons, "script": script})


@open_to(Anyone)
@require_safe
def guide(request: HttpRequest) -> HttpResponse:
    return render(request, "game/guide.html")


@open_to(Anyone)
@require_safe
@cache_control(public=True, max_age=_DAY)
def guide_picture(request: HttpRequest, kind: str, example: int) -> HttpResponse:
    if kind not in KINDS or example >= field_guide.EXAMPLES_PER_KIND:
        raise Http404
    return HttpResponse(field_guide.draw_picture(kind, example).jpeg, content_type="image/jpeg")


@open_to(SignedIn)
@require_safe
def gate(request: HttpRequest) -> HttpResponse:
    skill = skill_of(user_of(request))
    if skill.player.is_suspended:
        return render(request, "game/suspended.html")
    rules = {"total": skill.question.gate_cells, "allowed": skill.question.gate_mistakes}
    return render(request, "game/gate.html", rules)


@open_to(SignedIn)
@require_safe
def play(request: HttpRequest) -> HttpResponse:
    skill = skill_of(user_of(request))
    if skill.player.is_suspended:
        return render(request, "game/suspended.html")
    if skill.qualified_at is None:
        messages.info(request, _("Patients’ slides open once you have passed the training game."))
        return redirect("gate")
    if skill.needs_practice:
        return render(request, "game/sent_back.html")
    has_slide = unread_by(skill).filter(question=THIN).exists()
    return render(request, "game/play.html", {"is_idle": not has_slide})
