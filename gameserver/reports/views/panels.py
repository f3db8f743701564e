"""Competence panels: making one, its key for the head, and a reader's record."""

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from gameserver.accounts.access import user_of
from gameserver.reports.models import Panel
from gameserver.reports.quality import blinding, boards, panels
from gameserver.reports.quality.forms import PanelForm
from gameserver.reports.views.base import clinic_for, clinic_page, head_page

_SIZES = {"fewest": panels.FEWEST_FOR_A_SCORE, "negatives": panels.FEWEST_NEGATIVES}


def _panel(request: HttpRequest, clinic: int, panel: int) -> Panel:
    return get_object_or_404(clinic_for(request, clinic).panels, pk=panel)


@head_page
def new_panel(request: HttpRequest, id: int) -> HttpResponse:
    clinic, user = clinic_for(request, id), user_of(request)
    form = PanelForm(request.POST if request.method == "POST" else None, clinic, user)
    if form.save_with(panels.create_panel, user, clinic):
        return redirect("panel", id, form.saved.pk)
    context = {"clinic": clinic, "form": form}
    return render(request, "clinic/quality/new_panel.html", context | _SIZES)


@head_page
def panel(request: HttpRequest, id: int, panel: int) -> HttpResponse:
    shown, user = _panel(request, id, panel), user_of(request)
    if (reader := request.POST.get("withdraw", "")).isdecimal() and len(reader) < 18:
        panels.withdraw(user, shown, int(reader))
        return redirect("quality", id)
    blinding.require_sight(user, shown.rechecks.values("slide"))
    key = shown.rechecks.values("place", "slide", "slide__accession").distinct().order_by("place")
    context = {"panel": shown, "key": key, "panels": panels.progress(shown.rechecks.all())}
    return render(request, "clinic/quality/panel.html", context | {"clinic": shown.clinic})


@clinic_page
def record(request: HttpRequest, id: int, panel: int, user: int) -> HttpResponse:
    shown, viewer = _panel(request, id, panel), user_of(request)
    if viewer.pk != user and not viewer.may_manage:
        raise PermissionDenied
    own = shown.rechecks.filter(reader__pk=user).select_related("report", "counted", "reader")
    rechecks = list(own.order_by("place"))
    if not rechecks:
        raise Http404
    blinding.require_sight(viewer, own.values("slide"))
    if not all(each.committed_at for each in rechecks):
        return redirect("panel", id, panel)
    found = panels.Record(shown, rechecks)
    context = {
        "clinic": shown.clinic,
        "record": found,
        "reader": rechecks[0].reader,
        "levels": [[round(100 * mark) for mark in marks] for marks in panels.LEVELS],
        "misses": [
            (each, boards.differences(each.recheck)) for each in found.slides if each.is_missed
        ],
    }
    return render(request, "clinic/quality/record.html", context | _SIZES)
