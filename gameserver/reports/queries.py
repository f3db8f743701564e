from collections import defaultdict
from collections.abc import Collection, Mapping

from django.db import models
from django.db.models import Max, Q, QuerySet

from gameserver.accounts.models import Clinic, SiteSettings, User
from gameserver.cells.models import Cell
from gameserver.diagnosis.models import Reading
from gameserver.questions.models import THICK, THIN
from gameserver.reports.content.films import Count, slide_result
from gameserver.reports.content.results import Result
from gameserver.reports.content.thick_photographs import FieldCount, count_of
from gameserver.reports.models import Report, Tally
from gameserver.reports.quality import blinding
from gameserver.reports.review.suspects import reviewers_of
from gameserver.slides.models import Film, Image, Slide
from gameserver.slides.queries import white_cells
from gameserver.stages.queries import stage_counts

_FOR_A_RESULT = ("slide__clinic", "method__fit")


def readings() -> QuerySet[Reading]:
    """With all that a result needs. A deleted slide has no reading."""
    thin = Reading.objects.filter(slide__question=THIN)
    return thin.select_related(*_FOR_A_RESULT)


def visible_readings(user: User) -> QuerySet[Reading]:
    """An admin sees every slide, a clinician their own clinic's, and anyone else none.

    Nobody sees a slide that they must still read blind.
    """
    seen = readings().exclude(slide__in=blinding.withheld_from(user))
    if user.is_admin:
        return seen
    return seen.filter(clinic=user.clinic_id) if user.is_clinician else seen.none()


def visible_clinics(user: User) -> QuerySet[Clinic]:
    clinics = Clinic.objects.order_by("is_sample", "name")
    if user.is_admin:
        return clinics
    return clinics.filter(pk=user.clinic_id or 0) if user.is_clinician else clinics.none()


def latest_tallies(slide_ids: Collection[int] | QuerySet[Slide]) -> QuerySet[Tally]:
    """The latest tally of each film of these slides."""
    by_film = Tally.objects.filter(slide__in=slide_ids).values("slide", "film")
    return Tally.objects.filter(pk__in=by_film.annotate(last=Max("pk")).values("last"))


def detected_slides() -> QuerySet[Slide]:
    """Those on which a person has confirmed or tallied a parasite, on either film."""
    confirmed = Slide.objects.filter(reading__confirmed__gt=0)
    tallied = latest_tallies(Slide.objects.filter(is_positive_elsewhere=True)).filter(
        Q(parasites__gt=0) | Q(gametocytes__gt=0)
    )
    return Slide.objects.filter(
        Q(pk__in=confirmed)
        | Q(pk__in=confirmed.values("part_of"))
        | Q(pk__in=tallied.values("slide"))
    )


def thick_readings(slide_ids: Collection[int]) -> dict[int, Reading]:
    """By slide, the reading of its thick film's photographs, if any were sent."""
    parts = Reading.objects.filter(slide__part_of__in=slide_ids, slide__question=THICK)
    return {each.slide.whole_id: each for each in parts.select_related(*_FOR_A_RESULT)}


def readings_by_film(reading: Reading) -> dict[str, Reading]:
    thick = thick_readings([reading.slide_id]).get(reading.slide_id)
    return {THIN: reading, THICK: thick} if thick else {THIN: reading}


def photographed_films(reading: Reading) -> list[Film]:
    return [Film(film) for film, each in readings_by_film(reading).items() if each.cell_counts]


def reading_of_film(reading: Reading, film: str | None) -> Reading:
    """With no film named, the thin one's unless only the thick one has cells."""
    by_film = readings_by_film(reading)
    return by_film.get(film or (THIN if reading.cell_counts else THICK), reading)


def reading_with(reading: Reading, **row: int) -> Reading:
    """The thick film's reading if it matches a filter such as `images__pk=7`, else the thin's."""
    is_thick = reading.slide.parts.filter(**row).exists()
    return reading_of_film(reading, THICK) if is_thick else reading


def field_counts(part_ids: Collection[int]) -> dict[int, dict[int, FieldCount]]:
    """The white cells and parasites in each thick field, by the slide's part and then by image."""
    fields = Image.objects.filter(slide__in=part_ids, view__isnull=False, is_repeat=False)
    spots = white_cells().filter(field__in=fields.values("view"))
    white = dict(spots.values_list("field").annotate(models.Count("pk")))
    cells = Cell.objects.filter(reference=True, place__slide__in=part_ids)
    confirmed = dict(cells.values_list("place__image").annotate(models.Count("pk")))
    counts: dict[int, dict[int, FieldCount]] = defaultdict(dict)
    for part, image, view, is_checked in fields.order_by("pk").values_list(
        "slide", "pk", "view", "is_checked"
    ):
        counts[part][image] = FieldCount(white.get(view, 0), confirmed.get(image, 0), is_checked)
    return counts


def counts_of(
    slide_ids: Collection[int], thick: Mapping[int, Reading] | None = None
) -> defaultdict[int, list[Count]]:
    """By slide, all that its result rests on beside the red cells in its photographs.

    `thick` spares asking for `thick_readings` again. A list of slides names no reviewers.
    """
    counts = defaultdict(list)
    thick = thick_readings(slide_ids) if thick is None else thick
    if with_cells := {slide: each for slide, each in thick.items() if each.estimate_values}:
        fields, site = (
            field_counts([each.pk for each in with_cells.values()]),
            SiteSettings.current(),
        )
        for slide, each in with_cells.items():
            names = sorted(set(reviewers_of(each).values())) if len(slide_ids) == 1 else []
            if own := fields[each.pk].values():
                counts[slide].append(count_of(each, own, names, site))
    for tally in latest_tallies(slide_ids):
        counts[tally.slide_id].append(tally.count)
    return counts


def result_now(reading: Reading) -> Result:
    counts = counts_of([reading.slide_id])[reading.slide_id]
    stages = stage_counts([reading.slide_id])[reading.slide_id]
    return slide_result(reading, SiteSettings.current(), counts, stages)


def latest_report(slide: Slide) -> Report | None:
    return slide.reports.order_by("version").last()


def latest_reports(slide_ids: Collection[int]) -> dict[int, Report]:
    reports = Report.objects.filter(slide__in=slide_ids).order_by("slide", "version")
    return {report.slide_id: report for report in reports}
