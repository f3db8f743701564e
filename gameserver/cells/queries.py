from collections.abc import Sequence

from gameserver.cells.models import Tile


def tiles_of(cell_ids: Sequence[int]) -> dict[int, bytes]:
    """Each cell's JPEG tile. Erased cells are left out."""
    rows = Tile.objects.filter(cell__in=cell_ids).values_list("cell", "jpeg")
    return {cell: bytes(jpeg) for cell, jpeg in rows}
