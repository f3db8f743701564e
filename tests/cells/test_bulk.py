from gameserver.cells.actions import create_cells
from gameserver.cells.bulk import update_rows
from gameserver.cells.models import Cell


def test_each_row_gets_its_own_values_exactly_across_batches(db):
    cells = [Cell() for _ in range(620)]
    create_cells(cells, [b""] * len(cells))
    fields = ["name", "settled", "machine_evidence", "batch"]
    rows = [
        (cell.pk, f"'; -- %s {n}", (None, True, False)[n % 3], n / 7 if n else None, 2**40 + n)
        for n, cell in enumerate(cells[:-1])
    ]

    update_rows(Cell, fields, iter(rows))

    stored = list(Cell.objects.order_by("pk").values_list("pk", *fields))
    assert stored == [*rows, (cells[-1].pk, "", None, None, None)]


def test_a_column_of_nothing_but_nulls_is_written(db):
    cell = Cell(settled=True)
    create_cells([cell], [b""])

    update_rows(Cell, ["settled"], [(cell.pk, None)])

    assert Cell.objects.get().settled is None
