"""A table that gives examples their classes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import PurePosixPath
from tempfile import NamedTemporaryFile

from django.utils.translation import gettext as _

from fusion.identifiers import key_of
from fusion.tables import Sheet, TableError
from gameserver.projects.classes import class_key, labels_by_key
from gameserver.projects.models import MOST_PICTURES, NAME_LENGTH, Picture
from gameserver.questions.models import Project, Question

_TITLES = list(
    product(
        ("file", "filename", "file_name", "image", "fichier", "id"), ("label", "class", "classe")
    )
)


def is_table(name: str) -> bool:
    return name.lower().endswith((".csv", ".tsv"))


def read_rows(data: bytes, question: Question) -> list[tuple[str, str]]:
    """Each row's file and class. Raises `TableError`."""
    known, errors = labels_by_key(question), []
    with NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        for titles in _TITLES:
            sheet = Sheet(file.name, lambda text: class_key(text) in known, titles)
            try:
                return list(_limited(sheet))
            except TableError as error:
                errors.append(str(error).removeprefix(file.name).lstrip(",: "))
                if sheet.titles:  # These were its columns, so the fault is in a row.
                    raise TableError(errors[-1]) from None
    raise TableError(errors[0])


def _limited(sheet: Sheet) -> Iterator[tuple[str, str]]:
    for number, (name, label) in enumerate(sheet):
        if number == MOST_PICTURES:
            raise sheet.error(f"a table may have at most {MOST_PICTURES:,} rows")
        if re.search(r"[\0\ud800-\udfff]", name + label):
            raise sheet.error("this is not plain text; save the file as CSV UTF-8")
        yield name, label[:NAME_LENGTH]


def apply_rows(project: Project, rows: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Note the class that each row gives its example. Returns each row's name and fault, if any."""
    known, named = labels_by_key(project.questions.get()), _by_name(project)
    first: dict[int, Picture] = {}  # Of each cell. Its copies must be given one class.
    given: dict[Picture, dict[str, str]] = defaultdict(dict)
    problems = []
    for name, label in rows:
        found = next(filter(None, map(named.get, _tails(name))), [])
        if len(found) == 1 and label:
            given[first.setdefault(found[0].cell_id, found[0])][class_key(label)] = label
        elif len(found) == 1:
            problems.append((name, _("The table gives it no class.")))
        elif found:
            problems.append((name, _("Several examples have this name. Give its folder too.")))
        else:
            problems.append(
                (
                    name,
                    _("No example has this name. Upload the pictures, then the table."),
                )
            )
    for picture, labels in given.items():
        (key, label), *others = labels.items()
        if others:
            problems.append((picture.name, _("The table gives it more than one class.")))
        elif picture.cell.reference is None:
            picture.given_class = label
        elif known.get(key, picture.cell.reference) != picture.cell.reference:
            problems.append(
                (picture.name, _("It already has another class. Remove it, then upload it again."))
            )
    Picture.objects.bulk_update(given, ["given_class"], batch_size=500)
    return problems


def _by_name(project: Project) -> dict[str, list[Picture]]:
    """A table may name a file with any number of its folders, and without its extension."""
    named = defaultdict(list)
    for picture in project.pictures.filter(is_example=True).select_related("cell"):
        tails, suffix = _tails(picture.name), PurePosixPath(key_of(picture.name)).suffix
        for name in {*tails, *(tail.removesuffix(suffix) for tail in tails)}:
            named[name].append(picture)
    return named


def _tails(path: str) -> list[str]:
    """The whole path, and then with ever fewer of its folders."""
    parts = PurePosixPath(key_of(path[-NAME_LENGTH:].replace("\\", "/"))).parts
    return ["/".join(parts[start:]) for start in range(len(parts))]
