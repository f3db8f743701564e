"""Drawing libraries and slides from the shared crops, with each patient on one side only."""

import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from gameserver.jobs.database import prepare_database
from gameserver.machine.library import label_and_donor, load_library
from gameserver.simulation.trial import LabelledCrop, zipped

Crops = list[LabelledCrop]


def by_patient(crops: Crops, rng: random.Random) -> list[Crops]:
    """Each patient's crops, the patients in a random order."""
    patients = defaultdict(list)
    for crop in crops:
        if found := label_and_donor(crop.name):
            patients[found[1]].append(crop)
    return rng.sample(list(patients.values()), len(patients))


def split(crops: Crops, healthy: int, rng: random.Random) -> tuple[Crops, Crops]:
    """Whole patients with at most this many healthy cells between them, and all the others."""
    chosen: Crops = []
    others: Crops = []
    for patient in by_patient(crops, rng):
        fits = sum(not crop.infected for crop in (*chosen, *patient)) <= healthy
        (chosen if fits else others).extend(patient)
    return chosen, others


def draw(crops: Sequence[LabelledCrop], infected: int, healthy: int, rng: random.Random) -> Crops:
    """So many of each class, or all there are."""
    drawn: Crops = []
    for label, count in ((True, infected), (False, healthy)):
        members = [crop for crop in crops if crop.infected == label]
        drawn += rng.sample(members, min(count, len(members)))
    return drawn


def start_site_with(library: Crops) -> None:
    prepare_database()
    with TemporaryDirectory() as folder:
        archive = Path(folder) / "library.zip"
        names = (f"{'infected' if c.infected else 'healthy'}/{Path(c.name).name}" for c in library)
        archive.write_bytes(zipped(zip(names, (crop.data for crop in library), strict=True)))
        load_library([archive])
