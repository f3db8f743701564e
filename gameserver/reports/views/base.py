"""What the clinic's pages share."""

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import never_cache

from gameserver.accounts.access import Clinicians, View, open_to, user_of
from gameserver.diagnosis.models import Reading
from gameserver.reports import queries


def clinic_page(view: View) -> View:
    """Laboratories share computers, so the browser keeps no copy of a patient's page."""
    return open_to(Clinicians)(never_cache(view))


def reading_for(request: HttpRequest, slide_id: int) -> Reading:
    """Another clinic's slide is as absent as one never made."""
    return get_object_or_404(queries.visible_readings(user_of(request)), slide__pk=slide_id)
