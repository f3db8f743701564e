"""A slide's images, and mending a wrong one."""

from contextlib import suppress

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from fusion.identifiers import search_key_of
from gameserver.accounts.access import user_of
from gameserver.refusal import Refused
from gameserver.reports.specimens import mending
from gameserver.reports.specimens.mix_ups import misfiled_images, shared_pictures
from gameserver.reports.views.base import clinic_page, reading_for
from gameserver.slides.models import Kind, Slide
from gameserver.slides.queries import all_images, images_of, with_overlaps

_IMAGES_PER_PAGE = 50


@clinic_page
def image_list(request: HttpRequest, id: int) -> HttpResponse:
    reading = reading_for(request, id)
    search = request.GET.get("q", "").strip()
    wanted, names = search_key_of(search), all_images(reading.slide).values_list("pk", "name")
    found = sorted(pk for pk, name in names if not wanted or wanted in search_key_of(name))
    page = Paginator(found, _IMAGES_PER_PAGE).get_page(request.GET.get("page"))
    images = with_overlaps(images_of(reading.slide).filter(pk__in=page.object_list))
    shared = shared_pictures(reading.slide)
    context = {
        "slide": reading.slide,
        "reading": reading,
        "page": page,
        "search": search,
        "rows": [(each, sorted(shared.get(each.pk, ()))[-5:]) for each in images],
    }
    return render(request, "clinic/images.html", context)


@clinic_page
def remove_image(request: HttpRequest, id: int, image: int) -> HttpResponse:
    slide = reading_for(request, id).slide
    if request.method != "POST":
        return _ask(request, slide, image, is_removal=True)
    # A second click, or a colleague's, finds it gone, which is what was asked for.
    with suppress(Refused):
        for each in all_images(slide).filter(pk=image):
            mending.remove_image(user_of(request), each)
    messages.success(request, _("The image is off the slide, and the cells have been recounted."))
    return redirect("slide-images", id)


@clinic_page
def cut_again(request: HttpRequest, id: int, image: int) -> HttpResponse:
    slide, kind = reading_for(request, id).slide, request.POST.get("kind")
    if request.method != "POST":
        return _ask(request, slide, image, is_removal=False)
    found = slide.images.filter(pk=image).first()
    if found and kind in (Kind.CROP, Kind.FIELD):
        try:
            mending.cut_again(user_of(request), found, Kind(kind))
        except Refused as refusal:
            messages.warning(request, str(refusal))
    return redirect("slide-images", id)


@clinic_page
def move_images(request: HttpRequest, id: int) -> HttpResponse:
    """Ask about the images that look like the other film, and move or keep each."""
    slide = reading_for(request, id).slide
    images = misfiled_images(slide)
    if request.method != "POST":
        return render(request, "clinic/move_images.html", {"slide": slide, "images": images})
    ticked, seen = (set(request.POST.getlist(name)) for name in ("image", "seen"))
    for image in images:
        with suppress(Refused):  # A second click, or a colleague, has moved it.
            if str(image.pk) in ticked:
                mending.move_to_other_film(user_of(request), image)
            elif str(image.pk) in seen:
                mending.keep_on_its_film(user_of(request), image)
    return redirect("slide", id)


def _ask(request: HttpRequest, slide: Slide, image: int, *, is_removal: bool) -> HttpResponse:
    (found,) = with_overlaps([get_object_or_404(images_of(slide), pk=image)])
    confirmed = found.cells.filter(cell__reference=True).count()
    context = {"slide": slide, "image": found, "confirmed": confirmed, "is_removal": is_removal}
    return render(request, "clinic/mend_image.html", context)
