import io

import numpy as np
import pytest
import tifffile
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from PIL import Image

from gameserver.projects import reading, uploading
from gameserver.projects.models import Upload, folder_of
from gameserver.questions.models import State
from gameserver.simulation.trial import zipped
from tests.factories import client_for, work
from tests.projects.makers import address, make_project, png, upload
from vision.pictures import shown

pytestmark = pytest.mark.django_db


@pytest.fixture
def project():
    return make_project(examples=0, pictures=0, state=State.DRAFT)


def counts(described):
    return [each["teaching"] + each["controls"] for each in described["examples"]]


def problems(project):
    return dict(project.problems.values_list("name", "reason"))


@pytest.mark.parametrize("as_zip", [False, True])
def test_a_folder_for_each_class_gives_teaching_pictures_and_controls(project, as_zip):
    folders = {"set/RED": 45, "Green/day 1": 3, "blue ": 1}
    files = {f"{name}/{n}.png": png() for name, count in folders.items() for n in range(count)}

    found = upload(project, "examples", files | {"set/.DS_Store": b"litter"}, as_zip=as_zip)

    stocks = [(each["teaching"], each["controls"], each["too_few"]) for each in found["examples"]]
    assert stocks == [(15, 30, False), (1, 2, True), (1, 0, True)]
    assert (found["files_waiting"], found["problems"], found["unmatched"]) == (0, 0, [])


@pytest.mark.parametrize(
    "table",
    [
        "fichier;classe\nC:\\data\\images\\a.png;red\nother/b.png;green\nc.png;blue\n",
        "id,label\na,red\nb,green\nc,blue\n",
        "file,label\na.png,red\nb.png,green\nc.png,blue\n",
        "Mine\n\nFilename;Class;Note\r\nimages\\A.PNG;Red;\r\n\r\n./b.png; GREEN ;x\r\nc;blue;\r\n",
        "\ufefflabel\timage\nred\timages/a.png\ngreen\tb.png\nblue\tc.png\nblue\tc.png",
    ],
)
@pytest.mark.parametrize("as_zip", [False, True])
def test_a_table_gives_classes_however_it_was_saved(project, table, as_zip):
    files = {"0.csv": table.encode()} | {f"images/{name}.png": png() for name in "abc"}

    found = upload(project, "examples", files, as_zip=as_zip)

    assert list(project.pictures.order_by("name").values_list("cell__reference", flat=True)) == [
        0,
        1,
        2,
    ]
    assert (found["problems"], found["unmatched"]) == (0, [])


def test_what_a_table_leaves_open_is_named(project):
    files = {name: png() for name in ("x/a.png", "y/a.png", "x/b.png", "x/c.png", "red/d.png")}
    table = b"file,label\na.png,red\nb.png,red\nb.png,blue\nc.png,mauve\nd.png,blue\ne.png,red\n"

    found = upload(project, "examples", files | {"t.csv": table, "u.csv": b"name,kind\na,b\n"})

    assert {name: reason[:20] for name, reason in problems(project).items()} == {
        "a.png": "Several examples hav",
        "x/b.png": "The table gives it m",
        "red/d.png": "It already has anoth",
        "e.png": "No example has this ",
        "u.csv": "found no header row ",
    }
    assert counts(found) == [1, 0, 0]
    assert {each["given_class"] for each in found["unmatched"]} == {"x", "y", "mauve"}


def test_a_folder_that_is_named_otherwise_waits_for_the_owner_to_match_or_remove_it(project):
    found = upload(
        project, "examples", {"rouge/1.png": png(), "rouge/2.png": png(), "3.png": png()}
    )
    assert [tuple(each.values()) for each in found["unmatched"]] == [("rouge", 2), ("", 1)]
    client, match = client_for(project.owner), address(project, "examples/match/")

    assert (
        client.post(match, {"given_class": "rouge", "class_number": 3}, format="json").status_code
        == 409
    )
    client.post(match, {"given_class": "rouge", "class_number": 0}, format="json")
    found = client.post(match, {"given_class": "", "class_number": None}, format="json").json()

    assert (counts(found), found["unmatched"], project.pictures.count()) == ([2, 0, 0], [], 2)


def test_a_bad_file_is_named_and_the_others_are_kept(project):
    files = {"a.png": png(), "notes.txt": b"words", "cut.png": png()[:60], "empty.png": b""}

    assert upload(project, "pictures", files)["pictures"] == 1

    assert problems(project) == {
        "notes.txt": "The file is not a readable JPEG, PNG, WebP, BMP or TIFF image.",
        "cut.png": "The image is damaged or incomplete.",
        "empty.png": "The file is empty.",
    }


def test_sending_again_adds_nothing_and_copies_share_one_cell(project):
    same = png()
    for _ in range(2):
        upload(project, "pictures", {"a.png": same, "copy of a.png": same})
        found = upload(project, "examples", {"red/a.png": same, "blue/a.png": same})

    assert (found["pictures"], counts(found)) == (2, [1, 0, 0])
    assert project.pictures.filter(is_example=False).values("cell").distinct().count() == 1
    assert list(problems(project)) == ["blue/a.png"]


def test_copies_of_an_example_that_are_given_two_classes_are_named(project):
    one, two = png(), png()
    table = b"file,label\nx.png,red\ny.png,blue\n"
    upload(project, "examples", {"x.png": one, "y.png": one, "t.csv": table})
    found = upload(
        project, "examples", {f"{name}.zip": zipped([("1.png", two)]) for name in ("red", "blue")}
    )

    assert (list(problems(project)), counts(found)) == (["x.png", "1.png"], [1, 0, 0])


def test_a_worker_that_stops_goes_on_where_it_was(project, monkeypatch):
    monkeypatch.setattr(reading, "_BATCH_FILES", 2)
    monkeypatch.setattr(reading, "_BATCHES_PER_TURN", 1)
    archive = io.BytesIO(zipped((f"{n}.png", png()) for n in range(5)))
    uploading.add_files(project, [("five.zip", archive)], is_examples=False)

    reading.read_some()
    assert (project.pictures.count(), Upload.objects.get().entries_read) == (2, 2)
    work()

    assert sorted(project.pictures.values_list("name", flat=True)) == [f"{n}.png" for n in range(5)]


def test_a_lost_file_does_not_hold_up_the_others(project):
    files = [(name, io.BytesIO(png())) for name in ("lost.png", "kept.png")]
    uploading.add_files(project, files, is_examples=False)
    default_storage.delete(Upload.objects.get(name="lost.png").file.name)

    work()

    assert (list(problems(project)), project.pictures.get().name) == (["lost.png"], "kept.png")


def test_a_damaged_zip_and_too_many_pictures_are_refused_at_once(project, monkeypatch):
    monkeypatch.setattr(uploading, "MOST_PICTURES", 3)
    archive = zipped((f"{n}.png", b"") for n in range(4))
    for data, code in ((archive[:-30], "bad_zip"), (archive, "too_many_pictures")):
        sent = {"files": ContentFile(data, "many.zip")}
        reply = client_for(project.owner).post(
            address(project, "pictures/"), sent, format="multipart"
        )
        assert reply.json()["code"] == code
    assert not default_storage.exists(folder_of(project.pk))


def _tiff(pixels, **options):
    tifffile.imwrite(file := io.BytesIO(), pixels, **options)
    return file.getvalue()


def _saved(picture, kind):
    picture.save(file := io.BytesIO(), kind)
    return file.getvalue()


@pytest.mark.once
def test_a_grey_picture_looks_the_same_in_any_format_and_depth():
    grey = np.tile(np.arange(0, 256, 5, dtype=np.uint8), (9, 1))
    deep = grey.astype(np.uint16) << 4
    files = [
        _saved(Image.fromarray(grey), "PNG"),
        _saved(Image.fromarray(grey).convert("LA"), "PNG"),
        _saved(Image.fromarray(deep), "PNG"),
        _saved(Image.fromarray(grey), "BMP"),
        _tiff(grey),
        _tiff(deep),
        _tiff(deep + 31_000),
        _tiff(deep.astype(np.int16) - 1000),
        _tiff(grey * np.float32(400)),
        _tiff(255 - grey, photometric="miniswhite"),
        _tiff(grey / np.float32(255)),
    ]
    assert len({shown(data).digest for data in files}) == 1
    assert shown(_tiff(grey > 99, photometric="minisblack")) == shown(
        _saved(Image.fromarray(grey > 99), "PNG")
    )


@pytest.mark.once
def test_a_black_drawing_on_nothing_can_be_seen():
    drawing = Image.new("RGBA", (40, 40))
    drawing.paste("black", (0, 0, 16, 40))
    tile = Image.open(io.BytesIO(shown(_saved(drawing, "PNG")).tile)).convert("L")
    assert (tile.getpixel((5, 5)), tile.getpixel((35, 5))) == (0, 128)
