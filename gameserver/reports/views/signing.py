"""Signing, and the report on paper."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from gameserver.accounts.access import require_signer, user_of
from gameserver.reports.content import wording
from gameserver.reports.forms import SignatureForm
from gameserver.reports.models import Report
from gameserver.reports.review import facts, signing
from gameserver.reports.summaries.overview import overview_of
from gameserver.reports.summaries.worklist import entry_of
from gameserver.reports.views.base import clinic_page, reading_for

_ROOM_FOR_TEXT = 320  # Characters. A report with more is printed smaller, to stay on one page.


@clinic_page
def sign(request: HttpRequest, id: int) -> HttpResponse:
    overview = overview_of(reading_for(request, id))
    sent = request.POST if request.method == "POST" else None
    if sent is not None:
        require_signer(user_of(request))
    form = SignatureForm(sent, overview, user_of(request))
    if form.save_with(signing.sign, user_of(request), overview.slide):
        return redirect("report", id, form.saved.version)
    latest = overview.report
    context = {
        "slide": overview.slide,
        "overview": overview,
        "form": form,
        "drops_comment": latest and not facts.keeps_comment(latest, overview.result),
    }
    return render(request, "clinic/sign.html", context)


@clinic_page
def report(request: HttpRequest, id: int, version: int) -> HttpResponse:
    entry = entry_of(reading_for(request, id))
    signed = get_object_or_404(entry.slide.reports, version=version)
    standing = entry.standing_of(signed)
    context = {
        "slide": entry.slide,
        "report": signed,
        "standing": standing,
        "latest": entry.report,
        "is_crowded": _free_text(signed) + len(standing.changes_in_words) > _ROOM_FOR_TEXT,
    }
    return render(request, "clinic/report.html", context)


def _free_text(report: Report) -> int:
    specimen = report.findings.specimen
    names = (specimen.clinic, specimen.accession, specimen.patient_reference, report.signer)
    stages = wording.staging(report.findings.result.photographed)
    notes = (wording.screening(report.findings), stages, *wording.caveats(report.findings))
    further_films = _ROOM_FOR_TEXT // 2 * max(len(report.findings.result.films) - 1, 0)
    return further_films + sum(map(len, (*names, report.comment, report.reason, *notes)))
