"""The page on which a reviewer stages the confirmed parasites. The stages go to the API."""

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from gameserver.machine.staging import can_propose
from gameserver.questions.models import STAGE, Question
from gameserver.reports.summaries.worklist import entry_of
from gameserver.reports.views.base import clinic_page, reading_for
from gameserver.slides.models import SlideCell
from gameserver.stages.models import Stage
from gameserver.stages.queries import confirmed_on, has_drawn_controls, stagings_of

_PER_PAGE = 48


@clinic_page
def stages(request: HttpRequest, id: int) -> HttpResponse:
    entry = entry_of(reading_for(request, id))
    cells = confirmed_on(entry.slide)
    page = Paginator(cells, _PER_PAGE).get_page(request.GET.get("page") or _first_open_page(cells))
    context = {
        "slide": entry.slide,
        "entry": entry,
        "finding": entry.result.photographed,
        "page": page,
        "parasites": stagings_of(list(page)),
        "choices": list(zip(Stage, Question.objects.get(pk=STAGE).choices, strict=True)),
        "can_propose": can_propose(entry.slide.clinic),
        "has_drawn_controls": has_drawn_controls(),
    }
    return render(request, "clinic/stages.html", context)


def _first_open_page(cells: QuerySet[SlideCell]) -> int:
    stages = list(cells.values_list("cell__parasite__twin__reference", flat=True))
    return 1 + (stages.index(None) // _PER_PAGE if None in stages else 0)
