"""`load_library --marks` on thin fields, and `screen --stages`."""

import csv
import io

import pytest
from django.core.management import CommandError

from fixtures.drawing import draw_stage
from fusion.tables import TableError
from gameserver.cells.models import Cell
from gameserver.machine.management.commands import screen
from gameserver.machine.marks import read_stage_marks
from gameserver.questions.models import STAGE
from tests.machine.making import crops, run, written
from tests.stages.making import add_examples
from tests.vision.films import view
from tests.vision.smears import saved
from vision.intake import extract
from vision.stages import NAMES, StageMark


def table(folder, *rows):
    (path := folder / "marks.csv").write_text("\n".join(["file,x,y,label", *rows]))
    return path


def test_only_cells_marked_with_one_stage_are_loaded_and_only_once(db, tmp_path):
    picture = saved(view(), "PNG")
    at = [f"a.png,{cell.x},{cell.y}" for cell in extract(picture).cells]
    rows = [f"{at[0]},ring", f"{at[1]},Gametocytes", f"{at[2]},ring", f"{at[2]},schizont"]
    marks = table(tmp_path, *rows, f"{at[3]},healthy", "lost.png,5,5,ring")
    load = ("load_library", written(tmp_path, {"a.png": picture}), "--marks", marks)

    out, err = run(*load)

    assert "Added 2 parasites" in out
    assert set(Cell.objects.values_list("question", "reference")) == {(STAGE, 0), (STAGE, 3)}
    for notice in ("two stages", "lost.png: It has marks", "name no stage", "needs 5 real"):
        assert notice in err
    assert "Added 0 parasites" in run(*load)[0]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a.png,5,5,rign", "line 2: the label 'rign' is not ring, trophozoite, schizont or"),
        ("a.png,5,5,vivax", "add --film thick"),
        ("a.png,left,5,ring", "the x 'left' is not a number"),
    ],
)
def test_a_table_that_cannot_be_used_says_why(tmp_path, row, cause):
    with pytest.raises(TableError, match=cause):
        read_stage_marks(table(tmp_path, row))


def test_stages_are_read_as_a_spreadsheet_saves_them(tmp_path):
    rows = "a.jpg;Ring form;1 250;7,5\r\n" * 2 + ";;;\r\na.jpg;SCHIZONT;3;4\r\n"
    (path := tmp_path / "m.csv").write_text("\ufeffStages\r\n\r\nFile;Label;X (px);Y\r\n" + rows)
    assert read_stage_marks(path) == ({"a.jpg": [StageMark(1250, 7.5, 0), StageMark(3, 4, 2)]}, 0)


@pytest.mark.once
def test_screen_adds_a_stage_column_once_there_are_real_examples(db, tmp_path, monkeypatch):
    run("load_library", written(tmp_path / "library", crops()))
    run("train", "--classifier", "paper")  # Whose features are not those that stages use.
    files = {f"{name}.png": saved(draw_stage(n, 101), "PNG") for n, name in enumerate(NAMES)}
    unseen = written(tmp_path / "unseen", files)
    add_examples(drawn=True)
    with pytest.raises(CommandError, match="load_library FOLDER --marks"):
        run("screen", "--stages", unseen)
    with pytest.raises(CommandError, match="for thin films"):
        run("screen", "--stages", "--film", "thick", unseen)

    add_examples()
    header, *rows = csv.reader(io.StringIO(run("screen", "--stages", unseen)[0]))

    assert header == ["file", "x", "y", "p_infected", "stage"]
    assert [row[4] for row in rows] == sorted(NAMES)
    assert [header[:4], *(row[:4] for row in rows)] == list(
        csv.reader(io.StringIO(run("screen", unseen)[0]))
    )
    monkeypatch.setattr(screen, "_WORTH_STAGING", 1.1)  # So that every cell counts as healthy.
    assert run("screen", "--stages", unseen)[0].count(",\n") == len(rows)
