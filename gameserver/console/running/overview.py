"""How the work is flowing: the queue, turnaround, and what has failed."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from django.db import transaction
from django.db.models import Count, Min, Q, QuerySet, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from gameserver.accounts import audit
from gameserver.accounts.models import Audience, User
from gameserver.cells.models import QueuedCell
from gameserver.console.crowd.players import recent_skills
from gameserver.diagnosis.models import Phase, Reading
from gameserver.game.queries import active_skills
from gameserver.jobs import owed
from gameserver.jobs.models import Failure
from gameserver.reports.models import Delivery, Report
from gameserver.reports.notices import deliveries

_TURNAROUND_WINDOW = timedelta(days=7)


@dataclass(frozen=True)
class Queue:
    """Of real clinics. The sample slide waits for newcomers, and nobody waits for it."""

    slides: int
    urgent: int
    oldest: datetime | None
    cells: int
    votes_wanted: int
    for_experts: int


@dataclass(frozen=True)
class Turnaround:
    slides: int = 0
    median: timedelta | None = None
    slowest_tenth: timedelta | None = None


@dataclass(frozen=True)
class Activity:
    queue: Queue
    to_result: Turnaround
    to_signature: Turnaround
    players_now: int
    experts_now: int
    players_this_week: int


def activity() -> Activity:
    since = timezone.now() - _TURNAROUND_WINDOW
    finished = Reading.objects.filter(finished_at__gt=since, clinic__is_sample=False)
    signed = Report.objects.filter(version=1, signed_at__gt=since, slide__clinic__is_sample=False)
    playing = active_skills().aggregate(
        players_now=Count("player", distinct=True),
        experts_now=Count("player", Q(player__user__is_expert=True), distinct=True),
    )
    return Activity(
        queue=_queue(),
        to_result=_turnaround(finished.values_list("slide__created_at", "finished_at")),
        to_signature=_turnaround(signed.values_list("slide__created_at", "signed_at")),
        players_this_week=recent_skills().count(),
        **playing,
    )


def failures() -> QuerySet[Failure]:
    return Failure.objects.order_by("-failed_at", "pk")


def failed_deliveries() -> QuerySet[Delivery]:
    return deliveries.failed().select_related("notice__slide__clinic", "recipient").order_by("-pk")


@transaction.atomic
def retry_work(actor: User, failure: Failure) -> None:
    audit.record(actor, "work.retried", failure, task=failure.task, key=failure.key)
    owed.retry(failure)


def _queue() -> Queue:
    live = Reading.objects.filter(phase__in=[Phase.CUTTING, Phase.READING], clinic__is_sample=False)
    slides = live.aggregate(
        slides=Count("pk"),
        urgent=Count("pk", Q(slide__is_urgent=True)),
        oldest=Min("slide__created_at"),
    )
    cells = QueuedCell.objects.filter(clinic__is_sample=False, question__classes=[]).aggregate(
        cells=Count("pk"),
        votes_wanted=Coalesce(Sum("wanted"), 0),
        for_experts=Count("pk", Q(audience=Audience.EXPERTS)),
    )
    return Queue(**slides, **cells)


def _turnaround(spans: Iterable[tuple[datetime, datetime | None]]) -> Turnaround:
    seconds = [(end - start).total_seconds() for start, end in spans if end]
    if not seconds:
        return Turnaround()
    median, slow = (timedelta(seconds=each) for each in np.quantile(seconds, [0.5, 0.9]).tolist())
    return Turnaround(len(seconds), median, slow)
