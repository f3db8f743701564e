"""Small tables of votes for the tests."""

import numpy as np

from fusion import Votes, simulated


def table(*rows):
    """From (task, voter, label) rows."""
    return Votes.of(*zip(*rows, strict=True))


def grid(answers, classes=None):
    """From an array shaped (voters, tasks)."""
    voter, task = np.indices(np.shape(answers)).reshape(2, -1)
    return Votes.of(task, voter, np.ravel(answers), classes)


def independent(truth, accuracies, rng):
    """Answers shaped (voters, tasks), each right with its voter's accuracy."""
    right = rng.random((len(accuracies), len(truth))) < np.array(accuracies)[:, None]
    return right == truth


def choosing(truth, knows, classes, rng):
    """Answers shaped (voters, tasks). Each voter knows this share of them, and guesses the rest."""
    shape = (len(knows), len(truth))
    is_known = rng.random(shape) < np.array(knows)[:, None]
    return np.where(is_known, truth, rng.integers(classes, size=shape))


def correlated(truth, voters, rng, machine=None):
    """The same from simulated voters, who err on the same tasks."""
    signals = simulated.draw_signals(truth, rng, machine=machine)
    return np.array([voter.answer(signals, rng) for voter in voters])


def gold_for(truth, tasks):
    return {int(task): int(truth[task]) for task in tasks}


def doubts(fused, truth):
    """The probability that each task's result gives to the wrong label."""
    return np.abs(truth - fused.p_positive)
