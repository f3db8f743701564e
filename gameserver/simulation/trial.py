"""The whole job, from a clinician's upload to the diagnoses, with simulated players.

Workers' tasks run between rounds of play rather than beside them, so a seed gives one result.
"""

import io
import random
import sys
import zipfile
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

import numpy as np
from tqdm import tqdm

from fusion.simulated import draw_voters
from gameserver.accounts.models import Clinic, Hybrid, Role, SiteSettings, User
from gameserver.accounts.tokens import issue_token
from gameserver.diagnosis.actions import stop_reading
from gameserver.diagnosis.models import Phase, Reading
from gameserver.jobs.database import prepare_database
from gameserver.jobs.models import Failure
from gameserver.jobs.owed import run_owed
from gameserver.machine.library import label_and_donor, load_library
from gameserver.refusal import Refused
from gameserver.simulation.accuracy import Scores, score
from gameserver.simulation.client import Client, serving
from gameserver.simulation.eyes import Eyes
from gameserver.simulation.players import SimulatedPlayer
from gameserver.slides.models import Image, Slide, SlideCell
from vision.errors import Unusable
from vision.sources import walk

ALL_BUT_TRAINING = ("slides.", "game.", "diagnosis.")
_PATIENCE = 30  # Rounds without a vote on the slide, after which its deadline is taken to pass.


@dataclass(frozen=True)
class LabelledCrop:
    name: str
    infected: bool
    data: bytes


@dataclass(frozen=True)
class UploadedSlide:
    slide: Slide
    crops: dict[int, LabelledCrop]  # By cell id.

    @cached_property
    def truth(self) -> dict[int, bool]:
        return {cell: crop.infected for cell, crop in self.crops.items()}


def simulate(library: Path, cells: Path, players: int, seed: int, machine: bool) -> Scores:
    """Run on this process's site, which must be a new one."""
    crops = labelled_crops(cells)
    if not crops:
        raise Refused(f"{cells} has no crops in folders named for their label.")
    prepare_database()
    random.seed(seed)
    for notice in load_library([library], progress=True).notices:
        say(notice)
    with serving() as address:
        trial = Trial(address, seed, Hybrid.CLEARING if machine else Hybrid.OFF)
        uploaded = trial.upload(crops)
        trial.recruit(players)
        trial.play_out(uploaded.slide)
    trial.restore_settings()
    return scores_of(uploaded, uploaded.crops)


def labelled_crops(path: Path) -> list[LabelledCrop]:
    crops = []
    for source in walk(path):
        try:
            data = source.read()
        except Unusable as error:
            say(f"{source.name}: {error}")
            continue
        if label := label_and_donor(source.name):
            crops.append(LabelledCrop(source.name, label[0], data))
    return crops


def scores_of(uploaded: UploadedSlide, cell_ids: Container[int]) -> Scores:
    """Of some of the slide's cells. One that has no label counts as called healthy."""
    diagnoses = uploaded.slide.diagnoses.values_list("cell", "infected", "votes")
    rows = [row for row in diagnoses if row[0] in cell_ids]
    calls = [(uploaded.truth[cell], bool(infected)) for cell, infected, _ in rows]
    return score(calls, sum(votes for _, _, votes in rows))


class Trial:
    """A simulated clinic and crowd, on a site whose library is loaded."""

    def __init__(self, address: str, seed: int, hybrid: Hybrid) -> None:
        self._address = address
        self.machine_learns = hybrid != Hybrid.OFF
        self._rng = np.random.default_rng(seed)
        self._settings_before = SiteSettings.current()
        SiteSettings.objects.update(hybrid=hybrid, min_seconds_per_frame=0)
        self.work()
        self.eyes = Eyes(self._rng, like_machine=hybrid != Hybrid.OFF)
        self.players: list[SimulatedPlayer] = []
        self.open_clinic()

    def open_clinic(self) -> None:
        """The slides that follow come from a clinic with no past."""
        number = Clinic.objects.count() + 1
        self.clinic = Clinic.objects.create(name=f"Simulated clinic {number} (simulated votes)")
        self.clinician = User.objects.create_user(
            f"simulated-clinician-{number}",
            role=Role.CLINICIAN,
            clinic=self.clinic,
            is_simulated=True,
        )
        self._client = Client(self._address, issue_token(self.clinician, "Simulation")[1])

    def restore_settings(self) -> None:
        """For a site that is kept, where people may play next."""
        self._settings_before.save(update_fields=["hybrid", "min_seconds_per_frame"])

    def work(self) -> None:
        work(() if self.machine_learns else ALL_BUT_TRAINING)

    def recruit(self, count: int) -> None:
        for voter in tqdm(draw_voters(count, self._rng), "Passing the gate", unit=" players"):
            player = SimulatedPlayer.join(self._address, len(self.players) + 1, voter, self.eyes)
            player.pass_gate()
            self.players.append(player)

    def upload(self, crops: Sequence[LabelledCrop]) -> UploadedSlide:
        """Upload the crops as a slide, shuffled and renamed so that nothing tells their labels."""
        shuffled = [crops[place] for place in self._rng.permutation(len(crops))]
        named = {f"cell-{number:06}": crop for number, crop in enumerate(shuffled, start=1)}
        accession = f"SIMULATED-{self.clinic.slides.count() + 1}"
        created = self._client.post("/api/v1/slides/", json={"accession": accession})
        archive = zipped((name, crop.data) for name, crop in named.items())
        files = {"files": ("cells.zip", archive)}
        self._client.post(
            f"/api/v1/slides/{created['id']}/files/", files=files, data={"kind": "crop"}
        )
        self.work()
        slide = self.clinic.slides.get(accession=accession)
        failed = Image.objects.filter(slide=slide).exclude(problem="")
        for name, problem in failed.values_list("name", "problem"):
            crop = named.get(PurePosixPath(name).name)
            say(f"{crop.name if crop else name}: {problem}")
        places = SlideCell.objects.filter(slide=slide).order_by("cell")
        names = places.values_list("cell", "image__name")
        uploaded = UploadedSlide(slide, {cell: named[PurePosixPath(n).name] for cell, n in names})
        if not uploaded.crops:
            raise Refused("None of the slide's crops could be read.")
        self.eyes.tell(uploaded.truth)
        return uploaded

    def play_round(self) -> None:
        play_round(self.players, self._rng)
        self.work()

    def play_out(self, slide: Slide) -> None:
        idle_rounds = 0
        with tqdm(desc="Playing", unit=" votes") as progress:
            while (reading := Reading.objects.get(slide=slide)).phase != Phase.FINISHED:
                idle_rounds = idle_rounds + 1 if reading.votes == progress.n else 0
                progress.update(reading.votes - progress.n)
                if idle_rounds == _PATIENCE:
                    stop_reading(slide)
                else:
                    self.play_round()


def work(prefixes: Sequence[str]) -> None:
    run_owed(*prefixes)
    if failure := Failure.objects.first():
        raise Refused(f"The task {failure.task} failed: {failure.error}")


def play_round(players: Sequence[SimulatedPlayer], rng: np.random.Generator) -> None:
    """Every player takes a frame before any answers, as when they play side by side."""
    order = [players[place] for place in rng.permutation(len(players))]
    for player, frame in [(player, player.take_frame()) for player in order]:
        if frame:
            player.answer(frame)


def zipped(files: Iterable[tuple[str, bytes]]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, data in files:
            writer.writestr(name, data)
    return archive.getvalue()


def say(notice: str) -> None:
    tqdm.write(notice, file=sys.stderr)
