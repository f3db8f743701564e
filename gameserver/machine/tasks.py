from collections.abc import Iterator

from gameserver.accounts.models import Clinic
from gameserver.jobs.owed import SITE, owed_task, wake
from gameserver.machine import actions, evidence, fetching, queries, schedule, training
from gameserver.machine.models import LibraryFetch, TrainedModel


def _fetch_owed() -> list[int]:
    return [SITE] if LibraryFetch.current().is_owed else []


@owed_task("machine.fetch_library", queue="vision", owed=_fetch_owed, sweep_seconds=10)
def fetch_library(_: int) -> None:
    if _fetch_owed():
        fetching.fetch()


def _site_owes() -> list[int]:
    owed = (
        schedule.unvetted_questions()
        or schedule.census_is_owed()
        or schedule.due().filter(clinic=None).exists()
    )
    return [SITE] if owed else []


@owed_task("machine.train", queue="vision", owed=_site_owes, sweep_seconds=5)
def train(_: int) -> None:
    """Count what there is to learn, train the site's models if due, and wake the clinics'."""
    for question in schedule.unvetted_questions():
        actions.vet_library(question)
    schedule.take_census()
    for syllabus in schedule.due().filter(clinic=None):
        training.train_library(question=syllabus.question_id, drawn=syllabus.is_drawn)
    for clinic_id in _clinics_due():
        wake("machine.train_clinic", clinic_id)


def _clinics_due() -> list[int]:
    return list(schedule.due().exclude(clinic=None).values_list("clinic", flat=True))


@owed_task("machine.train_clinic", queue="vision", owed=_clinics_due, sweep_seconds=10)
def train_clinic(clinic_id: int) -> None:
    for question in schedule.due().filter(clinic=clinic_id).values_list("question", flat=True):
        training.train_clinic(Clinic.objects.get(pk=clinic_id), question)


def _unscored_parasites(clinic: Clinic) -> Iterator[tuple[TrainedModel, list[int]]]:
    for question in queries.active_models().values_list("question", flat=True).distinct():
        if model := queries.model_for(clinic, question):
            cells = queries.confirmed_parasites(clinic, question=question)
            cells = cells.filter(is_drawn=True) if model.is_drawn else cells
            if ids := list(cells.exclude(analysis__model=model).values_list("pk", flat=True)):
                yield model, ids


def _clinics_to_rescore() -> list[int]:
    return [clinic.pk for clinic in Clinic.objects.all() if any(_unscored_parasites(clinic))]


@owed_task("machine.rescore_parasites", queue="vision", owed=_clinics_to_rescore, sweep_seconds=10)
def rescore_parasites(clinic_id: int) -> None:
    """A threshold rests on the scores that the model now in use gives the confirmed parasites."""
    for model, cells in _unscored_parasites(Clinic.objects.get(pk=clinic_id)):
        evidence.analyse(model, evidence.Scorer.of(model), cells)
