"""A project as one zip, laid out as a folder for each class, which training libraries read."""

import re
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import IO
from zipfile import ZipFile, ZipInfo

from django.template.loader import render_to_string

from gameserver.consensus.models import SETTLED
from gameserver.game.models import LABELS
from gameserver.game.queries import current_fit
from gameserver.projects import queries, results
from gameserver.projects.models import Picture
from gameserver.questions.models import Project
from gameserver.rest.spreadsheet import write_table

Row = Sequence[object]


class _Names:
    """Hands out names that are safe to unpack on any system, and distinct in any letter case."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def within(self, folder: str, wanted: str) -> str:
        safe = PurePosixPath(_safe(wanted))
        name = plain = f"{folder}{safe}"
        while self._uses[name.casefold()]:
            self._uses[plain.casefold()] += 1
            name = f"{folder}{safe.stem}-{self._uses[plain.casefold()]}{safe.suffix}"
        self._uses[name.casefold()] = 1
        return name


def _safe(name: str) -> str:
    return re.sub(r"[^\w+.() -]", "_", name)[-100:].strip(". ") or "_"


def write_project(project: Project, file: IO[bytes]) -> None:
    question, names = project.questions.get(), _Names()
    classes = [choice.name for choice in question.choices]
    folders = [
        names.within("", name if name == _safe(name) else f"{n} {name}")
        for n, name in enumerate(classes)
    ]
    fit, tasks = current_fit(question.pk).of_classes, dict[int, str]()

    def add(picture: Picture, folder: str) -> str:
        name = names.within(f"{folder}/", PurePosixPath(picture.name).name)
        with picture.file.open("rb") as original, archive.open(ZipInfo(name), "w") as copy:
            shutil.copyfileobj(original, copy)
        tasks.setdefault(picture.cell_id, name)
        return name

    def pictures() -> Iterator[Row]:
        for picture in queries.pictures_of(project).iterator():
            found = picture.cell.consensus
            label = "" if found.label is None else classes[found.label]
            is_settled = found.status in SETTLED
            name = add(
                picture, f"labelled/{folders[found.label or 0]}" if is_settled else "unsettled"
            )
            chances = [round(p, 6) for p in found.probabilities or []] or [None] * len(classes)
            yield (
                name,
                picture.name,
                picture.archive,
                label,
                found.label,
                found.status,
                found.votes,
                *chances,
            )

    def examples() -> Iterator[Row]:
        for picture in queries.examples_of(project).exclude(cell__reference=None).iterator():
            label = int(picture.cell.reference or 0)
            yield (
                add(picture, f"examples/{folders[label]}"),
                picture.name,
                picture.archive,
                classes[label],
                label,
            )

    def votes() -> Iterator[Row]:
        for standing in (
            results.votes_on_pictures(question.pk),
            results.first_answers(question.pk),
        ):
            rows = standing.order_by("pk").values_list("cell", "player__user__username", "answer")
            for cell, nickname, answer in rows.iterator():
                if cell in tasks and answer in LABELS:
                    yield tasks[cell], nickname, classes[LABELS[answer]]

    with ZipFile(file, "w") as archive:
        labelled, known = list(pictures()), list(examples())
        columns = ["file", "original_name", "original_zip", "label", "class_number"]
        tables = {
            "labels.csv": (
                [*columns, "status", "votes", *(f"p_{name}" for name in classes)],
                labelled,
            ),
            "examples.csv": (columns, known),
            "votes.csv": (["task", "worker", "label"], votes()),
            "gold.csv": (["task", "label"], [(name, label) for name, *_, label, _number in known]),
        }
        for name, (header, rows) in tables.items():
            with archive.open(ZipInfo(name), "w", force_zip64=True) as table:
                write_table(table, header, rows)
        context = {
            "project": project,
            "question": question,
            "is_calibrated": fit and fit.calibrated,
        }
        archive.writestr(ZipInfo("README.txt"), render_to_string("projects/readme.txt", context))
