"""The worklist, and a slide's own pages."""

import uuid

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from gameserver.accounts.access import user_of
from gameserver.accounts.models import SiteSettings
from gameserver.diagnosis.models import Reading
from gameserver.reports import queries
from gameserver.reports.forms import EditSlideForm, NewSlideForm, SearchForm
from gameserver.reports.quality import rechecks, second_readings
from gameserver.reports.review import facts, reviewing, suspects
from gameserver.reports.specimens import deleting
from gameserver.reports.summaries import fields, trend, worklist
from gameserver.reports.summaries.overview import overview_of
from gameserver.reports.views.base import clinic_page, reading_for
from gameserver.saving.forms import VersionedForm
from gameserver.slides.models import Kind
from vision import limits

_SLIDES_PER_PAGE = 50


@clinic_page
def slide_list(request: HttpRequest) -> HttpResponse:
    user, form = user_of(request), SearchForm(request.GET)
    found = (
        worklist.search(user, **form.cleaned_data) if form.is_valid() else Reading.objects.none()
    )
    page = Paginator(found, _SLIDES_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "form": form,
        "page": page,
        "entries": worklist.entries_of(list(page), SiteSettings.current()),
        "is_filtered": bool(form.errors or any(form.cleaned_data.values())),
        "shows": worklist.Show.choices,
        "show": form.cleaned_data.get("show") or worklist.Show.ALL,
        "clinics": queries.visible_clinics(user) if user.is_admin else [],
        "to_read": rechecks.to_read(user),
        "doubted": second_readings.doubted(queries.visible_readings(user)),
    }
    return render(request, "clinic/worklist.html", context)


@clinic_page
def new_slide(request: HttpRequest) -> HttpResponse:
    """The page's script sends the form and the files to the API."""
    user = user_of(request)
    clinics = queries.visible_clinics(user)
    context = {
        "form": NewSlideForm(clinics if user.is_admin else None, scanned=request.GET),
        "has_clinic": clinics.exists(),
        "request_key": uuid.uuid4(),
    }
    return render(request, "clinic/new_slide.html", context | _upload_terms())


@clinic_page
def add_files(request: HttpRequest, id: int) -> HttpResponse:
    reading = reading_for(request, id)
    context = {
        "slide": reading.slide,
        "film": queries.reading_of_film(reading, None).slide.question_id,
    }
    return render(request, "clinic/add_files.html", context | _upload_terms())


def _upload_terms() -> dict[str, object]:
    return {
        "kinds": Kind.choices,
        "max_request_bytes": settings.MAX_REQUEST_BYTES,
        "max_image_mb": limits.MAX_IMAGE_BYTES // limits.MEGABYTE,
        "max_megapixels": limits.MAX_PIXELS // 1_000_000,
        "max_zip_mb": settings.MAX_REQUEST_BYTES // limits.MEGABYTE,
        "max_entries": limits.MAX_ARCHIVE_ENTRIES,
    }


@clinic_page
def slide(request: HttpRequest, id: int) -> HttpResponse:
    reading = reading_for(request, id)
    overview = overview_of(reading)
    thick = overview.thick
    context = {
        "slide": reading.slide,
        "overview": overview,
        "candidates": suspects.cells_of(thick)[: suspects.PAGE] if thick else [],
        "thick_fields": fields.summaries(thick) if thick else [],
        "suspects": suspects.cells_of(reading)[: suspects.PAGE],
        "fields": fields.summaries(reading),
        "trend": trend.trend_of(reading, user_of(request)),
        "reports": reading.slide.reports.order_by("-version"),
    }
    return render(request, "clinic/slide.html", context)


@clinic_page
def edit_slide(request: HttpRequest, id: int) -> HttpResponse:
    slide = reading_for(request, id).slide
    form = EditSlideForm(request.POST if request.method == "POST" else None, slide)
    if form.save_with(reviewing.edit_slide, user_of(request), slide):
        return redirect("slide", id)
    return render(request, "clinic/edit_slide.html", {"slide": slide, "form": form})


@clinic_page
def delete_slide(request: HttpRequest, id: int) -> HttpResponse:
    slide = reading_for(request, id).slide
    shown = facts.to_delete(slide, queries.latest_report(slide))
    form = VersionedForm(request.POST if request.method == "POST" else None, shown)
    if form.save_with(deleting.delete_slide, user_of(request), slide):
        messages.success(request, _("Slide %(number)s has been deleted.") % {"number": id})
        return redirect("worklist")
    return render(request, "clinic/delete_slide.html", {"slide": slide, "form": form})
