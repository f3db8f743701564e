"""How the site and its crowd are doing."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _

from gameserver.accounts.access import user_of
from gameserver.accounts.models import SiteSettings
from gameserver.accounts.resets import waiting_resets
from gameserver.console import forms
from gameserver.console.crowd import assessing, planner, plots, trust
from gameserver.console.machine import machine_audits
from gameserver.console.research import surveillance
from gameserver.console.running import overview
from gameserver.console.views.base import admin_action, admin_page, page_of, reporting, show
from gameserver.game.queries import current_fit
from gameserver.reports.content import wording
from gameserver.reports.notices import deliveries
from gameserver.reports.summaries import worklist


@admin_page
def home(request: HttpRequest) -> HttpResponse:
    return show(
        request,
        "overview",
        trust=trust.trust(assessing.latest_assessment()),
        activity=overview.activity(),
        missing=[each for each in machine_audits.audits() if each.missed],
        resets=waiting_resets().count(),
        failures=page_of(request, overview.failures(), 10),
        deliveries=page_of(request, overview.failed_deliveries(), 10, "deliveries"),
    )


@admin_action
def retry_work(request: HttpRequest, id: int) -> HttpResponse:
    with reporting(request, _("The work is being tried again.")):
        # Work that is still retrying may have gone through since the page was shown.
        if failure := overview.failures().filter(pk=id).first():
            overview.retry_work(user_of(request), failure)
    return redirect("console-overview")


@admin_action
def retry_delivery(request: HttpRequest, id: int) -> HttpResponse:
    with reporting(request, _("The message is being sent again.")):
        deliveries.retry(user_of(request), get_object_or_404(overview.failed_deliveries(), pk=id))
    return redirect("console-overview")


@admin_page
def diagnoses(request: HttpRequest) -> HttpResponse:
    filters = forms.SlideFilters(request.GET)
    wanted = filters.chosen()
    clinic = wanted.pop("clinic", None)
    page = page_of(
        request, worklist.search(user_of(request), clinic=clinic and clinic.pk, **wanted)
    )
    rows = [
        (entry, entry.standing_result, wording.figures(entry.standing_result))
        for entry in worklist.entries_of(list(page), SiteSettings.current())
    ]
    return show(request, "diagnoses", filters=filters, page=page, rows=rows)


@admin_page
def accuracy(request: HttpRequest) -> HttpResponse:
    assessment = assessing.latest_assessment()
    if assessment is None or not assessment.controls.by_size:
        return show(request, "accuracy")
    scores = assessment.controls
    return show(
        request,
        "accuracy",
        assessment=assessment,
        scores=scores,
        calibration=current_fit().calibration,
        calibration_chart=plots.calibration_chart(scores),
        size_chart=plots.crowd_size_chart(scores),
    )


@admin_page
def plan(request: HttpRequest) -> HttpResponse:
    filters = forms.PlannerForm(request.GET)
    if not filters.is_valid():
        return show(request, "planner", filters=filters)
    prevalence, target = (filters.cleaned_data[name] / 100 for name in ("prevalence", "target"))
    outlook = planner.outlook(prevalence, target)
    return show(
        request,
        "planner",
        filters=filters,
        outlook=outlook,
        chart=plots.planner_chart(outlook.errors, target),
        site=SiteSettings.current(),
    )


@admin_page
def positivity(request: HttpRequest) -> HttpResponse:
    filters = forms.WeeksForm(request.GET)
    weeks = filters.chosen().get("weeks", surveillance.DEFAULT_WEEKS)
    return show(
        request,
        "surveillance",
        filters=filters,
        weeks=weeks,
        regions=surveillance.positivity(weeks),
        small=surveillance.SMALL,
    )
