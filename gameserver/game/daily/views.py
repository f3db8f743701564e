from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from gameserver.accounts.access import Anyone, open_to
from gameserver.game.access import practised_by
from gameserver.game.daily import puzzles
from gameserver.game.daily.api import described
from gameserver.questions.models import MALARIA, THIN
from gameserver.refusal import Refused


@open_to(Anyone)
@require_safe
@never_cache
def daily(request: HttpRequest, slug: str = THIN) -> HttpResponse:
    """The table until the attempt is made, and its result from then on."""
    questions = practised_by(request.user)
    question = get_object_or_404(questions, pk=slug)
    try:
        puzzle = puzzles.todays_puzzle(slug)
    except Refused as refusal:
        return render(request, "game/daily_result.html", {"refusal": refusal})
    context = {"question": question, "puzzle": puzzle}
    if not (outcome := puzzles.outcome_of(request, puzzle)):
        return render(request, "game/daily.html", context | {"script": described(request, puzzle)})
    score = f"{outcome.right}/{len(outcome.labels)}"
    link = request.build_absolute_uri(request.path)
    result = {
        "outcome": outcome,
        "score": score,
        "shared": f"Ringhunt {puzzle.date} {score} {outcome.squares} {link}",
        "cells": [
            {
                "tile": puzzles.tile_address(puzzle, place),
                "label": label,
                "is_right": place not in outcome.mistakes,
            }
            for place, label in sorted(
                enumerate(outcome.labels), key=lambda each: each[0] not in outcome.mistakes
            )
        ],
        "others": questions.exclude(pk=slug).filter(project=MALARIA),
    }
    return render(request, "game/daily_result.html", context | result)
