"""The drawn library and the sample clinic of a first start."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from pathlib import PurePosixPath
from typing import Any, TypeVar

import numpy as np
from django.core.files.base import ContentFile
from django.db import transaction
from django.utils import timezone

from fixtures import sample
from fusion.simulated import Voter, draw_voters
from gameserver.accounts.models import Clinic, SiteSettings, User
from gameserver.cells import library
from gameserver.cells.models import Cell, Pool
from gameserver.diagnosis.actions import add_files, open_slide, stop_reading
from gameserver.diagnosis.models import Phase, Reading
from gameserver.game.answering import answer_frame
from gameserver.game.dealing import deal
from gameserver.game.models import Lesson, Mode, Player, Skill
from gameserver.jobs.child_process import run_apart, start_apart
from gameserver.jobs.owed import run_owed
from gameserver.questions.models import STAGE
from gameserver.simulation import drawings
from gameserver.simulation.eyes import Eyes
from gameserver.simulation.trial import ALL_BUT_TRAINING, zipped
from gameserver.slides.models import Kind, Slide

T = TypeVar("T")

_PLAYERS = 12
_MAX_ROUNDS = 60
_OF_EACH_STAGE = 36  # A third of them teach, which is enough for two gates.
_ahead: dict[Callable[[], Any], Future[Any]] = {}


def draw_ahead() -> None:
    """Let another core draw the cells while this one is busy."""
    _ahead.update({work: start_apart(work) for work in (drawings.library, drawings.slides)})


def _drawn(work: Callable[[], T]) -> T:
    return _ahead.pop(work).result() if work in _ahead else run_apart(work, seconds=300)


def lacks_sample() -> bool:
    return not Cell.objects.exists()


def create_sample() -> None:
    """All or nothing, so that a first start that is interrupted begins again cleanly."""
    finished, small = _drawn(drawings.slides)  # Before the lock is taken.
    with transaction.atomic():
        load_drawn_library()
        clinic = Clinic.objects.create(name="Sample clinic (drawn cells)", is_sample=True)
        notes = "Drawn cells, read by simulated players."
        _read_by_simulation(*_upload(clinic, "DRAWN-1", notes, finished))
        notes = "Drawn cells. Pass the gate and play, and this slide moves."
        _upload(clinic, "DRAWN-2", notes, small)


@transaction.atomic
def load_drawn_library() -> None:
    """Drawn labels are certain and need no vetting, so the cells go to the two pools by turns."""
    crops = [
        library.Crop(name, found.digest, "", infected, cell.tile, cell.stain)
        for name, infected, found in _drawn(drawings.library)
        for cell in found.cells
    ]
    cells = library.add_crops(sorted(crops, key=lambda crop: crop.label), drawn=True)
    pools = (Pool.TEACHING, Pool.CONTROL)
    library.assign_pools({cell.pk: pools[place % 2] for place, cell in enumerate(cells)})


def load_drawn_hard_cells() -> None:
    """So that there is an advanced exam before players have vouched for any real cell."""
    if Lesson.objects.filter(cell__is_drawn=True, noted_by=None).exclude(look_alike="").exists():
        return
    drawn = run_apart(drawings.hard_cells, seconds=300)
    kinds = {found.digest: kind for kind, _, found in drawn}
    crops = [
        library.Crop("", found.digest, "", infected, cell.tile, cell.stain)
        for _, infected, found in drawn
        for cell in found.cells
    ]
    with transaction.atomic():
        cells = library.add_crops(crops, drawn=True)
        Lesson.objects.bulk_create(
            Lesson(cell=cell, look_alike=kinds[cell.digest]) for cell in cells
        )
        if cells:
            library.assign_pools({cell.pk: Pool.HARD for cell in cells})


def load_drawn_stages(each: int = _OF_EACH_STAGE) -> None:
    """So that players can try the question of stages, until real examples are loaded."""
    if library.pool_sizes(STAGE, drawn=True):
        return
    crops = [
        library.Crop("", f"drawn stage {number}", "", *parasite)
        for number, parasite in enumerate(run_apart(drawings.stages, each, seconds=300))
    ]
    library.add_examples(STAGE, crops, drawn=True)


def _upload(
    clinic: Clinic, accession: str, notes: str, drawn: Iterable[sample.DrawnCrop]
) -> tuple[Slide, dict[int, bool]]:
    crops = {crop.name: crop for crop in drawn}
    slide = open_slide(None, clinic, accession=accession, notes=notes)
    archive = zipped((name, crop.png) for name, crop in crops.items())
    add_files(None, slide, [ContentFile(archive, "drawn.zip")], Kind.CROP)
    run_owed(*ALL_BUT_TRAINING)  # Training can wait until the site is up.
    names = slide.cells.order_by("cell").values_list("cell", "image__name")
    return slide, {cell: crops[PurePosixPath(name).name].infected for cell, name in names}


def _read_by_simulation(slide: Slide, truth: dict[int, bool]) -> None:
    rng = np.random.default_rng(0)
    eyes = Eyes(rng)
    eyes.tell(truth)
    players = dict(
        _recruit(n, voter) for n, voter in enumerate(draw_voters(_PLAYERS, rng), start=1)
    )
    site = SiteSettings.current()
    SiteSettings.objects.update(min_seconds_per_frame=0)
    for _ in range(_MAX_ROUNDS):
        for user, voter in players.items():
            frame = deal(user, Mode.PLAY)
            answer_frame(user, frame.key, eyes.read(voter, frame.key))
        run_owed(*ALL_BUT_TRAINING)
        if Reading.objects.get(slide=slide).phase == Phase.FINISHED:
            break
    site.save(update_fields=["min_seconds_per_frame"])
    User.objects.filter(is_simulated=True).update(is_active=False)
    stop_reading(slide)


def _recruit(number: int, voter: Voter) -> tuple[User, Voter]:
    user = User.objects.create_user(f"simulated-{number:02}", is_simulated=True)
    Skill.objects.create(player=Player.objects.create(user=user), qualified_at=timezone.now())
    return user, voter
