"""Looking at cells: all in a table, one with its reasons, and in their field."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from gameserver.diagnosis.models import Status
from gameserver.reports import queries
from gameserver.reports.content.findings import machine_role
from gameserver.reports.review import suspects
from gameserver.reports.summaries.fields import counted_elsewhere
from gameserver.reports.views.base import clinic_page, reading_for
from gameserver.slides.queries import fields_of, views_of

_CELLS_PER_PAGE = 100
_LIKELY_SPOT = 1.5  # A log-likelihood ratio that about one spot in twelve reaches.


@clinic_page
def cell_list(request: HttpRequest, id: int) -> HttpResponse:
    whole, status = reading_for(request, id), request.GET.get("status")
    reading = queries.reading_of_film(whole, request.GET.get("film"))
    cells = suspects.cells_of(reading)
    if status in Status.values:
        cells = cells.filter(status=status)
    context = {
        "slide": whole.slide,
        "reading": reading,
        "films": queries.photographed_films(whole),
        "film": reading.slide.question_id,
        "page": Paginator(cells, _CELLS_PER_PAGE).get_page(request.GET.get("page")),
        "status": status,
        "statuses": [
            (value, reading.cell_counts[value])
            for value in Status.values
            if value in reading.cell_counts
        ],
    }
    return render(request, "clinic/cells.html", context)


@clinic_page
def cell(request: HttpRequest, id: int, cell: int) -> HttpResponse:
    whole = reading_for(request, id)
    reading = queries.reading_with(whole, cells__cell__pk=cell)
    found = get_object_or_404(suspects.cells_of(reading), cell__pk=cell)
    context = {
        "slide": whole.slide,
        "reading": reading,
        "cell": found,
        "ballots": suspects.ballots_of(found),
        "machine_role": machine_role(reading),
        "last_review": found.cell.labels.select_related("author").order_by("pk").last(),
    }
    return render(request, "clinic/cell.html", context)


@clinic_page
def field(request: HttpRequest, id: int, image: int) -> HttpResponse:
    whole = reading_for(request, id)
    reading = queries.reading_with(whole, images__pk=image)
    fields = fields_of(reading.slide)
    shown, ids = get_object_or_404(fields, pk=image), list(fields.values_list("pk", flat=True))
    place = ids.index(image)
    context = {
        "slide": whole.slide,
        "field": shown,
        "view": views_of(fields.filter(pk=image))[image],
        "number": place + 1,
        "total": len(ids),
        "previous": ids[place - 1] if place else None,
        "next": ids[place + 1] if place + 1 < len(ids) else None,
        "cells": suspects.cells_of(reading).filter(cell__place__image=shown),
        "elsewhere": counted_elsewhere(reading, shown),
        "leading": suspects.leading(reading),
    }
    if shown.view_id:
        likely = shown.cells.filter(cell__machine_evidence__gt=_LIKELY_SPOT)
        context["leading"] = set(likely.values_list("cell", flat=True))
        context["finding"] = queries.result_now(whole).thick_photographed
        context["counted"] = queries.field_counts([reading.pk])[reading.pk].get(image)
        return render(request, "clinic/thick_field.html", context)
    return render(request, "clinic/field.html", context)
