"""Making candidates of what players found on a thick field where the machine had none."""

from contextlib import suppress

from django.utils import timezone

from gameserver.diagnosis import new_cells
from gameserver.game.hunt import finds
from gameserver.game.hunt.reading import finds_on
from gameserver.game.models import Patch, SetAside
from gameserver.refusal import Refused
from gameserver.slides import marking
from gameserver.slides.models import Image


def place_finds(patch_id: int) -> None:
    """From then on, each is read and reviewed like any other candidate."""
    patch = finds.patches_owed().filter(pk=patch_id).select_related("frame").first()
    if patch is None:
        return
    being_read = Image.objects.filter(slide__reading__reads_until__gt=timezone.now())
    image = being_read.filter(view=patch.field_id).select_related("view").first()
    cells = []
    if image and image.view and _counts(patch):
        for place in finds_on(patch):
            with suppress(Refused):  # It is outside the lit part, or the image has just gone.
                found = marking.find_cell(image, marking.Tap(*image.view.in_photograph(*place)))
                if not isinstance(found, int):
                    found = marking.add_marked_cell(image, found, by_reviewer=False)
                cells.append(found)
        new_cells.admit_cells(image.slide_id)
    finds.add_votes(patch, cells)


def _counts(patch: Patch) -> bool:
    frame = patch.frame
    skills = frame.player.skills.filter(question=frame.question_id, is_informative=True)
    return frame.set_aside == SetAside.NO and skills.exists()
