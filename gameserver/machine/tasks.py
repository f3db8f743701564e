from django.db.models import QuerySet

from gameserver.accounts.models import Clinic
from gameserver.cells.models import Cell
from gameserver.jobs.owed import SITE, owed_task, wake
from gameserver.machine import actions, evidence, fetching, queries, schedule, training
from gameserver.machine.models import LibraryFetch, TrainedModel


def _fetch_owed() -> list[int]:
    return [SITE] if LibraryFetch.current().is_owed else []


@owed_task("machine.fetch_library", queue="vision", owed=_fetch_owed)
def fetch_library(_: int) -> None:
    if _fetch_owed():
        fetching.fetch()


def _site_owes() -> list[int]:
    owed = (
        schedule.has_unvetted_cells()
        or schedule.census_is_owed()
        or schedule.due().filter(clinic=None).exists()
    )
    return [SITE] if owed else []


@owed_task("machine.train", queue="vision", owed=_site_owes)
def train(_: int) -> None:
    """Count what there is to learn, train the site's models if due, and wake the clinics'."""
    if schedule.has_unvetted_cells():
        actions.vet_library()
    schedule.take_census()
    for syllabus in schedule.due().filter(clinic=None):
        training.train_library(drawn=syllabus.is_drawn)
    for clinic_id in _clinics_due():
        wake("machine.train_clinic", clinic_id)


def _clinics_due() -> list[int]:
    return list(schedule.due().exclude(clinic=None).values_list("clinic", flat=True))


@owed_task("machine.train_clinic", queue="vision", owed=_clinics_due)
def train_clinic(clinic_id: int) -> None:
    if clinic_id in _clinics_due():
        training.train_clinic(Clinic.objects.get(pk=clinic_id))


def _unscored_parasites(clinic: Clinic, model: TrainedModel) -> QuerySet[Cell]:
    parasites = queries.confirmed_parasites(clinic).exclude(analysis__model=model)
    return parasites.filter(is_drawn=True) if model.is_drawn else parasites


def _clinics_to_rescore() -> list[int]:
    return [
        clinic.pk
        for clinic in Clinic.objects.all()
        if (model := queries.model_for(clinic)) and _unscored_parasites(clinic, model).exists()
    ]


@owed_task("machine.rescore_parasites", queue="vision", owed=_clinics_to_rescore)
def rescore_parasites(clinic_id: int) -> None:
    """A threshold rests on the scores that the model now in use gives the confirmed parasites."""
    clinic = Clinic.objects.get(pk=clinic_id)
    model = queries.model_for(clinic)
    if model and (cells := list(_unscored_parasites(clinic, model).values_list("pk", flat=True))):
        evidence.analyse(model, evidence.Scorer.of(model), cells)
