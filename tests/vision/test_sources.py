import io
import struct
import subprocess
import sys
import zipfile

import pytest

from vision.errors import Unusable
from vision.limits import MAX_ARCHIVE_ENTRIES
from vision.sources import check_archive, walk

FILES = {"b/2.png": b"two", "a.png": b"one", "b/3.png": b"three"}
LITTER = ["__MACOSX/b/._2.png", ".DS_Store", "b/Thumbs.db", "b/._3.png", "THUMBS.DB"]
FLAGS, EXPANDED_SIZE = 8, 24  # offsets in a record of a zip's index


def zipped(files, method=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def with_first_record(data, offset, value):
    start = data.index(b"PK\x01\x02") + offset
    return data[:start] + value + data[start + len(value) :]


def outcomes(sources):
    found = []
    for source in list(sources):
        try:
            found.append(source.read())
        except Unusable as error:
            found.append(str(error))
    return found


def test_a_folder_and_its_zip_give_the_same_files_in_order_without_litter(tmp_path):
    everything = FILES | dict.fromkeys(LITTER, b"litter")
    for name, data in everything.items():
        (tmp_path / "slide" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "slide" / name).write_bytes(data)
    (tmp_path / "slide.bin").write_bytes(zipped(everything | {"b/": b""}))
    for path in (tmp_path / "slide", tmp_path / "slide.bin"):
        assert [source.name for source in walk(path)] == [f"{path}/{n}" for n in sorted(FILES)]
        assert outcomes(walk(path)) == [b"one", b"two", b"three"]


def test_an_upload_is_a_zip_by_its_content_not_its_name():
    assert len(list(walk(io.BytesIO(zipped(FILES)), "field.jpg"))) == 3
    assert outcomes(walk(io.BytesIO(b"pixels"), "cells.zip")) == [b"pixels"]
    assert not list(walk(io.BytesIO(b"litter"), "slide/.DS_Store"))


def test_a_missing_file_fails_on_reading(tmp_path):
    assert "no such file" in outcomes(walk(tmp_path / "gone.png"))[0]


def test_a_link_back_to_its_own_folder_is_not_followed(tmp_path):
    (tmp_path / "a.png").write_bytes(b"one")
    (tmp_path / "again").symlink_to(tmp_path)
    assert outcomes(walk(tmp_path)) == [b"one"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zipped(FILES).replace(b"two", b"owt"), "damaged"),
        (with_first_record(zipped(FILES), FLAGS, b"\1"), "password"),
        (with_first_record(zipped(FILES), EXPANDED_SIZE, struct.pack("<I", 2 * 10**8)), "150 MB"),
        (with_first_record(zipped(FILES), EXPANDED_SIZE, struct.pack("<I", 1)), "damaged"),
        (zipped(FILES | {"b/2.png": zipped(FILES)}), "zip inside a zip"),
    ],
    ids=["damaged", "encrypted", "huge", "understated", "nested"],
)
def test_a_bad_entry_fails_alone(data, cause):
    first, bad, last = outcomes(walk(io.BytesIO(data), "slide.zip"))
    assert (first, last) == (b"one", b"three")
    assert cause in bad


def test_a_method_that_expands_without_bound_is_refused_by_name():
    data = zipped({"a.png": b"one"}, zipfile.ZIP_BZIP2)
    assert "Deflate" in outcomes(walk(io.BytesIO(data), "slide.zip"))[0]


def test_a_cut_off_zip_is_one_failure():
    (message,) = outcomes(walk(io.BytesIO(zipped(FILES)[:-30]), "slide.zip"))
    assert message == "The zip is damaged or incomplete."


def index_of(entries):
    """A zip whose index repeats one record, and whose end record admits to only one."""
    data = zipped({"cell_images/Parasitized/C100P61ThinF_IMG_20150918_144104_cell_162.png": b""})
    start, end = data.index(b"PK\x01\x02"), data.index(b"PK\x05\x06")
    index = data[start:end] * entries
    ending = data[end : end + 12] + struct.pack("<I", len(index)) + data[end + 16 :]
    return io.BytesIO(data[:start] + index + ending)


def test_a_zip_the_size_of_nlms_whole_set_passes():
    file = index_of(27_560)
    check_archive(file)
    assert file.tell() == 0


@pytest.mark.parametrize("entries", [MAX_ARCHIVE_ENTRIES + 1, 200_000])
def test_too_many_entries_are_refused_whatever_the_zip_declares(entries):
    with pytest.raises(Unusable, match="60,000 entries"):
        check_archive(index_of(entries))


def test_a_zip_that_expands_too_far_is_refused():
    data = with_first_record(zipped(FILES), EXPANDED_SIZE, struct.pack("<I", 4_100_000_000))
    with pytest.raises(Unusable, match="4,000 MB"):
        check_archive(io.BytesIO(data))


def test_what_the_web_process_imports_loads_no_opencv():
    code = "import sys, vision.sources, vision.sheets, vision.extraction; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "vision.sheets" in modules
    assert "cv2" not in modules


@pytest.mark.parametrize(
    ("parts", "kind"),
    [
        (["[Content_Types].xml", "word/document.xml"], "Word document"),
        (["[Content_Types].xml", "xl/workbook.xml"], "Excel workbook"),
        (["[Content_Types].xml", "ppt/presentation.xml"], "PowerPoint"),
        (["mimetype", "content.xml", "META-INF/manifest.xml"], "OpenDocument"),
        (["mimetype", "META-INF/container.xml"], "e-book"),
        (["Index/Document.iwa", "Metadata/Properties.plist", "preview.jpg"], "Pages"),
    ],
)
def test_a_document_is_refused_as_one_wherever_it_lies_and_however_named(tmp_path, parts, kind):
    document = zipped(dict.fromkeys([*parts, "media/image1.png"], b"pixels"))
    (tmp_path / "cells.zip").write_bytes(document)
    for origin in (tmp_path, io.BytesIO(document), io.BytesIO(zipped({"form": document}))):
        (outcome,) = outcomes(walk(origin))
        assert kind in outcome


def test_a_zip_of_images_is_no_document_for_the_names_in_it():
    files = {"word/1.png": b"one", "xl/2.png": b"two", "content.xml": b"notes"}
    assert outcomes(walk(io.BytesIO(zipped(files)))) == [b"notes", b"one", b"two"]
