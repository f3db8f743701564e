import pytest

from gameserver.cells.actions import create_cells
from gameserver.cells.models import Cell
from gameserver.game.models import Skill
from gameserver.game.players import skill_of
from gameserver.sql.bulk import update_rows
from tests.factories import make_player


def test_each_row_gets_its_own_values_exactly(db):
    cells = [Cell() for _ in range(20)]
    create_cells(cells, [b""] * len(cells))
    fields = ["name", "settled", "machine_evidence", "batch"]
    rows = [
        (cell.pk, f"'; -- %s {n}", (None, True, False)[n % 3], n / 7 if n else None, 2**40 + n)
        for n, cell in enumerate(cells[:-1])
    ]

    update_rows(Cell, fields, iter(rows))

    stored = list(Cell.objects.order_by("pk").values_list("pk", *fields))
    assert stored == [*rows, (cells[-1].pk, "", None, None, None)]


def test_json_fields_take_objects_and_a_number_that_is_not_finite_is_refused(db):
    skill = skill_of(make_player())

    update_rows(Skill, ["doubt", "consensus_counts"], [(skill.pk, {"a": [0.1, None]}, None)])
    with pytest.raises(ValueError, match="not JSON compliant"):
        update_rows(Skill, ["weight_infected"], [(skill.pk, float("nan"))])

    stored = Skill.objects.get(consensus_counts__isnull=True)
    assert (stored.doubt, stored.weight_infected) == ({"a": [0.1, None]}, skill.weight_infected)


def test_a_column_of_nothing_but_nulls_is_written(db):
    cell = Cell(settled=True)
    create_cells([cell], [b""])

    update_rows(Cell, ["settled"], [(cell.pk, None)])

    assert Cell.objects.get().settled is None
