"""A month's random sample for second reading: five negatives and five weak positives."""

import math
import random
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta

from django.db import transaction
from django.utils import timezone

from gameserver.accounts import audit
from gameserver.accounts.models import Clinic, User
from gameserver.jobs.owed import wake
from gameserver.refusal import Refused
from gameserver.reports.clinics import lock_clinic
from gameserver.reports.models import Sampling
from gameserver.reports.quality import second_readings
from gameserver.reports.records.register import Line, Verdict
from gameserver.reports.records.returns import Return

_OF_EACH = 5
_WEAK_PER_UL = 2000  # Our own limit: a quarter of a parasite for each white cell.


def last_month() -> date:
    return (timezone.localdate().replace(day=1) - timedelta(days=1)).replace(day=1)


@transaction.atomic
def draw(actor: User | None, clinic: Clinic, month: date) -> int:
    """Fill the month's sample, as far as slides and readers allow. Returns how many were sent."""
    lines = list(Return(lock_clinic(clinic), month).lines)
    random.shuffle(lines)
    lines.sort(key=_strength)  # With too few weak positives, the next weakest follow.
    before = second_readings.seconds().filter(slide__clinic=clinic)
    sampled = dict(before.order_by("is_sampled").values_list("slide", "is_sampled"))
    sent = 0
    for verdict in (Verdict.NONE_SEEN, Verdict.POSITIVE):
        slides = [line.slide for line in lines if line.is_in(result=verdict)]
        wanted = sent + _OF_EACH - sum(sampled.get(slide.pk, False) for slide in slides)
        for slide in slides:
            if sent < wanted and slide.pk not in sampled:
                with suppress(Refused):
                    second_readings.send(actor, slide, is_sampled=True)
                    sent += 1
    return sent


def _strength(line: Line) -> float:
    result = line.report and line.report.findings.result
    if result and result.is_positive:
        return math.inf if result.per_ul is None else max(result.per_ul, _WEAK_PER_UL)
    return 0


@transaction.atomic
def set_monthly(actor: User, clinic: Clinic, *, is_on: bool) -> None:
    if is_on == Sampling.objects.filter(clinic=lock_clinic(clinic)).exists():
        return
    if is_on:
        Sampling.objects.create(clinic=clinic)
        wake("reports.draw_sample", clinic.pk)
    else:
        Sampling.objects.filter(clinic=clinic).delete()
    audit.record(actor, "clinic.sampling_changed", clinic, monthly=is_on)


def clinics_due() -> Iterable[int]:
    return Sampling.objects.exclude(drawn_for=last_month()).values_list("clinic", flat=True)


@transaction.atomic
def draw_if_due(clinic_id: int) -> None:
    clinic, month = lock_clinic(Clinic(pk=clinic_id)), last_month()
    if Sampling.objects.filter(clinic=clinic).exclude(drawn_for=month).update(drawn_for=month):
        draw(None, clinic, month)
