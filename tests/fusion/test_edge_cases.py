"""The table of edge cases in docs/statistics.md, for every rule."""

import numpy as np
import pytest

from fusion import RULES, Votes, fuse
from tests.fusion.crowds import doubts, gold_for, grid, independent, table

pytestmark = [
    pytest.mark.parametrize("rule", RULES),
    pytest.mark.filterwarnings("ignore:.*gold tasks have no votes"),
]

WEIGHING_RULES = {"symmetric", "map", "dawid-skene", "calibrated"}


def test_empty_input_gives_empty_output(rule):
    fused = fuse(Votes.of([], [], []), {"unvoted": 1}, rule)
    assert len(fused.tasks) == len(fused.label) == len(fused.p_positive) == len(fused.votes) == 0
    assert not fused.calibrated


def test_a_tie_is_even_and_labelled_positive(rule):
    fused = fuse(table(("a", "ann", 1), ("a", "bo", 0)), rule=rule)
    assert (fused.p_positive.tolist(), fused.label.tolist()) == ([0.5], [1])


def test_row_order_changes_nothing(rule, rng):
    columns = rng.integers(40, size=300), rng.integers(7, size=300), rng.integers(2, size=300)
    gold, order = {task: task % 2 for task in range(10)}, rng.permutation(300)
    first = fuse(Votes.of(*columns), gold, rule)
    second = fuse(Votes.of(*(column[order] for column in columns)), gold, rule)
    assert first.tasks.tolist() == second.tasks.tolist()
    assert first.p_positive.tolist() == second.p_positive.tolist()


def test_repeated_votes_count_once_by_majority(rule):
    others = [("a", "bo", 0), ("a", "cy", 0), ("b", "bo", 1), ("b", "ann", 1)]
    once = fuse(table(("a", "ann", 1), *others), rule=rule)
    often = fuse(table(*[("a", "ann", 1)] * 50, ("a", "ann", 0), *others), rule=rule)
    assert often.p_positive.tolist() == once.p_positive.tolist()
    assert often.votes.tolist() == [3, 2]


@pytest.mark.parametrize("others", [0, 30])
def test_a_task_whose_only_voter_is_split_stays_even(rule, others):
    rest = [(task, "ann", 1) for task in range(1, others + 1)]
    fused = fuse(table((0, "ann", 1), (0, "ann", 0), *rest), rule=rule)
    assert (fused.p_positive[0], fused.votes[0]) == (0.5, 0)


def test_a_lone_voter_is_followed_but_not_believed(rule):
    answers = np.arange(60) % 2
    fused = fuse(grid([answers]), rule=rule)
    assert fused.label.tolist() == answers.tolist()
    assert doubts(fused, answers).min() >= 0.05 - 1e-9


def test_a_perfect_record_does_not_make_one_vote_sure(rule):
    truth = np.arange(1002) % 2
    fused = fuse(grid([truth]), gold_for(truth, range(2, 1002)), rule)
    assert fused.label[:2].tolist() == [0, 1]
    assert doubts(fused, truth)[:2].min() >= 0.02 - 1e-9


@pytest.mark.parametrize("label", [0, 1])
def test_votes_of_one_class_are_followed_without_certainty(rule, label):
    fused = fuse(grid(np.full((20, 50), label)), rule=rule)
    assert set(fused.label) == {label}
    assert doubts(fused, label).min() > (0.0199 if rule == "calibrated" else 0)
    assert not fused.calibrated


@pytest.mark.parametrize("label", [0, 1])
def test_controls_of_one_class_do_not_drag_the_other_tasks_along(rule, label, rng):
    truth = rng.random(600) < 0.5
    gold = gold_for(truth, np.flatnonzero(truth == label)[:150])
    fused = fuse(grid(independent(truth, [0.8] * 7, rng)), gold, rule)
    assert (fused.label != truth)[truth != label].mean() < 0.1
    assert not fused.calibrated


def test_a_voter_with_no_controls_counts_for_less_than_proven_ones(rule):
    proven = [(task, voter, task % 2) for task in range(60) for voter in range(3)]
    alone = [(60, 9, 1), (61, 9, 0)]
    outvoted = [(62, 9, 1), (62, 0, 0), (62, 1, 0)]
    gold = {task: task % 2 for task in range(60)}
    fused = fuse(table(*proven, *alone, *outvoted), gold, rule)
    assert fused.label[62] == 0
    assert fused.p_positive[60] >= fused.p_positive[61]
    assert 0.019 < fused.p_positive[61] <= fused.p_positive[60] < 0.981


@pytest.mark.parametrize("accuracy", [1.0, 0.0])
def test_a_perfect_or_always_wrong_voter_outweighs_guessers(rule, accuracy, rng):
    truth = rng.random(300) < 0.5
    votes = grid(independent(truth, [accuracy, 0.5, 0.5], rng))
    wrong = doubts(fuse(votes, gold_for(truth, range(100)), rule), truth)[100:]
    assert 0 < wrong.min() <= wrong.max() < 0.99
    assert (wrong.max() < 0.5) == (rule in WEIGHING_RULES)


def test_a_control_keeps_its_label_against_all_votes(rule):
    fused = fuse(grid(np.ones((5, 4), dtype=int)), {0: 0, 1: 1}, rule)
    assert fused.p_positive[:2].tolist() == [0, 1]
    assert fused.label[:2].tolist() == [0, 1]


def test_any_small_table_gives_probabilities_that_match_its_labels(rule, rng):
    for _ in range(12):
        size, tasks, voters = rng.integers(1, [40, 12, 6])
        labels = rng.random(size) < rng.choice([0, 0.2, 0.5, 1])
        votes = Votes.of(rng.integers(tasks, size=size), rng.integers(voters, size=size), labels)
        gold = {task: int(rng.integers(2)) for task in range(rng.integers(tasks + 1))}
        fused = fuse(votes, gold, rule)
        free = fused.p_positive[~np.isin(fused.tasks, list(gold))]
        assert ((free > 0) & (free < 1)).all()
        assert (fused.label == (fused.p_positive >= 0.5)).all()


def test_swapping_the_classes_mirrors_the_result(rule, rng):
    truth = rng.random(120) < 0.3
    answers = independent(truth, [0.9, 0.8, 0.7, 0.6, 0.6], rng)
    straight = fuse(grid(answers), gold_for(truth, range(50)), rule)
    mirrored = fuse(grid(~answers), gold_for(~truth, range(50)), rule)
    assert mirrored.p_positive == pytest.approx(1 - straight.p_positive, abs=1e-4)
