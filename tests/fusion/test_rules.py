import subprocess
import sys

import numpy as np
import pytest

from fusion import RULES, Votes, fuse, simulated
from fusion.dawid_skene import dawid_skene
from fusion.rules import expected_tallies
from harness import votes as real_votes
from tests.fusion.crowds import correlated, doubts, gold_for, grid, independent, table


def test_the_library_loads_without_django():
    modules = "fusion.planning, fusion.prevalence, fusion.simulated, fusion.tables"
    check = f"import sys, {modules}; sys.exit('django' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


@pytest.mark.parametrize("ids", [[7, 3, 7], [-7, -9, -7], [2**62, 3, 2**62], ["b", "a", "b"]])
@pytest.mark.parametrize("kind", [None, object])
def test_ids_may_be_any_integers_or_strings(ids, kind):
    fused = fuse(Votes.of(np.array(ids, dtype=kind), [0, 0, 1], [1, 0, 1]), rule="majority")
    assert fused.tasks.tolist() == sorted(set(ids))
    assert (fused.label.tolist(), fused.votes.tolist()) == ([0, 1], [1, 2])


@pytest.mark.parametrize("label", [2, -1, 0.5, np.nan, "1", None])
def test_a_label_that_is_not_binary_is_refused(label):
    with pytest.raises(ValueError, match="label must hold only 0 and 1"):
        Votes.of([0], [0], [label])
    with pytest.raises(ValueError, match="gold must hold only 0 and 1"):
        fuse(table((0, 0, 1)), {0: label})


def test_uneven_columns_and_unknown_rules_are_refused():
    with pytest.raises(ValueError, match="same length"):
        Votes.of([0, 1], [0], [1, 1])
    with pytest.raises(ValueError, match="choose one of majority"):
        fuse(table((0, 0, 1)), rule="best")


def test_majority_gives_the_rule_of_succession():
    fused = fuse(grid([[1, 1], [1, 0], [1, 0]]), rule="majority")
    assert fused.p_positive == pytest.approx([4 / 5, 2 / 5])


@pytest.mark.parametrize("rule", ["symmetric", "map", "amap"])
def test_with_many_controls_the_map_rules_are_bayes_rule(rule, rng):
    rates = np.array([[0.6, 0.95], [0.9, 0.7], [0.75, 0.8]] * 40)
    truth = rng.random(3000) < 0.3
    answers = (rng.random((120, 3000)) < np.where(truth, rates[:, :1], rates[:, 1:])) == truth
    voter, task = np.indices(answers.shape).reshape(2, -1)
    votes = Votes.of([*task, 3000, 3000], [*voter, 0, 1], [*answers.ravel(), 1, 0])
    if rule == "symmetric":
        rates = np.tile(rates @ [[0.3], [0.7]], 2)
    if rule == "amap":
        rates[:] = rates.mean(0)
    positive = 0.3 * rates[0, 0] * (1 - rates[1, 0])
    negative = 0.7 * (1 - rates[0, 1]) * rates[1, 1]
    found = fuse(votes, gold_for(truth, range(3000)), rule).p_positive[-1]
    assert found == pytest.approx(positive / (positive + negative), abs=0.05)


def test_dawid_skene_matches_the_textbook_iteration(rng):
    answers = independent(rng.random(50) < 0.4, [0.9, 0.8, 0.7, 0.6], rng)
    p = answers.mean(0)
    for _ in range(5):
        joint = []
        for belief in (p, 1 - p):
            says_yes = (answers @ belief / belief.sum())[:, None]
            joint.append(belief.mean() * np.where(answers, says_yes, 1 - says_yes).prod(0))
        p = joint[0] / sum(joint)
    assert dawid_skene(grid(answers), max_rounds=5, tolerance=0).p_positive == pytest.approx(p)


def test_dawid_skene_decides_a_task_whose_many_votes_would_underflow(rng):
    truth = rng.random(40) < 0.4
    found = dawid_skene(grid(independent(truth, [0.7] * 3000, rng)))
    assert found.p_positive == pytest.approx(truth.astype(float))


def test_dawid_skene_finds_the_voters_rates_without_controls(rng):
    accuracies = [0.95, 0.85, 0.75, 0.65, 0.2]
    votes = grid(independent(rng.random(4000) < 0.4, accuracies, rng))
    tallies = expected_tallies(votes).values()
    found = [(tally.true_positives + tally.true_negatives) / 4000 for tally in tallies]
    assert found == pytest.approx(accuracies, abs=0.03)


def test_the_default_works_without_controls_and_says_it_is_uncalibrated(rng):
    truth = rng.random(500) < 0.4
    votes = grid(independent(truth, [0.95, 0.9, 0.8, 0.5, 0.5, 0.5, 0.5], rng))
    fused = fuse(votes)
    assert not fused.calibrated
    assert (fused.label != truth).mean() < (fuse(votes, rule="majority").label != truth).mean() / 2


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("controls", [19, 20])
def test_only_the_default_with_ten_controls_a_class_is_calibrated(rule, controls):
    truth = np.arange(30) % 2
    fused = fuse(grid([truth] * 3), gold_for(truth, range(controls)), rule)
    assert fused.calibrated == (rule == "calibrated" and controls == 20)


def test_the_default_knows_its_own_error_where_map_does_not(rng):
    truth = rng.random(6000) < 0.3
    votes = grid(correlated(truth, simulated.draw_voters(9, rng), rng))
    ratios = {}
    for rule in ("map", "calibrated"):
        wrong = doubts(fuse(votes, gold_for(truth, range(1500)), rule), truth)[1500:]
        ratios[rule] = (wrong > 0.5).mean() / np.minimum(wrong, 1 - wrong).mean()
    assert ratios["map"] > 3
    assert 0.5 < ratios["calibrated"] < 1.3


def test_controls_richer_in_positives_do_not_inflate_the_default(rng):
    truth = np.append(np.arange(400) % 2 == 0, rng.random(3000) < 0.03)
    fused = fuse(grid(independent(truth, [0.85] * 3, rng)), gold_for(truth, range(400)))
    assert fused.p_positive[400:].mean() == pytest.approx(0.03, abs=0.035)


@pytest.mark.once
@pytest.mark.parametrize(
    ("load", "sets", "error", "log_loss"),
    [(real_votes.load, 9, 0.075, 0.25), (real_votes.load_multiclass, 4, 0.243, 0.62)],
)
def test_the_default_meets_its_targets_on_real_votes(load, sets, error, log_loss, shared_data):
    results = [data.fused("calibrated") for data in load()]
    assert len(results) == sets
    assert real_votes.mean_error(results) <= error
    assert real_votes.mean_log_loss(results) <= log_loss
    assert real_votes.wrong_among(results, 0.99)[0] <= 0.015
