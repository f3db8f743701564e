"""The drawn library and the sample clinic of a first start."""

from collections.abc import Iterable
from pathlib import PurePosixPath

import numpy as np
from django.core.files.base import ContentFile
from django.db import transaction
from django.utils import timezone

from fixtures import sample
from fusion.simulated import Voter, draw_voters
from gameserver.accounts.models import Clinic, SiteSettings, User
from gameserver.cells import library
from gameserver.cells.models import Pool
from gameserver.diagnosis.actions import add_files, open_slide, stop_reading
from gameserver.diagnosis.models import Phase, Reading
from gameserver.game.answering import answer_frame
from gameserver.game.dealing import deal
from gameserver.game.models import Mode, Player, Skill
from gameserver.jobs.child_process import run_apart
from gameserver.jobs.owed import run_owed
from gameserver.questions.models import THIN
from gameserver.simulation.eyes import Eyes
from gameserver.simulation.trial import ALL_BUT_TRAINING, zipped
from gameserver.slides.extracting import extract_all
from gameserver.slides.models import Kind, Slide

_PLAYERS = 12
_MAX_ROUNDS = 60


@transaction.atomic
def create_sample() -> None:
    """All or nothing, so that a first start that is interrupted begins again cleanly."""
    load_drawn_library()
    clinic = Clinic.objects.create(name="Sample clinic (drawn cells)", is_sample=True)
    notes = "Drawn cells, read by simulated players."
    _read_by_simulation(*_upload(clinic, "DRAWN-1", notes, sample.finished_slide_crops()))
    notes = "Drawn cells. Pass the gate and play, and this slide moves."
    _upload(clinic, "DRAWN-2", notes, sample.small_slide_crops())


def load_drawn_library() -> None:
    """Drawn labels are certain and need no vetting, so the cells go to the two pools by turns."""
    drawn = list(sample.library_crops())
    extractions = run_apart(extract_all, [(crop.png, "crop", THIN) for crop in drawn], seconds=300)
    crops = [
        library.Crop(crop.name, found.digest, "", crop.infected, cell.tile, cell.stain)
        for crop, found in zip(drawn, extractions, strict=True)
        if not isinstance(found, str)
        for cell in found.cells
    ]
    cells = library.add_crops(sorted(crops, key=lambda crop: crop.infected), drawn=True)
    pools = (Pool.TEACHING, Pool.CONTROL)
    library.assign_pools({cell.pk: pools[place % 2] for place, cell in enumerate(cells)})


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
