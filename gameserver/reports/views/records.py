"""The register, the scanner's box and the monthly return."""

from datetime import date, timedelta

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from fusion.identifiers import key_of
from gameserver.accounts.access import user_of
from gameserver.reports import queries
from gameserver.reports.forms import SearchForm
from gameserver.reports.quality import blinding, rechecks
from gameserver.reports.records import dhis2, returns
from gameserver.reports.records.forms import Dhis2Form, RegisterFilters
from gameserver.reports.records.register import GROUPS, TESTED, Verdict, lines_of, slides_between
from gameserver.reports.views.base import clinic_for, clinic_page, head_page
from gameserver.slides.models import Slide

_LINES_PER_PAGE = 2000  # A busy laboratory's month still prints in one go.


@clinic_page
def scan(request: HttpRequest) -> HttpResponse:
    """A barcode scanner types an accession and Enter."""
    form = SearchForm(request.GET)
    if not (form.is_valid() and (accession := form.cleaned_data["q"])):
        return redirect(reverse("worklist", query=request.GET))
    user = user_of(request)
    own = rechecks.to_read(user).filter(panel=None, slide__accession_key=key_of(accession))
    if recheck := own.first():
        return redirect("recheck", recheck.pk)
    blinding.require_sight(user, Slide.objects.filter(accession_key=key_of(accession)))
    readings = queries.visible_readings(user)
    if clinic := form.cleaned_data["clinic"]:
        readings = readings.filter(clinic=clinic)
    found = readings.filter(slide__accession_key=key_of(accession)).values_list("slide", flat=True)
    match list(found[:2]):
        case []:
            details = {"accession": accession, "clinic": clinic or ""}
            return redirect(reverse("new-tally", query=details))
        case [slide]:
            return redirect("slide", slide)
    return redirect(reverse("worklist", query=request.GET))


@clinic_page
def register(request: HttpRequest, id: int) -> HttpResponse:
    clinic, form = clinic_for(request, id), RegisterFilters(request.GET.dict())
    lines = lines_of(clinic, **form.cleaned_data) if form.is_valid() else []
    withheld = set(blinding.withheld_from(user_of(request)))
    lines = [line for line in lines if line.slide.pk not in withheld]
    page = Paginator(lines, _LINES_PER_PAGE).get_page(request.GET.get("page"))
    context = {"clinic": clinic, "form": form, "page": page, "is_partial": bool(withheld)}
    return render(request, "clinic/register.html", context)


@clinic_page
def monthly_return(request: HttpRequest, id: int, month: date | None = None) -> HttpResponse:
    this_month = timezone.localdate().replace(day=1)
    monthly = returns.Return(clinic_for(request, id), month or this_month)
    days = {"start": monthly.month, "end": monthly.last_day}
    blinding.require_sight(user_of(request), slides_between(monthly.clinic, **days))

    def linked(**groups: str) -> dict[str, object]:
        link = reverse("register-of-slides", args=[id], query=days | groups)
        return {"count": monthly.count(**groups), "link": link}

    def split(kind: str) -> list[tuple[object, ...]]:
        return [
            (label, *(linked(result=each, **{kind: name}) for each in (TESTED, Verdict.POSITIVE)))
            for name, label in GROUPS[kind].items()
        ]

    context = {
        "clinic": monthly.clinic,
        "monthly": monthly,
        "results": [(label, linked(result=name)) for name, label in GROUPS["result"].items()],
        "species": [(label, linked(species=name)) for name, label in GROUPS["species"].items()],
        "splits": [(title, split(kind)) for kind, title in returns.SPLITS.items()],
        "before": monthly.month - timedelta(days=1),
        "after": monthly.month < this_month and monthly.last_day + timedelta(days=1),
        "has_ids": bool(dhis2.ids_of(monthly.clinic)),
    }
    return render(request, "clinic/return.html", context)


@head_page
def dhis2_ids(request: HttpRequest, id: int) -> HttpResponse:
    clinic = clinic_for(request, id)
    form = Dhis2Form(request.POST if request.method == "POST" else None, clinic)
    if form.save_with(dhis2.set_ids, user_of(request), clinic):
        messages.success(request, _("The ids are saved."))
        return redirect("returns", id)
    return render(request, "clinic/dhis2.html", {"clinic": clinic, "form": form})
