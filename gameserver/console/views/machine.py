"""The machine's versions, and the library that it and the players learn from."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext as _

from gameserver.accounts.access import user_of
from gameserver.console import forms
from gameserver.console.machine import library, machine_audits
from gameserver.console.views.base import admin_action, admin_page, page_of, reporting, show
from gameserver.jobs.models import Failure
from gameserver.machine import actions, fetching, lessons, nlm, schedule
from gameserver.machine.models import LibraryFetch
from gameserver.machine.queries import versions
from gameserver.refusal import Refused
from vision.clearing import PARASITES_NEEDED
from vision.limits import MEGABYTE

_CELLS_PER_PAGE = 24


@admin_page
def machine(request: HttpRequest) -> HttpResponse:
    return show(
        request,
        "machine",
        page=page_of(request, versions(), 20),
        audits=machine_audits.audits(),
        needed=PARASITES_NEEDED,
        is_training=schedule.due().exists(),
        can_train=lessons.can_train_site(),
    )


@admin_action
def train(request: HttpRequest) -> HttpResponse:
    with reporting(request, _("Training is requested. A new version will appear here.")):
        actions.request_training(user_of(request))
    return redirect("console-machine")


@admin_action
def activate(request: HttpRequest, id: int) -> HttpResponse:
    with reporting(request, _("Version %(id)s is now in use.") % {"id": id}):
        actions.activate(get_object_or_404(versions(), pk=id), user_of(request))
    return redirect("console-machine")


@admin_action
def roll_back(request: HttpRequest, id: int) -> HttpResponse:
    with reporting(request, _("Version %(id)s is rolled back.") % {"id": id}):
        actions.roll_back(get_object_or_404(versions(), pk=id), user_of(request))
    return redirect("console-machine")


@admin_page
def pools(request: HttpRequest) -> HttpResponse:
    page = page_of(request, library.doubtful_cells(), _CELLS_PER_PAGE)
    choices = forms.DoubtsFormSet(initial=[{"cell": cell.pk} for cell in page])
    return show(
        request,
        "library",
        pools=library.pools(),
        page=page,
        choices=choices,
        cells=list(zip(page, choices, strict=True)),
        fetch=LibraryFetch.current(),
        failure=Failure.objects.filter(task="machine.fetch_library").first(),
        megabytes=round(nlm.SIZE / MEGABYTE),
        can_train=lessons.can_train_site(),
        is_training=schedule.due().filter(clinic=None).exists(),
    )


@admin_action
def fetch_library(request: HttpRequest) -> HttpResponse:
    try:
        fetching.request(user_of(request))
    except Refused as refusal:
        messages.info(request, str(refusal))
    return redirect("console-library")


@admin_action
def settle_doubts(request: HttpRequest) -> HttpResponse:
    choices = forms.DoubtsFormSet(request.POST)
    if not choices.is_valid():
        raise BadRequest
    confirm, retire = (
        [row["cell"] for row in choices.cleaned_data if row.get("choice") == choice]
        for choice in ("confirm", "retire")
    )
    counts = {"confirmed": len(confirm), "retired": len(retire)}
    with reporting(request, _("Labels confirmed: %(confirmed)d. Retired: %(retired)d.") % counts):
        if not (confirm or retire):
            raise Refused(_("Choose Confirm or Retire under at least one cell."))
        library.settle_doubts(user_of(request), confirm, retire)
    return redirect(reverse("console-library", query=request.GET))
