from itertools import product

import numpy as np
import pytest
from scipy.special import logit
from scipy.stats import binom

from fusion.error_rates import MAP_RULES, MAX_VOTERS, Voters, error_rate, monte_carlo_error

FIVE = Voters.of(
    [0.9, 0.8, 0.7, 0.85, 0.6],
    [0.95, 0.9, 0.99, 0.8, 0.97],
    [0.85, 0.85, 0.6, 0.9, 0.7],
    [0.9, 0.95, 0.95, 0.85, 0.99],
)


def enumerated(voters, prior, rule):
    """The paper's equations (4) and (5), word for word."""
    patterns = np.array(list(product([False, True], repeat=len(voters))))

    def joint(sensitivity, specificity):
        positive = np.where(patterns, sensitivity, 1 - sensitivity).prod(1)
        negative = np.where(patterns, 1 - specificity, specificity).prod(1)
        return prior * positive, (1 - prior) * negative

    positive, negative = joint(voters.sensitivity, voters.specificity)
    for_positive, for_negative = {
        "map": (positive, negative),
        "nmap": joint(voters.estimated_sensitivity, voters.estimated_specificity),
        "amap": joint(voters.sensitivity.mean(), voters.specificity.mean()),
    }[rule]
    tied = np.isclose(for_positive, for_negative, rtol=1e-10, atol=0)
    says_positive = np.where(tied, 0.5, for_positive > for_negative)
    return says_positive @ negative + (1 - says_positive) @ positive


def whole_number_tail(chances, weights, threshold):
    """P(the weights of the votes cast exceed the threshold), by exact convolution."""
    total = np.zeros(weights.sum() + 1)
    total[0] = 1
    for chance, weight in zip(chances, weights, strict=True):
        total[weight:] = (1 - chance) * total[weight:] + chance * total[:-weight]
        total[:weight] *= 1 - chance
    return total @ np.heaviside((np.arange(len(total)) - threshold).round(6), 0.5)


@pytest.mark.parametrize(
    ("prior", "errors", "bounds"),
    [
        (0.5, (0.02034935, 0.0316062, 0.02645015), (0.322649, 0.331559)),
        (0.22, (0.016420958, 0.022666712, 0.018328334), (0.311119, 0.312312)),
        (0.02, (0.00349918, 0.00457864, 0.003807394), (0.128446, 0.124840)),
    ],
)
def test_five_voters_give_the_reference_values(prior, errors, bounds):
    found = [error_rate(FIVE, prior, rule) for rule in MAP_RULES]
    assert [each.error for each in found] == pytest.approx(errors, abs=1e-8)
    assert [each.bound for each in found[:2]] == pytest.approx(bounds, abs=1e-6)


def test_amaps_bound_is_the_papers_with_the_divergence_corrected():
    rates, shares = np.array([0.922, 0.77]), np.array([0.78, 0.22])
    other = 1 - rates[::-1]
    divergence = rates * np.log(rates / other) + (1 - rates) * np.log((1 - rates) / (1 - other))
    exponent = -2 * (logit(shares) + 5 * divergence) ** 2 / (5 * logit(rates).sum() ** 2)
    assert error_rate(FIVE, 0.22, "amap").bound == pytest.approx(shares @ np.exp(exponent))


@pytest.mark.parametrize("rule", MAP_RULES)
def test_errors_equal_enumeration_and_lie_between_maps_and_the_bound(rule, rng):
    for _ in range(40):
        # Coarse rates give ties, repeated voters and voters worse than chance.
        rates = rng.uniform(0.3, 0.94, (4, rng.integers(1, 10))).round(rng.choice([1, 6]))
        voters, prior = Voters.of(*rates), rng.choice([0.5, 0.22, 0.02])
        found = error_rate(voters, prior, rule)
        assert found.error == pytest.approx(enumerated(voters, prior, rule), rel=1e-9)
        assert error_rate(voters, prior).error - 1e-12 <= found.error <= found.bound + 1e-12


def test_twenty_voters_are_exact(rng):
    rates, chances = rng.uniform(0.55, 0.9, (2, 20)), []
    for says_yes in (rates[0], 1 - rates[1]):
        chances.append(np.ones(1))
        for chance in says_yes:
            chances[-1] = np.outer(chances[-1], [chance, 1 - chance]).ravel()
    exact = np.minimum(0.22 * chances[0], 0.78 * chances[1]).sum()
    assert error_rate(Voters.of(*rates), 0.22).error == pytest.approx(exact, rel=1e-9)


@pytest.mark.parametrize(("size", "best"), [(33, 0.9), (100, 0.7), (1000, 0.54), (1000, 0.95)])
@pytest.mark.parametrize("prior", [0.5, 0.02])
def test_large_crowds_are_within_one_percent(size, best, prior, rng):
    # Estimates whose weights are whole multiples of a step allow an exact answer at any size.
    weights, step = rng.integers(1, 60, size), logit(best) / 30
    estimated = 1 / (1 + np.exp(-weights * step / 2))
    sensitivity, specificity = rng.uniform(0.5, best, (2, size))
    middle, odds = weights.sum() / 2, logit(prior) / step
    missed = whole_number_tail(1 - sensitivity, weights, middle + odds)
    false_alarms = whole_number_tail(1 - specificity, weights, middle - odds)
    found = error_rate(Voters.of(sensitivity, specificity, estimated, estimated), prior, "nmap")
    exact = prior * missed + (1 - prior) * false_alarms
    assert found.error == pytest.approx(exact, rel=0.01, abs=0)


@pytest.mark.parametrize("rule", MAP_RULES)
def test_a_thousand_equal_voters_are_a_binomial_with_ties_counted_half(rule):
    exact = binom.cdf(499, 1000, 0.55) + binom.pmf(500, 1000, 0.55) / 2
    found = error_rate(Voters.of([0.55] * 1000, [0.55] * 1000), 0.5, rule)
    assert found.error == pytest.approx(exact, rel=1e-9)


def test_amap_is_majority_only_with_an_even_prior_and_equal_mean_rates():
    def is_majority(sensitivity, specificity, prior):
        majority = binom.cdf(4, 9, [sensitivity, specificity]) @ [prior, 1 - prior]
        voters = Voters.of([sensitivity] * 9, [specificity] * 9)
        return error_rate(voters, prior, "amap").error == pytest.approx(majority)

    assert is_majority(0.7, 0.7, 0.5)
    assert not is_majority(0.7, 0.7, 0.1)
    assert not is_majority(0.6, 0.95, 0.5)


@pytest.mark.parametrize("rule", MAP_RULES)
@pytest.mark.parametrize("size", [5, 60])
def test_monte_carlo_agrees(rule, size, rng):
    voters = Voters.of(*rng.uniform(0.5, 0.7, (4, size)))
    counted, noise = monte_carlo_error(voters, 0.22, rule, tasks=20_000)
    assert 0 < noise < 0.004
    assert error_rate(voters, 0.22, rule).error == pytest.approx(counted, abs=4 * noise)


@pytest.mark.parametrize("others", [0, 50])
@pytest.mark.parametrize("rate", [0, 1])
def test_a_perfect_or_always_wrong_voter_leaves_no_error(rate, others, rng):
    rates = [rate, *rng.uniform(0.5, 0.7, others)]
    assert error_rate(Voters.of(rates, rates), 0.22).error == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("rule", MAP_RULES)
@pytest.mark.parametrize("rates", [(0.5, 0.5), (0, 1), (1, 0)])
def test_voters_who_do_not_look_leave_the_priors_error(rule, rates):
    found = error_rate(Voters.of([rates[0]] * 3, [rates[1]] * 3), 0.22, rule)
    assert found.error == pytest.approx(0.22)
    assert found.error <= found.bound <= 1


@pytest.mark.parametrize("prior", [0, 1, 22, np.nan])
def test_an_impossible_prior_is_refused(prior):
    with pytest.raises(ValueError, match="prior must be above 0 and below 1"):
        error_rate(FIVE, prior)


@pytest.mark.parametrize("rates", [[], [1.1], [np.nan], [0.9] * (MAX_VOTERS + 1)])
def test_impossible_voters_are_refused(rates):
    with pytest.raises(ValueError, match="between"):
        Voters.of(rates, rates)
