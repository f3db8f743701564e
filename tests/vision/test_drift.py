import numpy as np
import pytest

from fusion.prevalence import estimate
from fusion.stopping import p_positive
from vision.drift import allow_for_drift
from vision.odds import to_evidence


def cells(healthy, infected, lift=0.0, seed=0):
    """Evidence and labels. `lift` is how much higher this laboratory's healthy cells score."""
    rng = np.random.default_rng(seed)
    raw = np.append(rng.normal(lift - 6, 1.5, healthy), rng.normal(7.5, 1.5, infected))
    return to_evidence(raw, 0.5), np.arange(len(raw)) >= healthy


def screened(evidence):
    return allow_for_drift(evidence, estimate(evidence).prior, 0.02, *cells(2000, 1000, seed=1))


@pytest.mark.parametrize("lift", [0, 3, 5, 6.5])
@pytest.mark.parametrize("parasites", [0, 100, 400])
def test_odd_healthy_cells_do_not_raise_the_prevalence(lift, parasites):
    evidence, infected = cells(2000 - parasites, parasites, lift)
    result = screened(evidence)
    assert result.prevalence == pytest.approx(infected.mean(), abs=0.025)
    assert (result.chances[infected] > 0.5).sum() >= 0.85 * parasites
    assert (result.chances[~infected] > 0.5).mean() < (0.02 if parasites < 400 else 0.3)
    assert np.array_equal(np.argsort(result.chances), np.argsort(evidence))


@pytest.mark.parametrize(("healthy", "infected"), [(1600, 400), (0, 300), (300, 0)])
def test_cells_like_the_librarys_keep_their_chances(healthy, infected):
    evidence, _ = cells(healthy, infected)
    plain = p_positive(evidence, estimate(evidence).prior)
    assert screened(evidence).chances == pytest.approx(plain, abs=0.03)


def test_a_lone_faint_crop_is_not_taken_for_a_slides_healthy_cells():
    assert screened(np.array([2.5])).chances[0] > 0.15
