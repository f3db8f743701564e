"""Second readings, as the head sends them and the staff compare them."""

from datetime import timedelta

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from gameserver.accounts.access import user_of
from gameserver.reports import queries
from gameserver.reports.models import Recheck, Sampling
from gameserver.reports.quality import agreement, answers, boards, panels, rechecks, sampling
from gameserver.reports.quality import second_readings as seconds
from gameserver.reports.quality.forms import SendForm
from gameserver.reports.views.base import clinic_for, clinic_page, head_page, reading_for

_PERIOD = timedelta(days=366)
_LATEST = 50


@clinic_page
def overview(request: HttpRequest, id: int) -> HttpResponse:
    clinic, user = clinic_for(request, id), user_of(request)
    own = rechecks.of_reader(user)
    context = {"clinic": clinic, "to_read": rechecks.to_read(user), "panels": panels.progress(own)}
    if user.may_manage:
        seen = queries.visible_readings(user).filter(clinic=clinic).values("slide")
        recent = list(
            seconds.seconds()
            .filter(slide__in=seen, sent_at__gt=timezone.now() - _PERIOD)
            .select_related("slide", "report", "counted", "reader", "first_reader", "third__reader")
            .order_by("-pk")
        )
        by_reader, by_month = agreement.tables(recent)
        context |= {
            "latest": recent[:_LATEST],
            "by_reader": by_reader,
            "by_month": by_month,
            "panels": panels.progress(Recheck.objects.filter(panel__clinic=clinic)),
            "is_monthly": Sampling.objects.filter(clinic=clinic).exists(),
        }
    return render(request, "clinic/quality/overview.html", context)


@head_page
@require_POST
def sample(request: HttpRequest, id: int) -> HttpResponse:
    clinic, user = clinic_for(request, id), user_of(request)
    months = {"this": timezone.localdate().replace(day=1), "last": sampling.last_month()}
    if month := months.get(request.POST.get("month", "")):
        if sent := sampling.draw(user, clinic, month):
            messages.success(request, _("Slides sent to a reader: %(sent)s.") % {"sent": sent})
        else:
            words = _("No slide was sent: the sample is full, or no other slide has a free reader.")
            messages.warning(request, words)
    elif "monthly" in request.POST:
        sampling.set_monthly(user, clinic, is_on=request.POST["monthly"] == "on")
    return redirect("quality", id)


@head_page
@require_POST
def cancel(request: HttpRequest, id: int, recheck: int) -> HttpResponse:
    own = Recheck.objects.filter(slide__clinic=clinic_for(request, id), panel=None)
    found = get_object_or_404(own, pk=recheck)
    seconds.cancel(user_of(request), found)
    return redirect("slide-rechecks", found.slide_id)


@clinic_page
def of_slide(request: HttpRequest, id: int) -> HttpResponse:
    slide, user = reading_for(request, id).slide, user_of(request)
    report, sent = queries.latest_report(slide), request.POST if request.method == "POST" else None
    if sent is not None and not user.may_manage:
        raise PermissionDenied
    readers = seconds.free_readers(slide).exclude(pk=user.pk)
    form = SendForm(sent, readers)
    if form.save_with(seconds.send, user, slide):
        return redirect("slide-rechecks", id)
    context = {
        "slide": slide,
        "report": report,
        "form": form,
        "may_send": user.may_manage and report and seconds.awaiting_reader(report)[0],
        "has_readers": readers.exists(),
        "rounds": [_round(each) for each in seconds.seconds().filter(slide=slide).order_by("-pk")],
    }
    return render(request, "clinic/quality/slide.html", context)


def _round(second: Recheck) -> dict[str, object]:
    """One report, with each blind reading of it and how that compares."""
    signed, rows = answers.of_report(second.report), []
    for each in filter(None, [second, getattr(second, "third", None)]):
        row: dict[str, object] = {"recheck": each}
        if each.committed_at:
            answer = answers.of_recheck(each)
            row |= {
                "answer": answer,
                "marks": answers.compare(signed, answer),
                "cells": boards.differences(each),
            }
        rows.append(row)
    return {"second": second, "signed": signed, "rows": rows}
