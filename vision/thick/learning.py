"""The learners that `vision.training` combines for thick films."""

from collections.abc import Sequence

import cv2
import numpy as np

from vision import network, trees
from vision.arrays import Floats
from vision.classifiers import THICK, Classifier
from vision.thick.features import SIDE, absorbance_of, describe_absorbance
from vision.trees import Labels
from vision.validation import Folds, Indices

_ROUNDS, _RATE = 120, 0.1
_MOST_COPIES = 6000
_BATCH = 64
# Standard deviations, in logarithms: of size, of the stain's depth, and of each colour's.
_SIZE, _DEPTH, _COLOUR = 0.15, 0.25, 0.1


def members(
    folds: Folds, tiles: Sequence[bytes], features: Floats, labels: Labels
) -> list[Classifier]:
    """For each fold, a mean of trees and two networks, one of which also sees varied copies.

    Every label is used: a marked parasite that vetting doubts is a faint one, and those are needed.
    """
    copies, originals = _varied(tiles)
    rows = np.concatenate([features, copies])
    origins = np.concatenate([np.arange(len(labels)), originals])

    def fit(fold: Labels) -> Classifier:
        varied = fold[origins]
        forest = trees.boost(features[fold], labels[fold], _ROUNDS, _RATE)
        exact = Classifier(THICK, forest, *network.fit(features[fold], labels[fold]))
        layer, constant = network.fit(rows[varied], labels[origins][varied])
        return (exact + Classifier(THICK, trees.Forest.empty(), layer, constant)).scaled(1 / 3)

    return folds.fit(fit)


def _varied(tiles: Sequence[bytes]) -> tuple[Floats, Indices]:
    """Features of copies as other laboratories might show them, and their originals.

    Both classes are copied in proportion, or a varied look would itself suggest a parasite.
    """
    rng = np.random.default_rng(0)
    origins = rng.permutation(len(tiles))[:_MOST_COPIES]
    rows = [
        describe_absorbance([_vary(absorbance_of(tiles[origin]), rng) for origin in batch])
        for batch in np.array_split(origins, -(-len(origins) // _BATCH))
    ]
    return np.concatenate(rows), origins


def _vary(absorbance: Floats, rng: np.random.Generator) -> Floats:
    middle = (SIDE - 1) / 2
    # Past the tile's round edge there is only black, so the ground is continued instead.
    shown = absorbance * (np.hypot(*(np.indices((SIDE, SIDE)) - middle)) < middle - 2)[..., None]
    turn = cv2.getRotationMatrix2D((middle, middle), rng.uniform(0, 90), rng.lognormal(0, _SIZE))
    moved = cv2.warpAffine(shown, turn, (SIDE, SIDE), flags=cv2.INTER_CUBIC)
    blurred = cv2.GaussianBlur(moved, (0, 0), 1.2)
    focused = moved + np.float32(rng.uniform(-0.7, 0.4)) * (moved - blurred)
    mix = np.eye(3) + rng.normal(0, _COLOUR / 2, (3, 3))
    return cv2.transform(focused, mix * rng.lognormal(rng.normal(0, _DEPTH), _COLOUR, (3, 1)))
