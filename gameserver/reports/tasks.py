from collections.abc import Iterable

from gameserver.diagnosis.models import Reading
from gameserver.jobs.owed import owed_task
from gameserver.questions.models import THICK, THIN
from gameserver.reports.notices import deliveries, news
from gameserver.reports.quality import sampling


def _slides_with_news() -> Iterable[int]:
    return Reading.objects.filter(has_news=True, slide__question__in=[THIN, THICK]).values_list(
        "slide", flat=True
    )


@owed_task("reports.tell_news", queue="fusion", owed=_slides_with_news)
def tell_news(slide_id: int) -> None:
    news.tell_news(slide_id)


def _deliveries_due() -> Iterable[int]:
    return deliveries.due().values_list("pk", flat=True)


# Not on the fusion queue, where waiting for a slow server would hold up every slide's votes.
@owed_task("reports.deliver", queue="vision", owed=_deliveries_due)
def deliver(delivery_id: int) -> None:
    if delivery := deliveries.due().filter(pk=delivery_id).first():
        deliveries.attempt(delivery)


@owed_task("reports.draw_sample", queue="fusion", owed=sampling.clinics_due, sweep_seconds=600)
def draw_sample(clinic_id: int) -> None:
    sampling.draw_if_due(clinic_id)
