"""The board of 24 cells to review. The reviews themselves go to the API."""

import re

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from gameserver.diagnosis.models import Diagnosis, Phase, Reading, Status
from gameserver.reports import queries
from gameserver.reports.content.results import Source
from gameserver.reports.review import suspects
from gameserver.reports.summaries.overview import overview_of
from gameserver.reports.views.base import clinic_page, reading_for


@clinic_page
def review(request: HttpRequest, id: int) -> HttpResponse:
    overview = overview_of(whole := reading_for(request, id))
    reading = queries.reading_of_film(whole, request.GET.get("film"))
    film, unsure = reading.slide.question_id, reading.cell_counts.get(Status.UNSURE, 0)
    context = {
        "slide": whole.slide,
        "overview": overview,
        "unsure": unsure,
        "film": film,
        "films": queries.photographed_films(whole),
        "finding": overview.result.part(film, Source.PHOTOGRAPHS) or overview.result.photographed,
        "advice": (advice := overview.advice_by_film.get(film, overview.advice)),
        "is_enough": advice.is_enough,
    }
    cells, page = _named_cells(reading, request.GET.get("cells", "")), None
    is_cutting = reading.phase == Phase.CUTTING and not overview.is_stuck
    if not cells and (overview.is_being_ranked or (is_cutting and "page" not in request.GET)):
        return render(request, "clinic/ranking.html", context)

    # On a heavy infection, the cells that players could not settle lie far down the ranking.
    only_unsure = bool(unsure) and "unsure" in request.GET
    if not cells and "page" not in request.GET:
        waiting = suspects.to_review(reading)
        cells = list(
            (waiting.filter(status=Status.UNSURE) if only_unsure else waiting)[: suspects.PAGE]
        )
    if not cells:
        page = Paginator(suspects.ranked(reading), suspects.PAGE).get_page(request.GET.get("page"))
        cells = list(page)
    context |= {"cells": cells, "page": page, "only_unsure": only_unsure}
    return render(request, "clinic/review.html", context)


def _named_cells(reading: Reading, named: str) -> list[Diagnosis]:
    """An open board asks again for its own cells in their order, wherever they rank by now."""
    ids = [int(each) for each in re.findall(r"[0-9]{1,18}", named)[: suspects.PAGE]]
    found = suspects.cells_of(reading).filter(cell__in=ids) if ids else []
    return sorted(found, key=lambda cell: ids.index(cell.cell_id))
