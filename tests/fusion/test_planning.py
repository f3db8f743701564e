from itertools import product

import numpy as np
import pytest

from fusion import planning
from fusion.calibration import Calibration
from fusion.error_rates import MAP_RULES, Voters, error_rate
from fusion.reliability import Crowd

# Figure 1 of Cabrera-Bean et al.: both rates have mean 0.7 and variance 0.01.
PAPER = Crowd(0.7, 0.7, 20, 20)
INDEPENDENT = Calibration(correlation=0)


@pytest.mark.parametrize(
    ("rule", "decibels", "error"),
    [
        ("map", 25, 0.084),
        ("nmap", 25, 0.087),
        ("nmap", 23.5, 0.089),
        ("nmap", 22, 0.091),
        ("amap", 25, 0.099),
    ],
)
def test_nine_voters_give_the_papers_first_figure(rule, decibels, error):
    voters = planning.population(PAPER, np.sqrt((0.7**2 + 0.01) / 10 ** (decibels / 10)))
    assert planning.expected_error(voters, 9, 0.5, rule) == pytest.approx(error, abs=0.002)


@pytest.mark.parametrize("rule", ["map", "nmap"])
@pytest.mark.parametrize("size", [1, 2, 4])
def test_expected_error_is_the_mean_over_all_possible_crowds(rule, size, rng):
    rates = rng.uniform(0.6, 0.95, (4, 3))
    crowds = [Voters.of(*rates[:, list(draw)]) for draw in product(range(3), repeat=size)]
    mean = np.mean([error_rate(crowd, 0.22, rule).error for crowd in crowds])
    found = planning.expected_error(Voters.of(*rates), size, 0.22, rule)
    assert found == pytest.approx(mean, rel=0.01)


@pytest.mark.parametrize("rule", MAP_RULES)
def test_a_drawn_crowd_of_a_thousand_is_within_one_percent(rule):
    exact = error_rate(Voters.of([0.56] * 1000, [0.53] * 1000), 0.22).error
    found = planning.expected_error(Voters.of([0.56], [0.53]), 1000, 0.22, rule)
    assert found == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize("target", [0.3, 0.05, 1e-4])
def test_the_planned_crowd_is_the_smallest_that_meets_the_target(target):
    voters = planning.population(PAPER, 0.05)
    plan = planning.plan(voters, 0.22, target, INDEPENDENT)
    for rule in MAP_RULES:
        size = getattr(plan, rule)
        assert size.error == planning.expected_error(voters, size.voters, 0.22, rule) <= target
        if size.voters > 1:
            assert planning.expected_error(voters, size.voters - 1, 0.22, rule) > target
    assert plan.map.voters <= min(plan.nmap.voters, plan.amap.voters)
    assert plan.calibrated == plan.amap


def test_shared_errors_put_a_floor_under_any_crowd():
    plan = planning.plan(Voters.of([0.85], [0.95]), 0.22, 0.001)
    assert plan.map.voters < 12
    assert plan.calibrated.voters is None
    assert plan.calibrated.error > 0.01


def test_nmap_wins_until_the_noise_breaks_even():
    noise = planning.break_even_noise(PAPER, 9, 0.5)
    quiet, loud = (planning.population(PAPER, noise * factor) for factor in (0.8, 1.25))
    assert 0.06 < noise < 0.12
    assert planning.plan(quiet, 0.5, 0.1).winner == "nmap"
    assert planning.plan(loud, 0.5, 0.1).winner == "amap"


def test_listed_voters_are_taken_best_first_and_only_once():
    voters = Voters.of([0.6, 0.95, 0.6], [0.6, 0.95, 0.6])
    assert planning.fewest_voters(voters, 0.5, 0.05) == planning.Size(1, pytest.approx(0.05))
    assert planning.fewest_voters(voters, 0.5, 0.01) == planning.Size(None, pytest.approx(0.05))


def test_guessers_never_reach_a_target():
    plan = planning.plan(Voters.of([0.5], [0.5]), 0.3, 0.1)
    for size in (plan.map, plan.nmap, plan.amap, plan.calibrated):
        assert size == planning.Size(None, pytest.approx(0.3))


def test_impossible_questions_are_refused():
    voters = Voters.of([0.8], [0.8])
    with pytest.raises(ValueError, match="target must be above 0"):
        planning.plan(voters, 0.5, 0)
    with pytest.raises(ValueError, match="between 1 and 1,000"):
        planning.expected_error(voters, 1001, 0.5)
    with pytest.raises(ValueError, match="noise must be"):
        planning.population(PAPER, -1)
