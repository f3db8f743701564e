"""`train` and `screen` on drawn crops, with real features and real child processes."""

import csv
import io

import numpy as np
import pytest
from django.core.management import CommandError

from gameserver.cells.models import Cell
from gameserver.machine import queries
from tests.factories import crop_png
from tests.machine.making import crops, run, written, zipped
from tests.vision.smears import CHROMATIN, photographed, saved, smear, spot

pytestmark = pytest.mark.django_db


@pytest.mark.once
def test_a_loaded_library_is_trained_on_and_then_screens_crops_and_fields(tmp_path, monkeypatch):
    run("load_library", written(tmp_path / "library", crops(infected=20, healthy=24)))
    out, _ = run("train")
    assert "(default) is in use" in out
    assert "20 infected and 24 healthy cells of 4 patients" in out
    assert "held out by patient" in out
    assert queries.model_for(None).figures["accuracy"] > 0.9

    field, centres = smear()
    spot(field, *centres[7] + 5, 4, CHROMATIN)
    files = {
        "=ring.png": crop_png(True, 100),
        "slide/field.jpg": saved(photographed(field), "JPEG", quality=95),
        "slide/broken.png": b"not an image",
        "more.zip": zipped({"plain.png": crop_png(False, 100)}),
    }
    monkeypatch.chdir(written(tmp_path, files))
    out, err = run("screen", "=ring.png", "gone.png", "slide", "more.zip", "--overlay", "drawn")
    header, ring, *cells, plain = csv.reader(io.StringIO(out))
    assert header == ["file", "x", "y", "p_infected"]
    assert (ring[0], plain[0]) == ("./=ring.png", "more.zip/plain.png")
    assert float(ring[3]) > 10 * float(plain[3])
    assert [row[0] for row in cells] == ["slide/field.jpg"] * len(centres)
    _, x, y, _ = max(cells, key=lambda row: float(row[3]))
    assert np.linalg.norm(centres[7] - (int(x), int(y))) < 4
    assert "slide/broken.png: The file is not a readable" in err
    assert "gone.png: The file cannot be opened" in err
    assert len(list((tmp_path / "drawn").glob("*.overlay.jpg"))) == 3
    assert Cell.objects.count() == 44

    assert run("screen", "gone.png")[0] == "file,x,y,p_infected\n"


@pytest.mark.once
@pytest.mark.usefixtures("in_process")
def test_the_papers_classifier_can_be_put_in_use(tmp_path):
    run("load_library", written(tmp_path, crops()))
    assert "(paper) is in use" in run("train", "--classifier", "paper")[0]
    rows = list(csv.DictReader(io.StringIO(run("screen", tmp_path)[0])))
    chances = [float(row["p_infected"]) for row in rows]
    assert min(chances[:6]) > max(chances[6:])


def test_with_no_library_both_commands_say_what_to_run(tmp_path):
    for command in (["train"], ["screen", tmp_path]):
        with pytest.raises(CommandError, match="load_library"):
            run(*command)
