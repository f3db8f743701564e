"""The 2012 paper's experiments, as functions that `Site.call` runs on a new site."""

import random
from dataclasses import asdict
from pathlib import PurePosixPath
from typing import Any

from benchmarks.machine import cohorts
from gameserver.accounts.models import Hybrid, SiteSettings
from gameserver.diagnosis.models import Status
from gameserver.machine.training import train_library
from gameserver.simulation.client import serving
from gameserver.simulation.trial import Trial, UploadedSlide, labelled_crops, scores_of
from harness.data import LIBRARY, UNSEEN, disputed_names

Result = dict[str, Any]

# The paper's 1,266 training cells, with as many healthy ones as experiment 5 can spare.
_LIBRARY_INFECTED, _LIBRARY_HEALTHY = 267, 999


def crowd(players: int, infected: int, healthy: int, seed: int) -> Result:
    """Experiments 1 and 5: every player reads every cell."""
    crops = _prepare(infected, healthy, players, seed)
    with serving() as address:
        trial = Trial(address, seed, Hybrid.OFF)
        uploaded = trial.upload(crops)
        trial.recruit(players)
        trial.play_out(uploaded.slide)
    return _result(uploaded, set(uploaded.truth))


def hybrid(classifier: str, players: int, infected: int, healthy: int, seed: int) -> list[Result]:
    """Experiments 2, 3 and 4: the machine, the crowd on its least sure cells, and both."""
    crops = _prepare(infected, healthy, players, seed)
    train_library(classifier)
    with serving() as address:
        trial = Trial(address, seed, Hybrid.PAPER)
        trial.machine_learns = False
        uploaded = trial.upload(crops)
        everything = set(uploaded.truth)
        alone = _result(uploaded, everything)
        sent = uploaded.slide.diagnoses.exclude(status=Status.MACHINE)
        least_sure = set(sent.values_list("cell", flat=True))
        trial.recruit(players)
        trial.play_out(uploaded.slide)
    return [alone, _result(uploaded, least_sure), _result(uploaded, everything)]


def _prepare(infected: int, healthy: int, votes: int, seed: int) -> cohorts.Crops:
    """Load the library, and return a slide of other patients. One seed gives one library."""
    random.seed(seed)
    rng = random.Random(seed)
    crops = labelled_crops(LIBRARY) + labelled_crops(UNSEEN)
    donors, others = cohorts.split(crops, _LIBRARY_HEALTHY, rng)
    cohorts.start_site_with(cohorts.draw(donors, _LIBRARY_INFECTED, _LIBRARY_HEALTHY, rng))
    SiteSettings.objects.update_or_create(pk=1, defaults={"min_votes": votes, "vote_cap": votes})
    return cohorts.draw(others, infected, healthy, rng)


def _result(uploaded: UploadedSlide, cells: set[int]) -> Result:
    disputed = disputed_names()
    agreed = {
        cell for cell in cells if PurePosixPath(uploaded.crops[cell].name).name not in disputed
    }
    return {
        **asdict(scores_of(uploaded, cells)),
        "infected": sum(uploaded.crops[cell].infected for cell in cells),
        "undisputed": scores_of(uploaded, agreed).accuracy,
    }
