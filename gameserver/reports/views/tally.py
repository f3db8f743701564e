"""The counter for a microscopist at the eyepiece. The tally itself goes to the API."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from gameserver.accounts.access import user_of
from gameserver.accounts.models import SiteSettings
from gameserver.diagnosis import actions as diagnosis
from gameserver.reports import queries
from gameserver.reports.content import films
from gameserver.reports.content.results import Result
from gameserver.reports.forms import NewSlideForm
from gameserver.reports.models import Counted
from gameserver.reports.review.tallying import NUMBERS
from gameserver.reports.summaries.worklist import entry_of
from gameserver.reports.views.base import clinic_page, reading_for
from gameserver.slides.models import Film


@clinic_page
def new_tally(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    clinics = queries.visible_clinics(user)
    if not clinics.exists():
        return redirect("new-slide")  # It says how to make one.
    sent = request.POST if request.method == "POST" else None
    form = NewSlideForm(clinics if user.is_admin else None, sent, request.GET)
    if form.is_valid():
        clinic = form.cleaned_data.pop("clinic", user.clinic)
        return redirect("tally", diagnosis.open_slide(user, clinic, **form.cleaned_data).pk)
    return render(request, "clinic/new_tally.html", {"form": form})


@clinic_page
def tally(request: HttpRequest, id: int) -> HttpResponse:
    entry, site = entry_of(reading_for(request, id)), SiteSettings.current()
    film = Film.THIN if request.GET.get("film") == Film.THIN else Film.THICK
    tallies = list(entry.slide.tallies.order_by("-pk"))
    latest = {each.film: each for each in reversed(tallies)}
    context = {
        "slide": entry.slide,
        "film": film,
        "films": [Film.THICK, Film.THIN],
        "tallies": [
            (each, films.finding_of(each.count, entry.slide, site), each == latest[each.film])
            for each in tallies
        ],
        "counter": counter(film, latest.get(film), entry.result, entry.version),
    }
    return render(request, "clinic/tally.html", context)


def counter(film: str, saved: Counted | None, result: Result, version: str = "") -> dict[str, Any]:
    """What tally.js starts from. Of the result it takes only the patient's white cell count."""
    totals = {name: getattr(saved, name, None) for name in NUMBERS}
    return {
        "film": film,
        "totals": {name: str(total) for name, total in totals.items() if total is not None},
        "version": version,
        "rule": {
            "whiteCells": films.WHITE_CELLS,
            "whiteCellsIfFew": films.WHITE_CELLS_IF_FEW,
            "fewParasites": films.FEW_PARASITES,
            "fields": films.FIELDS_FOR_NONE_SEEN,
            "redCells": SiteSettings.current().min_cells,
            "whiteCellsPerUl": result.white_cells_per_ul,
        },
    }
