"""When training is owed."""

from datetime import timedelta

from django.db.models import F, Max, Q, QuerySet
from django.utils import timezone

from gameserver.accounts.models import Clinic
from gameserver.cells.models import Cell, Pool, ReferenceLabel
from gameserver.machine import lessons, queries
from gameserver.machine.models import Census, Syllabus, TrainedModel

# Cells that people settle leave no trace that is cheap to poll, so they are counted this often.
_CENSUS_INTERVAL = timedelta(minutes=5)
# A model is trained again when a class has changed by a fifth, and by at least this many cells.
_GROWTH = 0.2
_LEAST_INFECTED, _LEAST_HEALTHY = 10, 100


def request(clinic: Clinic | None, *, drawn: bool = False) -> None:
    # A counter, not a flag: a request that arrives in mid-training must outlive that training.
    Syllabus.objects.filter(pk=syllabus_of(clinic, drawn=drawn).pk).update(
        requested=F("requested") + 1
    )


def request_clinics() -> None:
    """Their models are built on the site's, so they follow when it changes."""
    Syllabus.objects.exclude(clinic=None).update(requested=F("requested") + 1)


def syllabus_of(clinic: Clinic | None, *, drawn: bool, lock: bool = False) -> Syllabus:
    rows = Syllabus.objects.select_for_update() if lock else Syllabus.objects.all()
    return rows.get_or_create(clinic=clinic, is_drawn=drawn)[0]


def due() -> QuerySet[Syllabus]:
    return Syllabus.objects.filter(requested__gt=F("served"))


def has_unvetted_cells() -> bool:
    return Cell.objects.filter(pool=Pool.UNVETTED, clinic=None, reference__isnull=False).exists()


def census_is_owed() -> bool:
    recent = Q(taken_at__gt=timezone.now() - _CENSUS_INTERVAL, last_label=_last_label())
    return not Census.objects.filter(recent).exists()


def take_census() -> None:
    """Request training wherever there is enough new to learn, or the model may not be used."""
    census = {"taken_at": timezone.now(), "last_label": _last_label()}
    for clinic in [None, *Clinic.objects.filter(is_sample=False)]:
        infected, healthy = lessons.count(lessons.material(clinic, drawn=False))
        before = syllabus_of(clinic, drawn=False)
        if _changed(before.infected, infected, _LEAST_INFECTED) or (
            _changed(before.healthy, healthy, _LEAST_HEALTHY)
        ):
            request(clinic)
    in_use = TrainedModel.objects.filter(state=TrainedModel.State.ACTIVE)
    for model in in_use.exclude(pk__in=queries.usable_versions().values("pk")):
        request(model.clinic, drawn=model.is_drawn)
    Census.objects.update_or_create(pk=1, defaults=census)


def _changed(before: int, now: int, least: int) -> bool:
    return abs(now - before) >= max(least, _GROWTH * before)


def _last_label() -> int:
    return ReferenceLabel.objects.aggregate(last=Max("pk"))["last"] or 0
