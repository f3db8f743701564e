"""Signing, and the report on paper."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from gameserver.accounts.access import user_of
from gameserver.refusal import Refused
from gameserver.reports import queries, signing, wording
from gameserver.reports.forms import SignatureForm
from gameserver.reports.models import Report
from gameserver.reports.overview import overview_of
from gameserver.reports.views.base import clinic_page, reading_for

_ROOM_FOR_TEXT = 320  # Characters. A report with more is printed smaller, to stay on one page.


@clinic_page
def sign(request: HttpRequest, id: int) -> HttpResponse:
    overview = overview_of(reading_for(request, id))
    sent = request.POST if request.method == "POST" else None
    form = SignatureForm(sent, previous=overview.report, result=overview.result)
    if form.is_valid():
        try:
            signed = signing.sign(user_of(request), overview.slide, **form.cleaned_data)
        except Refused as refusal:
            form.add_error(None, str(refusal))
        else:
            return redirect("report", id, signed.version)
    context = {"slide": overview.slide, "overview": overview, "form": form}
    return render(request, "clinic/sign.html", context)


@clinic_page
def report(request: HttpRequest, id: int, version: int) -> HttpResponse:
    slide = reading_for(request, id).slide
    signed = get_object_or_404(slide.reports, version=version)
    context = {
        "slide": slide,
        "report": signed,
        "latest": queries.latest_report(slide),
        "is_crowded": _free_text(signed) > _ROOM_FOR_TEXT,
    }
    return render(request, "clinic/report.html", context)


def _free_text(report: Report) -> int:
    specimen = report.findings.specimen
    names = (specimen.clinic, specimen.accession, specimen.patient_reference, report.signer)
    return sum(map(len, (*names, report.comment, report.reason, *wording.caveats(report.findings))))
