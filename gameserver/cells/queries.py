from collections.abc import Collection, Sequence

from django.db.models import QuerySet

from gameserver.cells.models import Tile
from gameserver.sql.prepared import Prepared


def tiles_of(cell_ids: Sequence[int]) -> dict[int, bytes]:
    """Each cell's JPEG tile. Erased cells are left out."""
    return {cell: bytes(jpeg) for cell, jpeg in _tiles(cell_ids)}


@Prepared
def _tiles(cell_ids: Collection[int]) -> QuerySet[Tile, tuple[int, bytes | memoryview]]:
    return Tile.objects.filter(cell__in=cell_ids).values_list("cell", "jpeg")
