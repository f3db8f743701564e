"""What the clinic's pages share."""

from functools import wraps

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.cache import never_cache

from gameserver.accounts.access import Clinicians, Heads, View, open_to, user_of
from gameserver.accounts.models import Clinic
from gameserver.diagnosis.models import Reading
from gameserver.refusal import Refused
from gameserver.reports import queries
from gameserver.reports.quality import blinding
from gameserver.slides.models import Slide


def clinic_page(view: View) -> View:
    """Laboratories share computers, so the browser keeps no copy of a patient's page."""

    @wraps(view)
    def page(request: HttpRequest, **route: object) -> HttpResponseBase:
        try:
            return view(request, **route)
        except Refused as refusal:  # Such as a slide deleted meanwhile, by a double click.
            messages.warning(request, str(refusal))
            return redirect("worklist")

    return open_to(Clinicians)(never_cache(page))


def head_page(view: View) -> View:
    return open_to(Heads)(clinic_page(view))


def clinic_for(request: HttpRequest, clinic_id: int) -> Clinic:
    return get_object_or_404(queries.visible_clinics(user_of(request)), pk=clinic_id)


def reading_for(request: HttpRequest, slide_id: int) -> Reading:
    """Another clinic's slide is as absent as one never made."""
    blinding.require_sight(user_of(request), Slide.objects.filter(pk=slide_id))
    return get_object_or_404(queries.visible_readings(user_of(request)), slide__pk=slide_id)
