"""Figures for Prometheus. They are read from the database, so every web process gives the same."""

from collections.abc import Iterator
from shutil import disk_usage

from django.conf import settings
from django.db.models import Count, Max, Min
from django.utils import timezone
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from gameserver.cells.models import QueuedCell
from gameserver.diagnosis.models import Phase, Reading
from gameserver.game.models import Frame, Handover, Stage, Vote
from gameserver.game.queries import active_skills
from gameserver.jobs.models import Failure
from gameserver.jobs.owed import backlog


def fusion_lag() -> float:
    """Seconds for which the oldest answer has waited to reach the diagnoses."""
    waiting = Frame.objects.filter(stage__in=[Stage.ANSWERED, Stage.WEIGHED])
    # Frames that are being fused again, after a withdrawal say, no longer hold cells.
    waits = (waiting.filter(holds_cells=True), Handover.objects.filter(is_live=True))
    times = [rows.aggregate(oldest=Min("answered_at"))["oldest"] for rows in waits]
    oldest = min(filter(None, times), default=None)
    return (timezone.now() - oldest).total_seconds() if oldest else 0.0


class SiteCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        playing = active_skills().values("player").distinct()
        last_vote = Vote.objects.aggregate(last=Max("pk"))["last"] or 0
        yield CounterMetricFamily("ringhunt_votes", "The id of the latest vote.", last_vote)
        gauges = {
            "fusion_lag_seconds": ("Age of the oldest answer not yet fused.", fusion_lag()),
            "queued_cells": ("Cells that want votes.", QueuedCell.objects.count()),
            "active_players": ("Players dealt to in ten minutes.", playing.count()),
            "failed_jobs": ("Work that is being retried or has stopped.", Failure.objects.count()),
            "disk_free_bytes": ("Room for the data folder.", disk_usage(settings.DATA_DIR).free),
        }
        for name, (meaning, value) in gauges.items():
            yield GaugeMetricFamily(f"ringhunt_{name}", meaning, value)

        owed = GaugeMetricFamily("ringhunt_owed_jobs", "Work that is owed.", labels=["task"])
        for task, count in backlog().items():
            owed.add_metric([task], count)
        yield owed

        slides = GaugeMetricFamily("ringhunt_slides", "Slides in each phase.", labels=["phase"])
        counts = dict(Reading.objects.values_list("phase").annotate(count=Count("pk")))
        for phase in Phase.values:
            slides.add_metric([phase], counts.get(phase, 0))
        yield slides
