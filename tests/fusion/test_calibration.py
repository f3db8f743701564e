import numpy as np
import pytest
from scipy.special import expit

from fusion import simulated
from fusion.calibration import DEFAULT_CALIBRATION, Calibration, fit_calibration
from fusion.reliability import tally
from fusion.rules import vote_weights
from tests.fusion.crowds import correlated, independent


def fit(answers, truth, rng, machine=None):
    voter, task = rng.permutation(np.indices(answers.shape).reshape(2, -1), axis=1)
    scores = None if machine is None else machine[task]
    return fit_calibration(task, voter, answers[voter, task], truth[task], scores)


def weight_sums(answers, controls, truth):
    weights = np.array([vote_weights("calibrated", tally(truth, row)) for row in controls])
    return np.where(answers, weights[:, :1], weights[:, 1:]).sum(0)


def errors_made_over_expected(evidence, truth):
    return ((evidence > 0) != truth).mean() / expit(-np.abs(evidence)).mean()


def test_evidence_follows_the_formula():
    calibration = Calibration(slope=2, correlation=0.5, intercept=0.1)
    assert calibration.evidence([3, 6, 0], [1, 3, 0]) == pytest.approx([6.1, 6.1, 0])


def test_a_machine_speaks_alone_until_votes_arrive():
    found = DEFAULT_CALIBRATION.evidence([0, 0, 4], [0, 0, 2], [-3, 1e9, np.nan])
    assert found == pytest.approx([-3, 12, 4 / 1.45])


def test_independent_voters_are_found_independent(rng):
    truth = rng.random(1500) < 0.5
    found = fit(independent(truth, [0.72] * 8, rng), truth, rng)
    assert found.correlation <= 0.1
    assert (found.calibrated, found.joint_calibrated, found.controls) == (True, False, 1500)


def test_a_fit_predicts_its_errors_on_new_tasks_where_the_raw_sum_does_not(rng):
    voters, known = simulated.draw_voters(12, rng), rng.random(2000) < 0.45
    controls, truth = correlated(known, voters, rng), rng.random(20_000) < 0.5
    total = weight_sums(correlated(truth, voters[:6], rng), controls[:6], known)
    evidence = fit(controls, known, rng).evidence(total, 6)
    assert errors_made_over_expected(total, truth) > 4
    assert 0.7 < errors_made_over_expected(evidence, truth) < 1.5


def test_a_machine_that_errs_with_the_voters_is_not_counted_twice(rng):
    def score(truth):
        return 4 * rng.normal(np.where(truth, 2, -2))

    voters, known = simulated.draw_voters(8, rng), rng.random(2000) < 0.45
    known_scores, truth = score(known), rng.random(20_000) < 0.5
    controls, scores = correlated(known, voters, rng, known_scores), score(truth)
    total = weight_sums(correlated(truth, voters[:4], rng, scores), controls[:4], known)
    found = fit(controls, known, rng, known_scores)
    assert found.joint_calibrated
    assert errors_made_over_expected(found.evidence(total, 4) + scores, truth) > 1.5
    joint = errors_made_over_expected(found.evidence(total, 4, scores), truth)
    assert joint == pytest.approx(1, abs=0.35)


@pytest.mark.parametrize("share", [0.15, 0.85])
def test_the_controls_prevalence_stays_out_of_the_intercept(share, rng):
    truth = rng.random(1500) < share
    assert abs(fit(independent(truth, [0.8] * 6, rng), truth, rng).intercept) < 0.4


@pytest.mark.parametrize(("controls", "voters"), [(20, 20), (600, 2)])
def test_few_or_thinly_read_controls_stay_near_the_defaults_and_say_so(controls, voters, rng):
    truth = np.arange(controls) % 2 == 0
    found = fit(correlated(truth, simulated.draw_voters(voters, rng), rng), truth, rng)
    assert not found.calibrated
    assert found.correlation == pytest.approx(DEFAULT_CALIBRATION.correlation, abs=0.26)


def test_no_controls_or_one_class_leave_the_defaults(rng):
    truth = np.ones(100, dtype=bool)
    assert fit_calibration([], [], [], []) == DEFAULT_CALIBRATION
    assert fit(independent(truth, [0.9] * 6, rng), truth, rng) == DEFAULT_CALIBRATION


def test_voters_who_are_all_wrong_never_turn_the_evidence_round(rng):
    truth = np.arange(100) % 2 == 0
    found = fit(np.array([~truth] * 6), truth, rng)
    assert found.evidence(5, 2) > found.evidence(-5, 2)
    assert not found.calibrated
