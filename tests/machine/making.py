"""Libraries of drawn crops, and stand-in features on which training takes no time."""

import io
import zipfile

import numpy as np
from django.core.management import call_command

from gameserver.cells.actions import append_labels, create_cells
from gameserver.cells.models import Cell, LabelSource
from gameserver.machine import evidence
from tests.factories import crop_png
from vision.intake import extract


def crops(infected=6, healthy=8, folders=("Parasitized", "Uninfected")):
    """Each file's bytes by its path, named as NLM's are, of four patients."""
    return {
        f"{folder}/C{seed % 4 + 1}P{int(label)}_cell_{seed}.png": crop_png(label, seed)
        for folder, label, count in zip(folders, (True, False), (infected, healthy), strict=True)
        for seed in range(count)
    }


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def written(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def run(*arguments):
    """A command's standard output and standard error."""
    out, err = io.StringIO(), io.StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def add_cells(infected, healthy, *, sign=0, labelled=True, **fields):
    """Cells of eight patients, with three features. Number `sign` is raised in the infected.

    Returns their ids, the infected first.
    """
    labels = np.arange(infected + healthy) < infected
    cells = [Cell(donor=f"patient {place % 8}", **fields) for place in range(len(labels))]
    create_cells(cells, [extract(crop_png()).cells[0].tile] * len(cells))
    ids = [cell.pk for cell in cells]
    rows = np.random.default_rng(Cell.objects.count()).normal(size=(len(ids), 3))
    rows[:, sign] += 5 * labels
    evidence.store_features(dict(zip(ids, rows, strict=True)))
    if labelled:
        source = LabelSource.REVIEW if "clinic" in fields else LabelSource.PUBLISHED
        append_labels(dict(zip(ids, labels.tolist(), strict=True)), source)
    return ids
