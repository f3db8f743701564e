"""Is a voter looking at the tasks right now? A hidden Markov filter over their control answers.

The hidden state is a confusion matrix that now and then jumps to another. An
average forgets a long good record slowly; the filter needs only enough bad answers to outweigh
the improbability of one jump.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fusion._arrays import Floats, Ints

# With two classes, pairs of sensitivity and specificity.
# Wide enough that a weak or lopsided voter who does look is explained by one of them.
_LOOKING = [(se, sp) for se in (0.55, 0.72, 0.86, 0.96) for sp in (0.6, 0.78, 0.91, 0.98)]
# Answers that ignore the task (all negative, coins, all positive), and answers that oppose it.
_NOT_LOOKING = [(0.005, 0.995), (0.2, 0.8), (0.5, 0.5), (0.8, 0.2), (0.995, 0.005), (0.1, 0.1)]
_NOT_LOOKING_SHARES = [0.35, 0.05, 0.3, 0.05, 0.2, 0.05]
# With more, the share of tasks that a voter knows, guessing the rest. One who does not look
# guesses them all, or gives one answer but for rare slips.
_KNOWS = np.array([0.2, 0.4, 0.6, 0.78, 0.92])
_SLIPS = 0.01
# Before any answer, and after a jump. With the next constant it sets the balance between false
# alarms and delay, which `benchmarks.fusion.policy` measures.
_CHANCE_NOT_LOOKING = 0.15
_JUMPS_PER_ANSWER = 0.01
# The chain has forgotten anything older, and this many steps cannot underflow.
_WINDOW = 200


class _Filter:
    """`likelihoods` has the shape (outcomes, states). The states that look come first."""

    def __init__(self, likelihoods: Floats, looking: Floats, not_looking: Floats) -> None:
        self._looking = len(looking)
        self._start = np.append(
            (1 - _CHANCE_NOT_LOOKING) * looking / looking.sum(),
            _CHANCE_NOT_LOOKING * not_looking / not_looking.sum(),
        )
        stay = (1 - _JUMPS_PER_ANSWER) * np.eye(len(self._start))
        # Scaled to a mean of 1, which changes no belief.
        scaled = likelihoods / likelihoods.mean(1, keepdims=True)
        self._steps = list((stay + _JUMPS_PER_ANSWER * self._start) * scaled[:, None])
        # Every frame runs the filter, so with few outcomes each run of four is one step.
        self._run = 4 if len(likelihoods) == 4 else 1
        self._runs = self._steps
        for _ in range(self._run - 1):
            self._runs = [run @ step for run in self._runs for step in self._steps]
        self._places = len(likelihoods) ** np.arange(self._run)[::-1]

    def inattention(self, outcomes: Ints) -> float:
        belief, odd = self._start, len(outcomes) % self._run
        for outcome in outcomes[:odd].tolist():
            belief = belief.dot(self._steps[outcome])
        for run in (outcomes[odd:].reshape(-1, self._run) @ self._places).tolist():
            belief = belief.dot(self._runs[run])
        return float(belief[self._looking :].sum() / belief.sum())


def inattention(truth: NDArray[Any], answers: NDArray[Any], classes: int = 2) -> float:
    """P(not looking at the last answer). Both are numbers of classes, oldest first."""
    if not len(truth):
        return 0.0
    return _filter(classes).inattention(truth[-_WINDOW:] * classes + answers[-_WINDOW:])


@cache
def _filter(classes: int) -> _Filter:
    if classes == 2:
        se, sp = np.array(_LOOKING + _NOT_LOOKING).T
        # Voters who look are more often good than barely better than chance.
        skill = (se + sp - 1)[: len(_LOOKING)] ** 2
        return _Filter(np.array([sp, 1 - sp, 1 - se, se]), skill, np.array(_NOT_LOOKING_SHARES))
    right, guess = np.eye(classes), np.full((classes, classes), 1 / classes)
    states = [knows * right + (1 - knows) * guess for knows in _KNOWS]
    states += [guess, *((1 - _SLIPS) * answer + _SLIPS * guess for answer in right)]
    not_looking = np.append(1, np.full(classes, 1 / classes))
    return _Filter(np.reshape(states, (len(states), -1)).T, _KNOWS, not_looking)
