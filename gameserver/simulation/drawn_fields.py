"""The drawn thick fields that the hunt uses until a library of real ones is loaded."""

from django.db import transaction

from gameserver.cells import library
from gameserver.cells.actions import create_field
from gameserver.cells.models import Field, Pool, Spot
from gameserver.game.hunt.choosing import pool_of_field
from gameserver.jobs.child_process import run_apart
from gameserver.questions.models import THICK
from gameserver.simulation import drawings

_FIELDS = 9


def load_drawn_fields(count: int = _FIELDS) -> None:
    """Unless the site has them. Their labels are certain, so they go straight to the pools."""
    if Field.objects.filter(question=THICK, is_drawn=True, clinic=None).exists():
        return
    drawn = run_apart(drawings.thick_fields, count, seconds=300)
    with transaction.atomic():
        pools: dict[int, Pool] = {}
        for number, (view, things) in enumerate(drawn):
            field = create_field(view, THICK, None, drawn=True)
            crops = [
                library.Crop("", f"drawn {number} {n}", "", kind == "parasite", at.tile, at.stain)
                for n, (kind, at) in enumerate(things)
            ]
            cells = library.add_crops(crops, THICK, drawn=True)
            Spot.objects.bulk_create(
                field.spot_at(cell, at.x, at.y, is_white=kind == "white cell")
                for cell, (kind, at) in zip(cells, things, strict=True)
            )
            pools |= {cell.pk: pool_of_field(field.pk) for cell in cells}
        library.assign_pools(pools)
