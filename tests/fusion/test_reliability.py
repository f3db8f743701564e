from dataclasses import astuple

import numpy as np
import pytest

from fusion import RULES, simulated
from fusion.reliability import (
    DEFAULT_CROWD,
    MEMORY,
    Crowd,
    Tally,
    fit_crowd,
    has_collapsed,
    rates,
    tally,
)
from fusion.rules import vote_weights

TRUTH = np.arange(MEMORY) % 2


def record(rng, sensitivity, specificity, answers=MEMORY):
    truth = TRUTH[:answers]
    return (rng.random(answers) < np.where(truth, sensitivity, specificity)) == truth


def test_a_newcomer_is_weighed_as_amap_weighs_everyone():
    crowd = Crowd(0.8, 0.9, 10, 10)
    expected = pytest.approx((np.log(0.8 / 0.1), np.log(0.2 / 0.9)))
    assert tally([], []) == Tally()
    assert vote_weights("calibrated", Tally(), crowd) == expected
    assert vote_weights("amap", Tally(90, 1, 90, 1), crowd) == expected


def test_rates_move_from_the_crowds_to_the_voters_own_as_intervals_narrow():
    found = [rates(Tally(0.6 * n, 0.4 * n, 0.99 * n, 0.01 * n)) for n in (0, 5, 20, 1000)]
    means = [each.sensitivity for each in found]
    widths = [each.sensitivity_high - each.sensitivity_low for each in found]
    assert means == sorted(means, reverse=True)
    assert (means[0], means[-1]) == pytest.approx((DEFAULT_CROWD.sensitivity, 0.6), abs=0.01)
    assert widths[-1] < widths[-2] < widths[0]


def test_intervals_cover_the_true_rates(rng):
    crowd, covered = Crowd(0.8, 0.9, 20, 20), []
    for sensitivity, specificity in zip(rng.beta(16, 4, 300), rng.beta(18, 2, 300), strict=True):
        found = rates(tally(TRUTH[:60], record(rng, sensitivity, specificity, 60)), crowd)
        covered.append(found.sensitivity_low < sensitivity < found.sensitivity_high)
        covered.append(found.specificity_low < specificity < found.specificity_high)
    assert 0.93 < np.mean(covered) < 0.99


def test_reliability_follows_a_voter_who_improves_or_tires(rng):
    weak, strong = record(rng, 0.65, 0.95, 200), record(rng, 0.97, 0.95, 200)
    improved = rates(tally(TRUTH, [*weak, *strong])).sensitivity
    tired = rates(tally(TRUTH, [*strong, *weak])).sensitivity
    assert improved > tired + 0.1


def test_the_crowds_prior_is_learned_from_those_who_look(rng):
    honest = [tally(TRUTH, record(rng, rate, 0.9)) for rate in rng.beta(14, 6, 80)]
    crowd = fit_crowd(honest)
    assert (crowd.sensitivity, crowd.specificity) == pytest.approx((0.7, 0.9), abs=0.04)
    assert crowd.specificity_strength > 2 * crowd.sensitivity_strength
    with_cheats = fit_crowd(honest + [tally(TRUTH, 0 * TRUTH)] * 40)
    assert astuple(with_cheats) == pytest.approx(astuple(crowd))
    assert fit_crowd([]) == DEFAULT_CROWD


@pytest.mark.parametrize("rule", RULES)
def test_live_weights_are_finite_for_the_perfect_and_zero_for_those_who_do_not_look(rule, rng):
    positive, negative = vote_weights(rule, tally(TRUTH, TRUTH))
    assert -8 < negative < 0 < positive < 8
    for answers in (1 - TRUTH, 0 * TRUTH, 0 * TRUTH + 1, record(rng, 0.5, 0.5)):
        assert vote_weights(rule, tally(TRUTH, answers)) == (0, 0)


def test_only_the_rules_with_two_rates_see_that_a_voter_is_lopsided():
    cautious = Tally(60, 40, 99, 1)
    for rule in ("majority", "symmetric"):
        assert sum(vote_weights(rule, cautious)) == pytest.approx(0)
    positive, negative = vote_weights("map", cautious)
    assert positive > -3 * negative


@pytest.mark.parametrize("answer", [0, 1])
def test_a_long_good_record_collapses_within_three_frames_of_one_answer(answer, rng):
    good = record(rng, 0.9, 0.97, 300)
    before, after = tally(TRUTH[:300], good), tally(TRUTH[:315], [*good, *[answer] * 15])
    assert has_collapsed(before, after)
    assert not has_collapsed(after, after)
    recovered = tally(TRUTH[:345], [*good, *[answer] * 15, *TRUTH[315:345]])
    assert rates(recovered).informative


def test_honest_simulated_voters_keep_their_weight(rng):
    kept = [
        rates(tally(TRUTH[:length], answers[:length])).informative
        for voter in simulated.draw_voters(100, rng)
        for answers in [voter.answer(simulated.draw_signals(TRUTH, rng), rng)]
        for length in (5, 20, 200)
    ]
    assert np.mean(kept) >= 0.99


@pytest.mark.parametrize("values", [(1, 0.9, 5, 5), (0.9, 0, 5, 5), (0.9, 0.9, 0, 5)])
def test_an_impossible_crowd_is_refused(values):
    with pytest.raises(ValueError, match="a crowd's"):
        Crowd(*values)
