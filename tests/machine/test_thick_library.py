"""`load_library --film thick`, `train` and `screen --film thick`, on drawn fields."""

import csv
import io

import numpy as np
import pytest
from django.core.management import CommandError

from fixtures.thick import draw_field
from gameserver.cells.models import Cell, Field, Spot
from gameserver.machine import queries
from gameserver.machine.marks import read_marks
from tests.machine.making import run, written
from vision.reading import read_image
from vision.thick.marks import Mark

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("in_process")]


def library(folder, count, more=""):
    fields = {f"f_{100 * n}.jpg": draw_field(n) for n in range(count)}
    written(folder, {name: field.jpeg() for name, field in fields.items()})
    rows = [
        f"{name},{thing.x},{thing.y},{thing.kind}\n"
        for name, field in fields.items()
        for thing in (*field.parasites, *field.white_cells)
    ]
    (folder / "marks.csv").write_text("".join(["file,x,y,label\n", *rows, more]))
    return "load_library", folder, "--film", "thick", "--marks", folder / "marks.csv"


def screened(folder, field):
    out, err = run("screen", "--film", "thick", written(folder, {"new.jpg": field.jpeg()}))
    rows = list(csv.DictReader(io.StringIO(out)))
    assert list(rows[0]) == ["file", "x", "y", "p_infected", "p_white_cell"]
    for column, things in (("p_infected", field.parasites), ("p_white_cell", field.white_cells)):
        best = sorted(rows, key=lambda row: -float(row[column]))[: len(things)]
        for thing in things:
            assert min(abs(int(r["x"]) - thing.x) + abs(int(r["y"]) - thing.y) for r in best) < 9
    return err


@pytest.mark.once
def test_marked_fields_are_loaded_once_and_learned(tmp_path):
    load = library(tmp_path / "library", 3, more="lost.jpg,5,5,vivax\n")
    out, err = run(*load)
    assert "18 infected" in out
    assert "lost.jpg: It has marks, but no such file was found." in err
    assert Spot.objects.filter(is_white=True).count() == 12
    assert "Added 0 cells" in run(*load)[0]
    assert (Field.objects.count(), Spot.objects.count()) == (3, Cell.objects.count())

    spot = Spot.objects.filter(is_white=True).first()
    assert np.max(read_image(bytes(spot.field.jpeg))[spot.y, spot.x]) < 150

    assert "(thick) is in use" in run("train")[0]
    assert queries.model_for(None) is None
    assert "by their stain" not in screened(tmp_path / "new", draw_field(9))


@pytest.mark.once
def test_with_no_library_objects_are_screened_by_their_stain(tmp_path):
    assert "by their stain" in screened(tmp_path, draw_field(9))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("f_0.jpg,5,5,platelet", "line 12: the label 'platelet' is not"),
        ("f_0.jpg,left,5,parasite", "line 12: the x 'left' is not a number"),
        ("f_0.jpg,5000,5,parasite", "outside its 640 by 480 pixels"),
    ],
)
def test_a_wrong_table_loads_nothing_and_names_the_cause(tmp_path, row, cause):
    with pytest.raises(CommandError, match=cause):
        run(*library(tmp_path, 1, more=row))
    assert not Cell.objects.exists()


def test_marks_are_read_as_a_spreadsheet_saves_them(tmp_path):
    rows = "a.jpg;P. Vivax;1 250;7,5;;\r\n" * 2 + "a.jpg;WBC;3;4;30;32\r\n"
    (path := tmp_path / "m.csv").write_text("\ufeffFile;Label;X (px);Y;Width;Height\r\n" + rows)
    assert read_marks(path) == {"a.jpg": [Mark(1250, 7.5, False), Mark(3, 4, True, 30, 32)]}
