import json
from dataclasses import asdict

import cattrs
import numpy as np
import pytest

from fusion import RULES, live, reliability
from fusion.stopping import Policy
from tests.fusion.crowds import choosing

pytestmark = pytest.mark.once


def fitted(truth, answers, classes, rule="calibrated"):
    """The question, and each voter's weights, from answers shaped (voters, controls)."""
    task, voter = np.indices(answers.T.shape).reshape(2, -1)
    question = live.fit_question(task, voter, answers.T.ravel(), truth[task], classes, rule)
    return question, [live.weights(live.record(truth, own, classes), question) for own in answers]


def read(answers, question, weights, policy):
    """Offers each task to each voter in turn, and gives the last judgement and the votes cast."""
    total, cast = np.zeros((answers.shape[1], question.classes)), np.zeros(answers.shape[1], int)
    for said, worth in zip(answers, weights, strict=True):
        dealt = live.judge(total, cast, cast, question, policy=policy).wanted > 0
        total[dealt] += worth[said[dealt]]
        cast += dealt
    return live.judge(total, cast, cast, question, policy=policy), cast


@pytest.mark.parametrize("classes", [2, 5, 12])
def test_a_good_crowd_settles_tasks_rightly_in_few_votes(classes, rng):
    truth = rng.integers(classes, size=1500)
    answers = choosing(truth, rng.uniform(0.7, 0.9, 12), classes, rng)
    question, weights = fitted(truth[:600], answers[:, :600], classes)
    found, cast = read(answers[:, 600:], question, weights, Policy())
    assert question.calibrated
    assert found.sure.mean() > 0.9
    assert (found.label != truth[600:])[found.sure].mean() < 0.015
    assert 2 <= cast.min() <= cast.mean() < 4.5


def test_voters_who_are_fooled_together_are_not_believed(rng):
    truth = rng.integers(4, size=1500)
    looks_like = np.where(rng.random(1500) < 0.15, (truth + 1) % 4, truth)
    answers = choosing(looks_like, [0.85] * 12, 4, rng)
    question, weights = fitted(truth[:400], answers[:, :400], 4)
    found, cast = read(answers[:, 400:], question, weights, Policy())
    assert not found.sure.any()
    assert np.median(cast) < Policy().cap
    assert found.probabilities.max(1).mean() == pytest.approx(0.85, abs=0.05)


@pytest.mark.parametrize("classes", [3, 12])
@pytest.mark.parametrize("guesses", [False, True])
def test_a_voter_who_stops_looking_loses_their_weight(classes, guesses, rng):
    truth = rng.integers(classes, size=240)
    (answers,) = choosing(truth, [0.8], classes, rng)
    assert all(live.record(truth[:n], answers[:n], classes).informative for n in range(0, 240, 5))
    answers[200:] = rng.integers(classes, size=40) if guesses else 0
    idle = live.record(truth, answers, classes)
    assert not idle.informative
    assert not any(live.weights(idle, live.Question.new(classes, rule)).any() for rule in RULES)


def test_someone_who_merges_two_classes_is_heard_on_the_third():
    truth = np.arange(300) % 3
    record = live.record(truth, np.minimum(truth, 1), 3)
    weights = live.weights(record, live.Question.new(3, "map"))
    assert weights[0, 0] - weights[0, 1] > 3
    assert abs(weights[1, 1] - weights[1, 2]) < 0.2
    mean, low, high = live.rates(record, live.Question.new(3)).T
    assert low[2] < mean[2] < high[2] < 0.3 < 0.8 < low[0]


def test_with_two_classes_a_record_is_a_tally(rng):
    truth, answers = rng.integers(2, size=(2, 450))
    record, tally = live.record(truth, answers, 2), reliability.tally(truth, answers)
    (tn, fp), (fn, tp) = record.counts
    assert (tp, fn, tn, fp, record.inattention) == pytest.approx(tuple(asdict(tally).values()))
    assert record.informative == reliability.rates(tally).informative


def test_a_task_stops_at_the_cap_and_is_not_sure_on_one_vote():
    total = [[0, 0, 0], [0, 0, 0], [30, 0, 0]]
    found = live.judge(total, [0, 0, 1], [0, 12, 1], live.Question.new(3))
    assert (found.wanted > 0).tolist() == [True, False, True]
    assert not found.sure.any()


def test_a_class_that_seems_absent_can_still_be_found():
    question = live.Question.new(3)
    prior = live.shares(np.tile([9, -4, -4], (5000, 1)), 3, question)
    assert prior[2] < 0.001
    assert live.judge([[-4, -4, 9]], 3, 3, question, prior).label.tolist() == [2]


@pytest.mark.parametrize("rule", RULES)
def test_any_few_votes_give_a_question_that_survives_json(rule, rng):
    for size in (0, 1, 3, 40):
        task, voter, answer = rng.integers(4, size=(3, size))
        question = live.fit_question(task, voter, answer, task % 3, 4, rule)
        for value in (question, live.record(task % 3, answer, 4)):
            stored = json.loads(json.dumps(asdict(value), allow_nan=False))
            assert cattrs.structure(stored, type(value)) == value
    assert not len(live.judge(np.zeros((0, 4)), [], [], question).wanted)


def test_answers_and_records_of_other_classes_are_refused():
    with pytest.raises(ValueError, match="answers must hold only the numbers 0 to 2"):
        live.record([0], [3], 3)
    with pytest.raises(ValueError, match="the question's 4 classes"):
        live.weights(live.record([], [], 3), live.Question.new(4))
    with pytest.raises(ValueError, match="must be 3 finite numbers"):
        live.judge([[0, 0]], 0, 0, live.Question.new(3))
