from collections.abc import Collection, Sequence
from io import BytesIO

from PIL import Image

from gameserver.cells.models import resting_turn
from gameserver.sql.statements import Statement
from vision import sheets

_tiles = Statement("SELECT cell_id, jpeg FROM cells_tile WHERE cell_id IN :cells")
_pieces_or_tiles = Statement("""
    SELECT cell_id, CASE WHEN cell_id IN :resting AND LENGTH(piece) > 0 THEN piece ELSE jpeg END
    FROM cells_tile WHERE cell_id IN :cells""")


def tiles_of(cell_ids: Collection[int]) -> dict[int, bytes]:
    """Each cell's JPEG tile. Erased cells are left out."""
    return {cell: bytes(jpeg) for cell, jpeg in _tiles(cells=cell_ids)}


def sheet_of(cell_ids: Sequence[int], turns: Sequence[int], columns: int) -> bytes:
    """Distinct cells as one JPEG. One whose slide was deleted since the deal is left black."""
    turn_of = dict(zip(cell_ids, turns, strict=True))
    resting = [cell for cell in cell_ids if turn_of[cell] == resting_turn(cell)]
    found = {cell: bytes(data) for cell, data in _pieces_or_tiles(cells=cell_ids, resting=resting)}
    fresh = [cell for cell, data in found.items() if data.startswith(sheets.JPEG_START)]
    made = sheets.encode_pieces([found[cell] for cell in fresh], [turn_of[cell] for cell in fresh])
    found.update(zip(fresh, made, strict=True))
    pieces = [found.get(cell, b"") for cell in cell_ids]
    if all(map(sheets.is_spliceable, pieces)):
        sheet = sheets.splice_sheet(pieces, columns)
        if len(sheet) <= sheets.MAX_BYTES_PER_TILE * len(pieces):
            return sheet
    tiles = tiles_of(cell_ids)
    return sheets.compose_sheet([tiles.get(cell) or _black() for cell in cell_ids], turns, columns)


def _black() -> bytes:
    encoded = BytesIO()
    Image.new("RGB", (sheets.TILE, sheets.TILE)).save(encoded, "JPEG")
    return encoded.getvalue()
