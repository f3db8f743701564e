"""Votes on parasites that no candidate covered. `diagnosis` gives each such tap its cell."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import QuerySet

from gameserver.game.models import Answer, Frame, Part, Patch, Stage, Vote


def patches_owed() -> QuerySet[Patch]:
    """They wait until their player has been weighed on the same frame."""
    return Patch.objects.filter(has_finds=True, frame__stage__gte=Stage.WEIGHED)


@transaction.atomic
def add_votes(patch: Patch, cell_ids: Collection[int]) -> None:
    """Add the cells to the patch's frame as if they had been dealt, and have it fused again."""
    frame = Frame.objects.select_for_update(no_key=True).get(pk=patch.frame_id)
    if new := sorted(set(cell_ids).difference(frame.slide_cells)):
        frame.layout += [[cell, Part.SLIDE, None, 0] for cell in new]
        frame.answers = [*(frame.answers or ()), *[Answer.INFECTED] * len(new)]
        frame.stage = Stage.WEIGHED
        frame.save(update_fields=["layout", "answers", "stage"])
        vote = {"frame": frame, "player_id": frame.player_id, "is_control": False}
        votes = [Vote(cell_id=cell, answer=Answer.INFECTED, **vote) for cell in new]
        Vote.objects.bulk_create(votes, ignore_conflicts=True)
    Patch.objects.filter(pk=patch.pk).update(has_finds=False)
