from collections.abc import Iterable

from gameserver.jobs.owed import owed_task
from gameserver.slides import actions, cutting, queries
from gameserver.slides.models import Slide


def _slides_to_cut() -> Iterable[int]:
    uploads = queries.stored_uploads().filter(slide__deleted_at=None)
    return uploads.values_list("slide", flat=True).distinct()


@owed_task("slides.cut", queue="vision", owed=_slides_to_cut)
def cut(slide_id: int) -> None:
    if slide_id in _slides_to_cut():
        cutting.cut_some(Slide.objects.get(pk=slide_id))


def _slides_to_clear_away() -> Iterable[int]:
    return Slide.objects.filter(has_files_to_remove=True).values_list("pk", flat=True)


@owed_task("slides.remove_files", queue="vision", owed=_slides_to_clear_away)
def remove_files(slide_id: int) -> None:
    for slide in Slide.objects.filter(pk=slide_id, has_files_to_remove=True):
        actions.remove_files(slide)
