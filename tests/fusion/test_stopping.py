import numpy as np
import pytest
from scipy.special import logit

from fusion.calibration import DEFAULT_CALIBRATION, Calibration
from fusion.stopping import DEFAULT_POLICY, Policy, is_sure, p_positive, votes_wanted
from harness.crowd import Score, Site, slide


def test_no_task_is_sure_on_one_vote_however_weighty():
    assert not is_sure([50, -50], 1, 0.22).any()
    assert votes_wanted([50, -50], 1, 1, 0.22).tolist() == [1, 1]
    assert is_sure([50, -50], 2, 0.22).all()
    assert is_sure(50, 1, 0.22, Policy(min_votes=1))


def test_a_task_is_sure_from_the_threshold_either_way():
    evidence = logit([0.009, 0.011, 0.989, 0.991]) - logit(0.3)
    assert is_sure(evidence, 3, 0.3).tolist() == [True, False, False, True]
    assert (votes_wanted(evidence, 3, 3, 0.3) == 0).tolist() == [True, False, False, True]


def test_a_low_prior_neither_hides_a_positive_nor_clears_split_votes():
    assert p_positive(5, [0, 1e-4]) == pytest.approx(p_positive(5, [0.02, 0.02]))
    assert p_positive(5, 0) > 0.5
    assert p_positive(-1, 0) < 0.01
    assert not is_sure(-1, 4, 0)


@pytest.mark.parametrize("prior", [0, 0.22, 0.5])
def test_a_new_task_is_dealt_only_the_two_votes_that_might_settle_it(prior):
    assert votes_wanted([0, np.nan], 0, 0, prior).tolist() == [2, 2]


def test_votes_that_carry_no_weight_count_toward_the_cap_only():
    assert votes_wanted(0, 0, [5, 11, 12, 15], 0.22).tolist() == [2, 1, 0, 0]
    assert not is_sure(0, 0, 0.22)


def test_a_task_that_the_last_vote_cannot_change_is_given_up_unsure():
    even, leaning = -logit(0.22), 2 - logit(0.22)
    assert votes_wanted([even, leaning], 11, 11, 0.22).tolist() == [1, 0]
    assert not is_sure(leaning, 11, 0.22)


def test_correlated_voters_are_asked_for_more():
    wanted = [votes_wanted(0, 4, 4, 0.5, calibration=Calibration(correlation=c)) for c in (0, 0.45)]
    assert wanted[0] < wanted[1]


def test_votes_wanted_respects_the_cap_and_stops_for_the_sure(rng):
    for policy in (DEFAULT_POLICY, Policy(sure=0.9, cap=3, min_votes=3)):
        votes = rng.integers(15, size=2000)
        counted, prior = rng.integers(votes + 1), rng.random(2000)
        machine = np.where(rng.random(2000) < 0.5, rng.normal(0, 6, 2000), np.nan)
        evidence = DEFAULT_CALIBRATION.evidence(rng.normal(0, 2 * counted), counted, machine)
        wanted = votes_wanted(evidence, counted, votes, prior, policy, machine=machine)
        assert ((wanted >= 0) & (wanted <= np.maximum(policy.cap - votes, 0))).all()
        assert not wanted[is_sure(evidence, counted, prior, policy)].any()
        assert wanted[(counted < policy.min_votes) & (votes < policy.cap)].all()


def test_a_simulated_site_reads_with_few_votes_and_outlasts_players_who_bank_everything():
    site = Site(0, established=True)
    truth = slide(1500, 330, site.rng)
    honest = site.read(truth)
    cheated = site.read(truth, dict.fromkeys(range(6), "all_negative"), from_round=5)
    assert Score.of([honest]).votes < 4.5
    for reading in (honest, cheated):
        found, best = Score.of([reading]), Score.of([reading], all_votes=True)
        assert found.accuracy > best.accuracy - 1
        assert found.sensitivity > best.sensitivity - 3


@pytest.mark.parametrize(
    "values", [{"sure": 1}, {"min_votes": 13}, {"prior_floor": 0}, {"negative_ratio": 2}]
)
def test_an_impossible_policy_is_refused(values):
    with pytest.raises(ValueError, match=next(iter(values))):
        Policy(**values)
