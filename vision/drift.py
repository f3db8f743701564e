"""Chances for one slide's cells, at a laboratory that the classifier has not learned.

Parasites score much as the library's do, wherever they were stained. Healthy cells do not: folds,
spikes and overlaps lift them toward the middle of the scale. A prevalence fitted to all the scores
takes that for infection, which raises every cell's chance, and so the prevalence again. Here the
plain parasites limit the prevalence, and the slide's own bulk says how a healthy cell scores.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from vision.trees import Labels, Scores

# A plain parasite outscores this share of the library's parasites. Few healthy cells get so high.
_FAINT_SHARE = 0.25
# Up to this prior, only a cell with a stained spot passes even odds, so a fit cannot run away.
_HARMLESS_PRIOR = 0.05
# The bulk is measured as if this many library cells were among it, so that a few crops, which may
# all be faint parasites, are not taken for a slide's healthy cells.
_LIBRARY_SAY = 50


@dataclass(frozen=True)
class Screened:
    prevalence: float
    chances: Scores  # in the same order of rank as the evidence


def allow_for_drift(
    evidence: Scores, fitted: float, least_prior: float, held_out: Scores, infected: Labels
) -> Screened:
    """Each cell's chance of being infected, from the `evidence` of all the cells of a slide.

    `fitted` is the prevalence that explains that evidence if it is taken at its word. `held_out`
    is the evidence of the cells that the classifier learned from, and `infected` their labels.

    >>> library = np.repeat([-6.0, 4.5], 100)
    >>> crenated = np.repeat([0.5, 4.5], [950, 50])
    >>> round(allow_for_drift(crenated, 0.9, 0.02, library, library > 0).prevalence, 2)
    0.05
    """
    plain = _plain_prevalence(evidence, held_out, infected)
    prior = np.clip(min(fitted, max(plain, _HARMLESS_PRIOR)), least_prior, 1 - least_prior)
    odds = evidence + logit(prior)
    # Below even odds, stretch the scale until the bulk lies where the library's healthy cells do.
    usual = np.median(held_out[~infected]) + logit(prior)
    bulk = np.median(np.append(odds[odds < 0], np.full(_LIBRARY_SAY, usual)))
    stretch = usual / bulk if usual < bulk < 0 else 1.0
    return Screened(min(fitted, plain), expit(np.where(odds < 0, stretch * odds, odds)))


def _plain_prevalence(evidence: Scores, held_out: Scores, infected: Labels) -> float:
    """The share of plain parasites, scaled up for the faint ones that go with them."""
    plain = np.quantile(held_out[infected], _FAINT_SHARE)
    share = np.count_nonzero(evidence >= plain) / max(1, len(evidence))
    return float(min(1.0, share / np.mean(held_out[infected] >= plain)))
