"""Is a voter looking at the tasks right now? A hidden Markov filter over their control answers.

The hidden state is a (sensitivity, specificity) pair that now and then jumps to another. An
average forgets a long good record slowly; the filter needs only enough bad answers to outweigh
the improbability of one jump.
"""

import numpy as np

from fusion._arrays import Ints

# Wide enough that a weak or lopsided voter who does look is explained by one of them.
_LOOKING = [(se, sp) for se in (0.55, 0.72, 0.86, 0.96) for sp in (0.6, 0.78, 0.91, 0.98)]
# Answers that ignore the task (all negative, coins, all positive), and answers that oppose it.
_NOT_LOOKING = [(0.005, 0.995), (0.2, 0.8), (0.5, 0.5), (0.8, 0.2), (0.995, 0.005), (0.1, 0.1)]
_NOT_LOOKING_SHARES = [0.35, 0.05, 0.3, 0.05, 0.2, 0.05]
# Before any answer, and after a jump. With the next constant it sets the balance between false
# alarms and delay, which `benchmarks.fusion.policy` measures.
_CHANCE_NOT_LOOKING = 0.15
_JUMPS_PER_ANSWER = 0.01

_SENSITIVITY, _SPECIFICITY = np.array(_LOOKING + _NOT_LOOKING).T
# Voters who look are more often good than barely better than chance.
_SKILL = (_SENSITIVITY + _SPECIFICITY - 1)[: len(_LOOKING)] ** 2
_START = np.concatenate(
    [
        (1 - _CHANCE_NOT_LOOKING) * _SKILL / _SKILL.sum(),
        _CHANCE_NOT_LOOKING * np.array(_NOT_LOOKING_SHARES),
    ]
)
_TRANSITION = (1 - _JUMPS_PER_ANSWER) * np.eye(len(_START)) + _JUMPS_PER_ANSWER * _START
_LIKELIHOODS = np.array([_SENSITIVITY, 1 - _SENSITIVITY, _SPECIFICITY, 1 - _SPECIFICITY])
_STEPS = _TRANSITION * _LIKELIHOODS[:, None]
# The step for each run of four outcomes, numbered in base 4, since every frame runs the filter.
_TWO_STEPS = [first @ second for first in _STEPS for second in _STEPS]
_FOUR_STEPS = [first @ second for first in _TWO_STEPS for second in _TWO_STEPS]
# The chain has forgotten anything older, and this many steps cannot underflow.
_WINDOW = 200


def inattention(outcomes: Ints) -> float:
    """P(not looking at the last answer). Outcomes are 0 to 3 for TP, FN, TN, FP, oldest first."""
    if not len(outcomes):
        return 0.0
    belief, recent = _START, outcomes[-_WINDOW:]
    odd = len(recent) % 4
    for outcome in recent[:odd].tolist():
        belief = belief.dot(_STEPS[outcome])
    for run in (recent[odd:].reshape(-1, 4) @ (64, 16, 4, 1)).tolist():
        belief = belief.dot(_FOUR_STEPS[run])
    return float(belief[len(_LOOKING) :].sum() / belief.sum())
