"""Signs that a slide was entered wrongly. Each may have a good reason, so none is refused."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from gameserver.reports import queries
from gameserver.reports.content.results import Outcome
from gameserver.slides.models import Film, Image, Overlap, RapidTest, Slide
from gameserver.slides.queries import all_images, with_parts

_FAST_CLOCK = timedelta(minutes=5)
_SLIDES_NAMED = 5


class Sign(StrEnum):
    ACCESSION_REUSED = "accession_reused"
    PICTURE_ON_ANOTHER_SLIDE = "picture_on_another_slide"
    WRONG_FILM = "wrong_film"
    COLLECTED_IN_FUTURE = "collected_in_future"
    RAPID_TEST_DISAGREES = "rapid_test_disagrees"


@dataclass(frozen=True)
class MixUp:
    code: Sign
    text: str
    slides: list[int]  # The latest few of the others that it concerns.
    images: list[int]  # This slide's.


def mix_ups_of(slide: Slide) -> list[MixUp]:
    found = []
    if namesakes := _latest(_with_accession_of_another_patient(slide)):
        text = _("The clinic has used this accession for another patient.")
        found.append(MixUp(Sign.ACCESSION_REUSED, text, namesakes, []))
    if shared := shared_pictures(slide):
        text = _("A picture on this slide is also on another of the clinic's slides.")
        others = _latest(other for each in shared.values() for other in each)
        found.append(MixUp(Sign.PICTURE_ON_ANOTHER_SLIDE, text, others, sorted(shared)))
    if misfiled := dict(misfiled_images(slide).values_list("pk", "slide__question")):
        found.append(MixUp(Sign.WRONG_FILM, _on_films(list(misfiled.values())), [], list(misfiled)))
    if slide.collected_at and slide.collected_at > timezone.now() + _FAST_CLOCK:
        text = _("The collection time is in the future. Check its date and time zone.")
        found.append(MixUp(Sign.COLLECTED_IN_FUTURE, text, [], []))
    if text := _against_rapid_test(slide):
        found.append(MixUp(Sign.RAPID_TEST_DISAGREES, text, [], []))
    return found


def _against_rapid_test(slide: Slide) -> str:
    reading = queries.readings().filter(slide=slide).first() if slide.rapid_test else None
    if reading is None:
        return ""
    result = queries.result_now(reading)
    if slide.rapid_test == RapidTest.NEGATIVE and result.is_positive:
        return _("The rapid test is negative, but the film points to parasites. Check both.")
    is_clear = not result.is_positive and result.outcome != Outcome.PENDING
    if slide.rapid_test == RapidTest.POSITIVE and is_clear:
        return _("The rapid test is positive, but the film shows no parasites. Check both.")
    return ""


def misfiled_images(slide: Slide) -> QuerySet[Image]:
    return all_images(slide).filter(looks_like_other_film=True).order_by("pk")


def _on_films(sent_as: list[str]) -> str:
    thin, thick = sent_as.count(Film.THIN), sent_as.count(Film.THICK)
    as_thin = ngettext(
        "%(count)s picture was sent as a thin film, but looks like a thick film.",
        "%(count)s pictures were sent as a thin film, but look like a thick film.",
        thin,
    )
    as_thick = ngettext(
        "%(count)s picture was sent as a thick film, but looks like a thin film.",
        "%(count)s pictures were sent as a thick film, but look like a thin film.",
        thick,
    )
    return " ".join(text % {"count": n} for text, n in ((as_thin, thin), (as_thick, thick)) if n)


def shared_pictures(slide: Slide) -> dict[int, set[int]]:
    """For each of the slide's images whose pixels or view other slides have too, those slides."""
    own = all_images(slide).filter(problem="").exclude(digest="")
    equal = Image.objects.filter(slide__clinic=slide.clinic_id, digest__in=own.values("digest"))
    slides_with: dict[str, set[int]] = {}
    rows = with_parts(slide)
    others = equal.exclude(slide__in=rows).values_list("digest", "slide__part_of", "slide")
    for digest, whole, other in others:
        slides_with.setdefault(digest, set()).add(whole or other)
    images = own.values_list("pk", "digest") if slides_with else []
    shared = {pk: set(slides_with[digest]) for pk, digest in images if digest in slides_with}
    for ours, theirs in (("image", "earlier"), ("earlier", "image")):
        across = Overlap.objects.filter(
            Q((f"{ours}__slide__in", rows)), ~Q((f"{theirs}__slide__in", rows))
        )
        columns = (ours, f"{theirs}__slide__part_of", f"{theirs}__slide")
        for image, whole, other in across.values_list(*columns):
            shared.setdefault(image, set()).add(whole or other)
    return shared


def _with_accession_of_another_patient(slide: Slide) -> Iterable[int]:
    if not slide.patient_key:
        return []
    same = Slide.objects.filter(clinic=slide.clinic_id, accession_key=slide.accession_key)
    return same.exclude(patient_key__in=["", slide.patient_key]).values_list("pk", flat=True)


def _latest(slide_ids: Iterable[int]) -> list[int]:
    return sorted(set(slide_ids))[-_SLIDES_NAMED:]
