"""Slides of 2,000 cells at 1% parasitemia, as a function that `Site.call` runs on a new site."""

import random
from collections import Counter
from dataclasses import asdict
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from benchmarks.machine import cohorts
from fusion import prevalence, stopping
from gameserver.accounts.models import Hybrid
from gameserver.diagnosis.actions import review_cells
from gameserver.diagnosis.models import Reading
from gameserver.diagnosis.queries import diagnoses_of
from gameserver.game.models import Frame, Mode, Part
from gameserver.game.players import skill_of
from gameserver.game.queries import current_fit
from gameserver.machine.queries import clearing
from gameserver.simulation.accuracy import score
from gameserver.simulation.client import serving
from gameserver.simulation.trial import Trial, UploadedSlide, labelled_crops
from harness.data import LIBRARY, UNSEEN, disputed_names

_PLAYERS = 20
_INFECTED, _HEALTHY = 20, 1980
_REVIEWED = 24
# The clinic's past: five small slides of patients who are in neither the library nor the test.
_PAST_HEALTHY, _PAST_SLIDES, _PAST_INFECTED = 1000, 5, 16


def cost(new_slides: int, slides: int, seed: int) -> dict[str, Any]:
    """The same clinic before it has confirmed a parasite, and once it has a threshold.

    The test slides share their healthy cells, so the machine does not learn while they are read,
    and the established clinic is another one than the new.
    """
    random.seed(seed)
    rng = random.Random(seed)
    past, library = cohorts.split(labelled_crops(LIBRARY), _PAST_HEALTHY, rng)
    cohorts.start_site_with(library)
    test = _test_slides(_undisputed(labelled_crops(UNSEEN)), rng)
    with serving() as address:
        trial = Trial(address, seed, Hybrid.CLEARING)
        trial.recruit(_PLAYERS)
        new = _read(trial, test[:new_slides])
        trial.open_clinic()
        _establish(trial, _undisputed(past), rng)
        return {"new": new, "established": _read(trial, test[:slides])}


def _undisputed(crops: cohorts.Crops) -> cohorts.Crops:
    disputed = disputed_names()
    return [crop for crop in crops if PurePosixPath(crop.name).name not in disputed]


def _test_slides(crops: cohorts.Crops, rng: random.Random) -> list[cohorts.Crops]:
    """As many as can be made with no parasite on two of them."""
    infected = cohorts.draw(crops, len(crops), 0, rng)
    return [
        infected[end - _INFECTED : end] + cohorts.draw(crops, 0, _HEALTHY, rng)
        for end in range(_INFECTED, len(infected) + 1, _INFECTED)
    ]


def _establish(trial: Trial, crops: cohorts.Crops, rng: random.Random) -> None:
    """The crowd reads each past slide, its top cells are reviewed, and the machine learns."""
    trial.machine_learns = True
    patients = cohorts.by_patient(crops, rng)
    for first in range(_PAST_SLIDES):
        group = [crop for patient in patients[first::_PAST_SLIDES] for crop in patient]
        uploaded = trial.upload(cohorts.draw(group, _PAST_INFECTED, len(group), rng))
        trial.play_out(uploaded.slide)
        top = diagnoses_of(Reading.objects.get(slide=uploaded.slide))[:_REVIEWED]
        review_cells(trial.clinician, uploaded.slide, {c.pk: uploaded.truth[c.pk] for c in top})
        trial.work()
    if clearing(trial.clinic).threshold is None:
        raise RuntimeError("The clinic's reviews gave it no threshold.")


def _read(trial: Trial, slides: list[cohorts.Crops]) -> dict[str, Any]:
    trial.machine_learns = False
    looks: Counter[Part] = Counter()
    ours: list[tuple[bool, bool]] = []
    in_full: list[tuple[bool, bool]] = []
    for crops in slides:
        uploaded = trial.upload(crops)
        trial.play_out(uploaded.slide)
        looks += _looks_at(uploaded)
        calls = dict(uploaded.slide.diagnoses.values_list("cell", "infected"))
        ours += [(truth, bool(calls[cell])) for cell, truth in uploaded.truth.items()]
        in_full += zip(uploaded.truth.values(), _read_in_full(trial, uploaded), strict=True)
    return {
        "slides": len(slides),
        "ours": asdict(score(ours, looks[Part.SLIDE])),
        "in_full": asdict(score(in_full, _PLAYERS * len(in_full))),
        "looks": (looks[Part.SLIDE] + looks[Part.CONTROL]) / len(ours),
        "looks_with_fillers": looks.total() / len(ours),
    }


def _looks_at(uploaded: UploadedSlide) -> Counter[Part]:
    """Every cell of every frame that held any of the slide's."""
    frames = Frame.objects.filter(mode=Mode.PLAY, dealt_at__gte=uploaded.slide.created_at)
    return Counter(
        Part(slot.part)
        for frame in frames
        if uploaded.truth.keys() & frame.slide_cells
        for slot in frame.slots
    )


def _read_in_full(trial: Trial, uploaded: UploadedSlide) -> list[bool]:
    """The calls of the same players, each reading every cell, by the site's own weights."""
    sums = np.zeros(len(uploaded.truth))
    for each in trial.players:
        skill = skill_of(each.user)
        said = trial.eyes.see(each.voter, uploaded.truth)
        sums += np.where(said, skill.weight_infected, skill.weight_healthy)
    evidence = current_fit().calibration.evidence(sums, len(trial.players))
    prior = prevalence.estimate(evidence, calibrated=True).prior
    return [bool(p > 0.5) for p in stopping.p_positive(evidence, prior)]
