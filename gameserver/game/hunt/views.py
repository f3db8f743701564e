from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from gameserver.accounts.access import Anyone, open_to, user_of
from gameserver.game import gate
from gameserver.game.hunt import drawn, taps
from gameserver.game.players import skill_of
from gameserver.questions.models import THICK

_HOUR = 60 * 60


@open_to(Anyone)
@require_safe
def hunt(request: HttpRequest) -> HttpResponse:
    """One page leads from the tutorial through the gate to patients' patches."""
    skill = skill_of(user_of(request), THICK) if request.user.is_authenticated else None
    standing = "stranger"
    if skill and skill.player.is_suspended:
        standing = "suspended"
    elif skill and gate.is_open_to(skill):
        standing = "sent_back" if skill.needs_practice else "newcomer"
    elif skill:
        standing = "qualified"
    script = {
        "question": THICK,
        "standing": standing,
        "drawn": drawn.COUNT,
        "reach": taps.REACH,
        "mostTaps": taps.MOST_TAPS,
        "mistakesAllowed": skill and skill.question.gate_mistakes,
    }
    may_play = standing not in ("stranger", "suspended")
    context = {"standing": standing, "may_play": may_play, "script": script}
    return render(request, "game/hunt.html", context)


@open_to(Anyone)
@require_safe
@cache_control(public=True, max_age=_HOUR)
def drawn_patch(request: HttpRequest, number: int) -> HttpResponse:
    if number >= drawn.COUNT:
        raise Http404
    return JsonResponse(drawn.drawn_patch(number))
