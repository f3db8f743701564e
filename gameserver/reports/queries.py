from collections import defaultdict
from collections.abc import Collection

from django.db.models import Max, QuerySet

from gameserver.accounts.models import Clinic, SiteSettings, User
from gameserver.diagnosis.models import Reading
from gameserver.questions.models import THIN
from gameserver.reports.content.films import Count, slide_result
from gameserver.reports.content.results import Result
from gameserver.reports.models import Report, Tally
from gameserver.slides.models import Slide


def readings() -> QuerySet[Reading]:
    """With all that a result needs. A deleted slide has no reading."""
    thin = Reading.objects.filter(slide__question=THIN)
    return thin.select_related("slide__clinic", "method__fit")


def visible_readings(user: User) -> QuerySet[Reading]:
    """An admin sees every slide, a clinician their own clinic's, and anyone else none."""
    if user.is_admin:
        return readings()
    return readings().filter(clinic=user.clinic_id) if user.is_clinician else readings().none()


def visible_clinics(user: User) -> QuerySet[Clinic]:
    clinics = Clinic.objects.order_by("is_sample", "name")
    if user.is_admin:
        return clinics
    return clinics.filter(pk=user.clinic_id or 0) if user.is_clinician else clinics.none()


def latest_tallies(slide_ids: Collection[int]) -> QuerySet[Tally]:
    """One for each film that has any."""
    by_film = Tally.objects.filter(slide__in=slide_ids).values("slide", "film")
    return Tally.objects.filter(pk__in=by_film.annotate(last=Max("pk")).values("last"))


def counts_of(slide_ids: Collection[int]) -> defaultdict[int, list[Count]]:
    """By slide, all that its result rests on beside the red cells in its photographs."""
    counts = defaultdict(list)
    for tally in latest_tallies(slide_ids):
        counts[tally.slide_id].append(tally.count)
    return counts


def result_now(reading: Reading) -> Result:
    counts = counts_of([reading.slide_id])[reading.slide_id]
    return slide_result(reading, SiteSettings.current(), counts)


def latest_report(slide: Slide) -> Report | None:
    return slide.reports.order_by("version").last()


def latest_reports(slide_ids: Collection[int]) -> dict[int, Report]:
    reports = Report.objects.filter(slide__in=slide_ids).order_by("slide", "version")
    return {report.slide_id: report for report in reports}
