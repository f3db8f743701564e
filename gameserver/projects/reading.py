"""Turning uploads into examples and pictures, a batch at a time."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from fusion.tables import TableError
from gameserver.cells.actions import create_cells
from gameserver.cells.models import Cell
from gameserver.consensus.actions import ask
from gameserver.jobs.child_process import Crashed, run_apart
from gameserver.projects import classes, labels_table
from gameserver.projects.actions import lock
from gameserver.projects.models import Picture, Problem, Upload, folder_of
from gameserver.projects.showing import show_all
from gameserver.projects.uploading import tidy_name
from gameserver.questions.models import Project, Question, State
from gameserver.refusal import Refused
from gameserver.slides.queries import stored_uploads
from vision.errors import DAMAGED, Unusable
from vision.pictures import Shown
from vision.sources import Source, walk

# A batch is about a second's work.
_BATCH_FILES, _BATCH_BYTES, _BATCH_SECONDS = 200, 8_000_000, 120
_BATCHES_PER_TURN = 20

# A problem is stored in English, and translated when it is shown. These are `vision`'s commonest.
gettext_noop("The file is not a readable JPEG, PNG, WebP, BMP or TIFF image.")
gettext_noop("The image is damaged or incomplete.")
gettext_noop("The file is empty.")


@dataclass
class Item:
    """One uploaded file. If it came in a zip, `path` is the zip's name and then `name`."""

    path: str
    name: str
    data: bytes
    stored_as: str
    problem: str = ""
    upload: Upload | None = None


def waiting_uploads() -> QuerySet[Upload]:
    return Upload.objects.exclude(project__state=State.DELETED).order_by("pk")


def read_some() -> None:
    """Read the oldest uploads for a while, or until a patient's slide needs the worker."""
    if not (first := waiting_uploads().select_related("project").first()):
        return
    project, is_examples = first.project, first.is_examples
    uploads = waiting_uploads().filter(project=project, is_examples=is_examples)
    items = _items(list(uploads[: _BATCH_FILES * _BATCHES_PER_TURN]))
    with suppress(Refused):  # The project was deleted meanwhile.
        for batch in islice(_batches(items, is_examples), _BATCHES_PER_TURN):
            is_table = is_examples and labels_table.is_table(batch[0].name)
            shown = [] if is_table else _show(batch)
            with transaction.atomic():
                if is_table:
                    _take_table(lock(project), batch[0])
                else:
                    take_pictures(lock(project), batch, shown, is_examples=is_examples)
                _move_on(batch)
            if stored_uploads().exists():
                return


def _items(uploads: Sequence[Upload]) -> Iterator[Item]:
    for upload in uploads:
        folder = folder_of(upload.project_id)
        if not default_storage.exists(upload.file.name or ""):
            upload.entries = 0
            yield Item(
                upload.name, upload.name, b"", "", _("The file was lost. Upload it again."), upload
            )
            continue
        with upload.file.open("rb") as file:
            sources = sorted(
                walk(file, upload.name), key=lambda each: labels_table.is_table(each.name)
            )
            for place, source in islice(enumerate(sources), upload.entries_read, None):
                # A name that is the same after a restart leaves no stray file.
                yield _item(source, upload, f"{folder}/{upload.pk}-{place}")


def _item(source: Source, upload: Upload, stored_as: str) -> Item:
    name = tidy_name(source.name.removeprefix(f"{upload.name}/"))
    item = Item(tidy_name(source.name), name, b"", stored_as, upload=upload)
    try:
        item.data = source.read()
    except Unusable as error:
        item.problem = str(error)
    return item


def _batches(items: Iterator[Item], is_examples: bool) -> Iterator[list[Item]]:
    """A table of classes is a batch of its own."""
    batch: list[Item] = []
    for item in items:
        if is_examples and labels_table.is_table(item.name):
            yield from filter(None, (batch, [item]))
            batch = []
            continue
        batch.append(item)
        if len(batch) == _BATCH_FILES or sum(len(each.data) for each in batch) >= _BATCH_BYTES:
            yield batch
            batch = []
    yield from filter(None, [batch])


def _show(batch: Sequence[Item]) -> list[Shown | str]:
    try:
        shown = run_apart(show_all, [item.data for item in batch], seconds=_BATCH_SECONDS)
    except Crashed:
        shown = [DAMAGED] if len(batch) == 1 else [_show([item])[0] for item in batch]
    for item, result in zip(batch, shown, strict=True):
        if isinstance(result, Shown):
            store_file(item)
    return [item.problem or result for item, result in zip(batch, shown, strict=True)]


def store_file(item: Item) -> None:
    default_storage.delete(item.stored_as)
    default_storage.save(item.stored_as, ContentFile(item.data))


def take_pictures(
    project: Project, items: Sequence[Item], shown: Sequence[Shown | str], *, is_examples: bool
) -> None:
    """Add the items, whose files are stored. One that is there already is passed over."""
    question = project.questions.get()
    digests = [isinstance(each, Shown) and _digest(each, is_examples) for each in shown]
    earlier = project.pictures.filter(cell__digest__in=filter(None, digests)).select_related("cell")
    copies: dict[str, list[Picture]] = {}
    for picture in earlier.order_by("pk"):
        copies.setdefault(picture.cell.digest, []).append(picture)
    added, tiles, problems = [], dict[str, bytes](), []
    for item, result, digest in zip(items, shown, digests, strict=True):
        if isinstance(result, str) or not digest:
            problems.append((item.name, str(result)))
            continue
        picture = _picture_of(item, question, is_example=is_examples)
        same = copies.setdefault(digest, [])
        is_repeat = any(each.name == item.name for each in same)
        is_resent = any((each.name, each.archive) == (item.name, picture.archive) for each in same)
        if is_contrary := bool(same) and not is_resent and _disagree(same[0], picture):
            reason = _("It is the same picture as %(name)s, which is in another folder.")
            problems.append((item.name, reason % {"name": same[0].name}))
        if is_repeat or is_contrary:
            transaction.on_commit(partial(default_storage.delete, item.stored_as), robust=True)
            continue
        new = Cell(question=question, digest=digest, is_drawn=project.is_sample)
        picture.cell = same[0].cell if same else new
        tiles |= {} if same else {digest: result.tile}
        same.append(picture)
        added.append(picture)
    cells = [copies[digest][0].cell for digest in tiles]
    if is_examples:
        create_cells(cells, list(tiles.values()))
    else:
        ask(question.pk, cells, list(tiles.values()))
    Picture.objects.bulk_create(added)
    if is_examples:
        classes.match_by_name(project)
    _note(project, problems, is_examples)


def _picture_of(item: Item, question: Question, *, is_example: bool) -> Picture:
    return Picture(
        project_id=question.project_id,
        is_example=is_example,
        name=item.name,
        archive=item.path.removesuffix(item.name).removesuffix("/"),
        file=item.stored_as,
        given_class=classes.given_class(question, item.path) if is_example else "",
    )


def _disagree(first: Picture, second: Picture) -> bool:
    return classes.class_key(first.given_class) != classes.class_key(second.given_class)


def _digest(shown: Shown, is_example: bool) -> str:
    """An example's differs from that of the same picture to label, which is asked all the same."""
    return hashlib.sha256(f"{is_example} {shown.digest}".encode()).hexdigest()


def _take_table(project: Project, item: Item) -> None:
    try:
        if item.problem:
            raise TableError(item.problem)
        rows = labels_table.read_rows(item.data, project.questions.get())
    except TableError as error:
        problems = [(item.name, tidy_name(str(error)))]
    else:
        problems = labels_table.apply_rows(project, rows)
        classes.match_by_name(project)
    _note(project, problems, is_examples=True)


def _note(project: Project, problems: Sequence[tuple[str, str]], is_examples: bool) -> None:
    Problem.objects.bulk_create(
        (
            Problem(project=project, is_examples=is_examples, name=tidy_name(name), reason=reason)
            for name, reason in problems
        ),
        batch_size=500,
    )


def _move_on(batch: Sequence[Item]) -> None:
    for upload, count in Counter(item.upload for item in batch if item.upload).items():
        upload.entries_read += count
        if upload.entries_read < upload.entries:
            upload.save(update_fields=["entries_read"])
        else:
            transaction.on_commit(partial(default_storage.delete, upload.file.name), robust=True)
            Upload.objects.filter(pk=upload.pk).delete()
