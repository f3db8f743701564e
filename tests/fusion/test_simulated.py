import numpy as np
import pytest
from scipy.stats import spearmanr

from fusion import fuse, simulated
from tests.fusion.crowds import correlated, gold_for, grid


def test_a_voter_answers_at_their_stated_rates(rng):
    voter, truth = simulated.Voter(0.8, -0.6), np.arange(40_000) % 2 == 0
    right = voter.answer(simulated.draw_signals(truth, rng), rng) == truth
    found = right[truth].mean(), right[~truth].mean()
    assert found == pytest.approx((voter.sensitivity, voter.specificity), abs=0.008)


def test_twenty_voters_fuse_to_about_the_accuracy_of_the_papers_crowd(rng):
    truth = rng.random(12_000) < 0.22
    votes = grid(correlated(truth, simulated.draw_voters(20, rng), rng))
    fused = fuse(votes, gold_for(truth, range(2000)), "symmetric")
    assert (fused.label == truth)[2000:].mean() == pytest.approx(0.986, abs=0.005)


@pytest.mark.parametrize(
    ("habit", "share"), [("all_negative", 0), ("all_positive", 1), ("guess", 0.5)]
)
def test_a_voter_who_does_not_look_ignores_the_signal(habit, share, rng):
    answers = simulated.Voter(1, 0).answer(np.tile([9, -9], 2000), rng, habit)
    assert answers.reshape(-1, 2).mean(0) == pytest.approx([share, share], abs=0.04)


def test_voters_and_machine_find_the_same_tasks_hard(rng):
    truth, scores = np.arange(8000) % 2 == 0, rng.exponential(size=8000)
    signals = simulated.draw_signals(truth, rng, machine=scores)
    for members in (truth, ~truth):
        assert spearmanr(signals[members], scores[members])[0] == pytest.approx(0.7, abs=0.03)
