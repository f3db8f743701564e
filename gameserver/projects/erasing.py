"""Clearing away a deleted project. Its bare rows stay, since anonymous votes name them."""

from contextlib import suppress

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet

from gameserver.cells.library import assign_pools
from gameserver.cells.models import Pool
from gameserver.projects.actions import forget_cells
from gameserver.projects.models import folder_of
from gameserver.questions.models import Project, State

_BATCH = 500


def to_erase() -> QuerySet[Project]:
    return Project.objects.filter(state=State.DELETED).exclude(title="")


def erase_some(project: Project) -> None:
    """One batch of its pictures or, once they are gone, all the rest."""
    if cells := list(project.pictures.values_list("cell", flat=True)[:_BATCH]):
        with transaction.atomic():
            pictures = project.pictures.filter(cell__in=cells)
            examples = pictures.filter(is_example=True).values_list("cell", flat=True)
            if retired := dict.fromkeys(examples, Pool.RETIRED):
                assign_pools(retired)
            pictures.delete()
            forget_cells(project, cells)
        return
    project.uploads.all().delete()
    folder = folder_of(project.pk)
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(folder)[1]:
            default_storage.delete(f"{folder}/{name}")
    _erase_words(project)


@transaction.atomic
def _erase_words(project: Project) -> None:
    project.problems.all().delete()
    project.guests.clear()
    project.teams.clear()
    question = project.questions.get()
    question.title, question.classes = "", [["", ""]] * len(question.classes)
    question.save(update_fields=["title", "classes"])
    project.title = project.description = ""
    project.save(update_fields=["title", "description"])
