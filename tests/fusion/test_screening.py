"""Counting from a ranking and a few checks."""

import numpy as np
import pytest

from fusion import prevalence
from fusion.screening import Record, in_turn, sample, screen

TASKS = 1800
RANKING = -np.arange(TASKS, dtype=float)


def checked(count, positives=()):
    known = np.full(TASKS, np.nan)
    known[:count] = 0
    known[list(positives)] = 1
    return known


def batch(rate, rng, reach=0.02):
    """Labels from the highest rank down. Nine positives in ten lie above `reach`."""
    labels = rng.random(TASKS) < rate
    depths = np.where(labels, rng.exponential(reach / np.log(10), TASKS), rng.random(TASKS))
    return labels[np.argsort(depths)]


def follow_the_advice(labels):
    known, sampled, page = checked(0), np.zeros(TASKS), np.arange(24)
    while True:
        known[page] = labels[page]
        if (found := screen(RANKING, known, sampled=sampled)).is_enough:
            return found
        page = sample(RANKING, known, 24, sampled=sampled)
        sampled[page] = sampled.max() + 1
        page = page if len(page) else np.flatnonzero(np.isnan(known))[:24]


def test_a_clean_batch_is_done_after_three_pages_with_a_bound_a_little_above_the_rule_of_three():
    pages = [screen(RANKING, checked(count)) for count in (24, 48, 72)]

    assert [found.is_enough for found in pages] == [False, False, True]
    assert pages[0].upper_bound > pages[1].upper_bound > pages[2].upper_bound
    assert 3 / TASKS < pages[2].upper_bound < 4 / TASKS


def test_positives_that_never_became_tasks_widen_the_bound():
    whole, half = (screen(RANKING, checked(72), ranked_share=share) for share in (1, 0.5))
    assert half.upper_bound == pytest.approx(2 * whole.upper_bound, rel=0.01)


@pytest.mark.parametrize("rate", [0.01, 0.05, 0.2])
def test_intervals_hold_and_few_tasks_are_checked(rate):
    rng = np.random.default_rng(0)
    trials = [follow_the_advice(batch(rate, rng)) for _ in range(10)]

    assert sum(found.rate_low <= rate <= found.rate_high for found in trials) >= 8
    assert max(found.checked for found in trials) <= 120


def test_a_page_that_still_yields_positives_at_its_end_is_not_enough():
    early, throughout = range(12), range(5, 72, 6)
    assert screen(RANKING, checked(72, early)).is_enough
    found = screen(RANKING, checked(72, throughout))
    assert not found.is_enough
    assert found.count_high > 50


def test_a_picked_positive_counts_once_and_casts_doubt_on_the_ranking():
    found = screen(RANKING, checked(72, [900, 1500]))

    assert (found.count, found.count_low, found.checked) == (2, 2, 72)
    assert found.is_doubted
    assert not found.is_enough


def test_a_sample_counts_only_once_all_of_it_is_checked():
    sampled, known = np.zeros(TASKS), checked(48, [100, 300])
    sampled[[100, 200]], sampled[[300, 400]], known[200] = 1, 2, 0

    assert np.flatnonzero(in_turn(RANKING, known, sampled))[48:].tolist() == [100, 200]


def test_earlier_batches_with_a_useless_ranking_keep_a_clean_one_from_ending():
    useless = [Record(0.5, np.linspace(0.02, 0.5, 15).tolist())] * 2
    good = [Record(0.04, np.linspace(0, 0.01, 15).tolist())] * 2

    assert screen(RANKING, checked(72), history=good).is_enough
    found = screen(RANKING, checked(72), history=useless)
    assert (found.is_enough, found.is_doubted) == (False, True)
    assert found.upper_bound > 0.02


@pytest.mark.parametrize("tasks", [2, 3, 25, 100])
@pytest.mark.parametrize("label", [0, 1])
def test_tiny_batches_give_ordered_figures(tasks, label):
    known = np.append(np.full(tasks - 1, label), np.nan)
    found = screen(RANKING[:tasks], known)

    assert found.positives <= found.count_low <= found.count <= found.count_high <= tasks
    assert 0 <= found.rate_low <= found.count / tasks <= found.rate_high <= 1


def test_without_a_ranking_a_picked_positive_is_no_sample_of_the_unread():
    known = np.full(309, np.nan)
    known[:24], known[[100, 200]] = 0, 1
    unread = np.full(309, np.nan)

    as_sample = prevalence.estimate(unread, known)
    as_picks = prevalence.estimate(unread, known, picked=known == 1)

    assert as_sample.count > 12
    assert (as_picks.count, as_picks.count_low, as_picks.verdict) == (2, 2, "suspected")
