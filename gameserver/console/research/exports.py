"""Tiles, votes and known labels for research, with nothing that leads back to a person.

Cells, players and patients get keyed pseudonyms. These are the same in every export of one site,
so the files can be joined.
"""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import IO
from zipfile import ZipFile, ZipInfo

from django.db.models import Min, OuterRef, Q, QuerySet, Subquery
from django.utils.crypto import salted_hmac

from gameserver.cells.models import Cell, Pool, ReferenceLabel
from gameserver.game.models import DECIDED, Answer
from gameserver.game.queries import counted_votes
from gameserver.questions.models import THIN

_SHARED = Q(clinic__shares_cells=True) & ~Q(pool__in=[Pool.DOUBTFUL, Pool.RETIRED])
_LIBRARY = Q(clinic=None, pool__in=[Pool.TEACHING, Pool.CONTROL])


@lru_cache(maxsize=2**16)
def pseudonym(kind: str, key: object) -> str:
    # The letters in front stop a spreadsheet from reading "12e345" as a number.
    return f"{kind}-{salted_hmac(f'export.{kind}', str(key), algorithm='sha256').hexdigest()[:16]}"


def labelled_cells(*, with_library: bool) -> QuerySet[Cell]:
    """Those that clinics reviewed and agreed to share, and if asked the library's vetted ones."""
    cells = Cell.objects.filter(is_drawn=False, reference__isnull=False, tile__isnull=False)
    return cells.filter(_SHARED | _LIBRARY if with_library else _SHARED, question=THIN)


def write_votes(file: IO[bytes]) -> None:
    """Each player's first standing answer on each real cell, without abstentions."""
    decided = counted_votes().filter(answer__in=DECIDED, cell__is_drawn=False, cell__question=THIN)
    first = decided.values("cell", "player").annotate(first=Min("pk")).values("first")
    votes = decided.filter(pk__in=first).order_by("cell__shuffle", "cell", "pk")
    rows = votes.values_list("cell", "player", "player__user__is_simulated", "answer")
    named = (
        (
            pseudonym("cell", cell),
            pseudonym("simulated" if is_simulated else "player", player),
            int(answer == Answer.INFECTED),
        )
        for cell, player, is_simulated, answer in rows.iterator()
    )
    _write_table(file, ("task", "worker", "label"), named)


def write_gold(file: IO[bytes]) -> None:
    cells = labelled_cells(with_library=True).order_by("shuffle").values_list("pk", "reference")
    rows = ((pseudonym("cell", cell), int(bool(infected))) for cell, infected in cells.iterator())
    _write_table(file, ("task", "label"), rows)


def write_tiles(file: IO[bytes], *, with_library: bool = False) -> None:
    """A zip with the folders `infected` and `healthy`, as `load_library` reads, and labels.csv."""
    with ZipFile(file, "w") as archive:
        labels = list(_add_tiles(archive, labelled_cells(with_library=with_library)))
        with archive.open(ZipInfo("labels.csv"), "w") as table:
            _write_table(table, ("task", "label", "origin", "patient", "file"), labels)


def _add_tiles(archive: ZipFile, cells: QuerySet[Cell]) -> Iterator[tuple[object, ...]]:
    latest = ReferenceLabel.objects.filter(cell=OuterRef("pk")).order_by("-pk").values("source")
    rows = cells.annotate(origin=Subquery(latest[:1])).order_by("shuffle")
    columns = rows.values_list("pk", "reference", "origin", "donor", "tile__jpeg")
    for cell, infected, origin, donor, jpeg in columns.iterator():
        task = pseudonym("cell", cell)
        name = f"{'infected' if infected else 'healthy'}/{task}.jpg"
        archive.writestr(ZipInfo(name), bytes(jpeg))  # A bare ZipInfo carries no date.
        yield task, int(bool(infected)), origin, donor and pseudonym("patient", donor), name


def _write_table(file: IO[bytes], header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.TextIOWrapper(file, "utf-8", newline="")
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(rows)
    text.detach()
