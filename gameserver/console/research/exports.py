"""Tiles, votes and known labels for research, with nothing that leads back to a person.

Cells, players and patients get keyed pseudonyms. These are the same in every export of one site,
so the files can be joined.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import IO
from zipfile import ZipFile, ZipInfo

from django.db.models import Min, OuterRef, Q, QuerySet, Subquery
from django.utils.crypto import salted_hmac
from scipy.special import expit, logit

from gameserver.cells.models import Cell, Pool, ReferenceLabel
from gameserver.diagnosis.models import Reading, Status
from gameserver.game.models import DECIDED, Answer
from gameserver.game.queries import counted_votes
from gameserver.questions.models import THIN
from gameserver.rest.spreadsheet import write_table

_SHARED = Q(clinic__shares_cells=True) & ~Q(pool__in=[Pool.DOUBTFUL, Pool.RETIRED])
_LIBRARY = Q(clinic=None, pool__in=[Pool.TEACHING, Pool.HARD, Pool.CONTROL])


@lru_cache(maxsize=2**16)
def pseudonym(kind: str, key: object) -> str:
    # The letters in front stop a spreadsheet from reading "12e345" as a number.
    return f"{kind}-{salted_hmac(f'export.{kind}', str(key), algorithm='sha256').hexdigest()[:16]}"


def labelled_cells(*, with_library: bool) -> QuerySet[Cell]:
    """Those that clinics reviewed and agreed to share, and if asked the library's vetted ones."""
    cells = Cell.objects.filter(is_drawn=False, reference__isnull=False, tile__isnull=False)
    return cells.filter(_SHARED | _LIBRARY if with_library else _SHARED, question=THIN)


def settled_cells() -> QuerySet[Cell]:
    """Those of consenting clinics that players or experts settled, and that nobody has reviewed."""
    cells = Cell.objects.filter(_SHARED, question=THIN, is_drawn=False, tile__isnull=False)
    return cells.filter(diagnosis__status__in=[Status.SURE, Status.EXPERT], reference=None)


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
    write_table(file, ("task", "worker", "label"), named)


def write_gold(file: IO[bytes]) -> None:
    cells = labelled_cells(with_library=True).order_by("shuffle").values_list("pk", "reference")
    rows = ((pseudonym("cell", cell), int(bool(infected))) for cell, infected in cells.iterator())
    write_table(file, ("task", "label"), rows)


def write_tiles(file: IO[bytes], *, with_library: bool = False) -> None:
    """A zip with the folders `infected` and `healthy`, as `load_library` reads, and labels.csv.

    The cells that the crowd settled are in crowd.csv and in the folder `crowd`. That has no folder
    for each label, so that `load_library` cannot take the crowd's word for a known label.
    """
    with ZipFile(file, "w") as archive:
        labels = list(_add_tiles(archive, labelled_cells(with_library=with_library)))
        with archive.open(ZipInfo("labels.csv"), "w") as table:
            write_table(table, ("task", "label", "origin", "patient", "file"), labels)
        settled = list(_add_settled_tiles(archive))
        with archive.open(ZipInfo("crowd.csv"), "w") as table:
            write_table(
                table,
                ("task", "label", "p_infected", "calibrated", "votes", "origin", "patient", "file"),
                settled,
            )


def _add_tiles(archive: ZipFile, cells: QuerySet[Cell]) -> Iterator[tuple[object, ...]]:
    latest = ReferenceLabel.objects.filter(cell=OuterRef("pk")).order_by("-pk").values("source")
    rows = cells.annotate(origin=Subquery(latest[:1])).order_by("shuffle")
    columns = rows.values_list("pk", "reference", "origin", "donor", "tile__jpeg")
    for cell, infected, origin, donor, jpeg in columns.iterator():
        task = pseudonym("cell", cell)
        name = f"{'infected' if infected else 'healthy'}/{task}.jpg"
        archive.writestr(ZipInfo(name), bytes(jpeg))  # A bare ZipInfo carries no date.
        yield task, int(bool(infected)), origin, donor and pseudonym("patient", donor), name


def _add_settled_tiles(archive: ZipFile) -> Iterator[tuple[object, ...]]:
    cells = settled_cells()
    slides = Reading.objects.filter(slide__in=cells.values("diagnosis__slide"))
    known = {
        reading.pk: (float(logit(reading.estimate.prior)), reading.method.is_calibrated)
        for reading in slides.select_related("method__fit").iterator()
        if reading.estimate and reading.method
    }
    decided = (
        f"diagnosis__{name}" for name in ("slide", "infected", "evidence", "votes", "status")
    )
    rows = cells.order_by("shuffle").values_list("pk", "donor", "tile__jpeg", *decided)
    for cell, donor, jpeg, slide, infected, evidence, votes, status in rows.iterator():
        if slide in known:  # Or its first cell was settled while this ran.
            prior_odds, is_calibrated = known[slide]
            task = pseudonym("cell", cell)
            archive.writestr(ZipInfo(name := f"crowd/{task}.jpg"), bytes(jpeg))
            origin = "experts" if status == Status.EXPERT else "crowd"
            chance = None if evidence is None else round(float(expit(evidence + prior_odds)), 6)
            patient = donor and pseudonym("patient", donor)
            yield task, int(infected), chance, int(is_calibrated), votes, origin, patient, name
