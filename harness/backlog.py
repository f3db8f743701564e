"""What `Site.call` runs inside a site to leave it as a long outage of its workers would."""

import random
from itertools import cycle

from django.db import connection, transaction
from django.utils import timezone

from gameserver.accounts.models import Clinic
from gameserver.cells.models import Cell, Pool
from gameserver.diagnosis.actions import open_slide
from gameserver.game import crowd
from gameserver.game.grading import grade
from gameserver.game.models import Frame, Mode, Part, Player, Stage, Vote
from gameserver.jobs.owed import run_owed
from gameserver.questions.models import THIN
from gameserver.slides.models import Image, Kind, SlideCell
from gameserver.sql.bulk import batches, insert_rows

_READS = 2  # Of each cell: as many as the queue hands out before any is fused.
_SLIDE_CELLS, _CONTROLS = 19, 5  # In a frame.
_PREVALENCE, _ERRORS = 0.02, 0.05


def add_backlog(slides: int, cells: int) -> int:
    """Add slides without pixels, and simulated answers that await weighing. Gives the votes."""
    chance, players = random.Random(0), list(Player.objects.all())
    pool = Cell.objects.filter(pool=Pool.CONTROL, question=THIN)
    controls = list(pool.values_list("pk", "reference"))
    by_slide = [_add_slide(cells, chance) for _ in range(slides)]
    turns, frames = cycle(players), []
    for group in (group for ids in by_slide for group in batches(ids, _SLIDE_CELLS)):
        truth = {cell: chance.random() < _PREVALENCE for cell in group}
        for _ in range(_READS):
            known = dict(chance.sample(controls, _CONTROLS))
            frames.append(_answered(next(turns), truth, known, chance))
    Frame.objects.bulk_create(frames, batch_size=500)
    Player.objects.bulk_update(players, ["frames_answered"])
    votes = [
        (frame.pk, frame.player_id, slot.cell, answer, slot.part == Part.CONTROL)
        for frame in frames
        for slot, answer in zip(frame.slots, frame.answers or [], strict=True)
    ]
    insert_rows(Vote, ["frame", "player", "cell", "answer", "is_control"], votes)
    crowd.refit()  # Now, so that none falls due while the clock runs.
    run_owed("diagnosis.admit")
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
    return slides * cells * _READS


@transaction.atomic
def _add_slide(cells: int, chance: random.Random) -> list[int]:
    clinic = Clinic.objects.get(name="Simulated clinic")
    slide = open_slide(None, clinic, accession="SIMULATED")
    image = Image.objects.create(slide=slide, name="none", kind=Kind.CROP)
    made = Cell.objects.bulk_create(
        Cell(clinic=clinic, batch=slide.pk, shuffle=chance.random()) for _ in range(cells)
    )
    SlideCell.objects.bulk_create(
        SlideCell(cell=cell, slide=slide, image=image, x=64, y=64, radius=60) for cell in made
    )
    return [cell.pk for cell in made]


def _answered(
    player: Player, truth: dict[int, bool], known: dict[int, int | None], chance: random.Random
) -> Frame:
    now = timezone.now()
    player.frames_answered += 1
    said = [label != (chance.random() < _ERRORS) for label in (truth | known).values()]
    frame = Frame(
        player=player,
        mode=Mode.PLAY,
        layout=[
            *([cell, Part.SLIDE, None, 0] for cell in truth),
            *([cell, Part.CONTROL, label, 0] for cell, label in known.items()),
        ],
        stage=Stage.ANSWERED,
        holds_cells=True,
        dealt_at=now,
        expires_at=now,
        answered_at=now,
        answers=["infected" if each else "healthy" for each in said],
        number=player.frames_answered,
    )
    frame.result = grade(frame)
    return frame
