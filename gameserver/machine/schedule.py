"""When training is owed."""

from datetime import timedelta

from django.db.models import F, Max, Q, QuerySet
from django.utils import timezone

from gameserver.accounts.models import Clinic
from gameserver.cells.models import Cell, Pool, ReferenceLabel
from gameserver.machine import lessons, queries
from gameserver.machine.models import Census, Scope, Syllabus, TrainedModel
from gameserver.questions.models import Question

# Cells that people settle leave no trace that is cheap to poll, so they are counted this often.
_CENSUS_INTERVAL = timedelta(minutes=5)
# A model is trained again when a class has changed by a fifth, and by at least this many cells.
_GROWTH = 0.2
_LEAST_INFECTED, _LEAST_HEALTHY = 10, 100


def request(scope: Scope) -> None:
    # A counter, not a flag: a request that arrives in mid-training must outlive that training.
    Syllabus.objects.filter(pk=syllabus_of(scope).pk).update(requested=F("requested") + 1)


def request_clinics(question: str) -> None:
    """Their models are built on the site's, so they follow when it changes."""
    Syllabus.objects.filter(question=question).exclude(clinic=None).update(
        requested=F("requested") + 1
    )


def syllabus_of(scope: Scope, *, lock: bool = False) -> Syllabus:
    rows = Syllabus.objects.select_for_update() if lock else Syllabus.objects.all()
    return rows.get_or_create(**scope.fields)[0]


def due() -> QuerySet[Syllabus]:
    return Syllabus.objects.filter(requested__gt=F("served"))


def unvetted_questions() -> set[str]:
    cells = Cell.objects.filter(pool=Pool.UNVETTED, clinic=None, reference__isnull=False)
    return set(cells.values_list("question", flat=True).distinct())


def census_is_owed() -> bool:
    recent = Q(taken_at__gt=timezone.now() - _CENSUS_INTERVAL, last_label=_last_label())
    return not Census.objects.filter(recent).exists()


def take_census() -> None:
    """Request training wherever there is enough new to learn, or the model may not be used."""
    census = {"taken_at": timezone.now(), "last_label": _last_label()}
    clinics = [None, *Clinic.objects.filter(is_sample=False)]
    for question in Question.objects.filter(classes=[]).values_list("pk", flat=True):
        for scope in (Scope(question, clinic) for clinic in clinics):
            infected, healthy = lessons.count(lessons.material(scope))
            before = syllabus_of(scope)
            if _changed(before.infected, infected, _LEAST_INFECTED) or (
                _changed(before.healthy, healthy, _LEAST_HEALTHY)
            ):
                request(scope)
        in_use = queries.versions(question).filter(state=TrainedModel.State.ACTIVE)
        for model in in_use.exclude(pk__in=queries.usable_versions(question).values("pk")):
            request(Scope.of(model))
    Census.objects.update_or_create(pk=1, defaults=census)


def _changed(before: int, now: int, least: int) -> bool:
    return abs(now - before) >= max(least, _GROWTH * before)


def _last_label() -> int:
    return ReferenceLabel.objects.aggregate(last=Max("pk"))["last"] or 0
