import pytest
from django.core.management import CommandError

from gameserver.cells.models import Cell, Pool
from gameserver.machine import schedule
from gameserver.machine.library import label_and_donor
from tests.factories import crop_png
from tests.machine.making import crops, run, written, zipped
from tests.vision.smears import photographed, saved, smear

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("in_process")]

# One parasite is too few to vet, which spares these tests the training.
FEW = crops(infected=1, healthy=3)


def library():
    return dict(Cell.objects.exclude(pool=Pool.RETIRED).values_list("name", "reference"))


def test_a_zip_is_loaded_and_vetted_and_its_folder_then_adds_nothing(tmp_path):
    files = crops()
    (tmp_path / "cells.zip").write_bytes(zipped(files | {"Uninfected/Thumbs.db": b"litter"}))
    out, err = run("load_library", tmp_path / "cells.zip")
    assert "Added 14 cells: 6 infected, 8 healthy." in out
    assert "Thumbs.db" not in err
    assert set(Cell.objects.values_list("pool", flat=True)) == {Pool.TEACHING, Pool.CONTROL}
    assert set(Cell.objects.values_list("donor", flat=True)) == {"C1", "C2", "C3", "C4"}
    assert schedule.due().exists()

    pools = dict(Cell.objects.values_list("pk", "pool"))
    out, _ = run("load_library", written(tmp_path / "folder", files))
    assert "Added 0 cells" in out
    assert "14 already loaded" in out
    assert dict(Cell.objects.values_list("pk", "pool")) == pools


@pytest.mark.parametrize(
    ("path", "infected"),
    [
        ("cells.zip/cell_images/PARASITIZED/a.png", True),
        ("Healthy/a.png", False),
        ("infected/uninfected/a.png", False),
        ("cells\\Infected\\day 2\\a.png", True),
        ("infected.zip/a.png", True),
    ],
)
def test_the_nearest_folder_that_names_a_label_gives_it(path, infected):
    assert label_and_donor(path)[0] is infected


def test_without_nlms_names_the_other_folders_tell_patients_apart():
    paths = ["ann/infected/1.png", "ann/healthy/2.png", "bob/healthy/3.png"]
    first, same, other = (label_and_donor(path)[1] for path in paths)
    assert first == same != other


def test_each_file_left_out_is_named_with_its_cause_and_the_rest_are_loaded(tmp_path):
    bad = {
        "Parasitized/notes.txt": (b"notes", "not a readable"),
        "Parasitized/field.png": (saved(photographed(smear(9)[0])), "whole field"),
        "Other/stray.png": (crop_png(False, 20), "no folder named"),
        "Parasitized/twin.png": (crop_png(False, 21), "as infected and as healthy"),
        "Uninfected/twin.png": (crop_png(False, 21), "as infected and as healthy"),
    }
    files = FEW | {name: content for name, (content, _) in bad.items()}
    out, err = run("load_library", written(tmp_path, files))
    assert "5 unusable" in out
    assert len(library()) == len(FEW)
    for name, (_, cause) in bad.items():
        assert any(name.split("/")[1] in line and cause in line for line in err.splitlines())


@pytest.mark.parametrize(
    ("path", "cause"),
    [("missing", "does not exist"), ("loose", "No labelled crops"), ("cut.zip", "damaged")],
)
def test_a_path_with_no_labelled_crop_is_an_error_that_says_why(tmp_path, path, cause):
    written(tmp_path, {"loose/a.png": crop_png(), "cut.zip": zipped(FEW)[:500]})
    with pytest.raises(CommandError, match=cause):
        run("load_library", tmp_path / path)
    assert not library()


@pytest.mark.parametrize(
    "text",
    [
        "C2P0_cell_1.png\n",
        "\ufeffDisputed\r\n\r\n  c2p0_CELL_1.PNG \r\n",
        'file;note\n"Uninfected\\C2P0_cell_1.png";smudged\n',
    ],
)
def test_an_exclusion_list_is_read_as_people_save_it(tmp_path, text):
    (tmp_path / "list.txt").write_text(text)
    run("load_library", written(tmp_path / "cells", FEW), "--exclude", tmp_path / "list.txt")
    assert len(library()) == 3
    assert "C2P0_cell_1.png" not in library()


def test_excluding_a_cell_that_was_loaded_before_retires_it(tmp_path):
    cells = written(tmp_path / "cells", FEW)
    run("load_library", cells)
    (tmp_path / "list.txt").write_text("C2P0_cell_1.png")
    run("load_library", cells, "--exclude", tmp_path / "list.txt")
    assert Cell.objects.get(pool=Pool.RETIRED).name == "C2P0_cell_1.png"
