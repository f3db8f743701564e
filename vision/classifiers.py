"""A trained classifier and its stored form. Importing and scoring need NumPy alone."""

import io
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from vision.network import Network
from vision.trees import Forest, Scores

DEFAULT = "default"
PAPER = "paper"
NAMES = (DEFAULT, PAPER)

# Raise this whenever the features of a tile, or the stored form, would change. Stored features
# and classifiers of another format are not used, and are made again.
FORMAT = 1

# Some healthy cells carry a platelet or a grain of stain that passes for a parasite, and a few
# infected ones show nothing. The first share is about half of the healthy labels that vetting
# doubts in NLM's crops; the second is below what a few thousand parasites can measure.
_LOOK_ALIKES = 1 / 150
_INVISIBLE = 1 / 1000
_LONGEST_ODDS = 25.0  # beyond this, `tempered` could not be undone in double precision


@dataclass(frozen=True)
class Classifier:
    """log P(cell | infected) / P(cell | healthy) = tempered(forest + network + intercept)."""

    name: str
    forest: Forest
    network: Network
    intercept: float = 0.0

    def raw(self, features: NDArray[np.float32]) -> Scores:
        return self.forest(features) + self.network(features) + self.intercept

    def llr(self, features: NDArray[np.float32]) -> Scores:
        """The evidence for each row of `describe(self.name, tiles)`, free of any prevalence."""
        return tempered(self.raw(features))

    def scaled(self, slope: float, shift: float = 0.0) -> Self:
        forest, network = self.forest.scaled(slope), self.network.scaled(slope)
        return replace(
            self, forest=forest, network=network, intercept=slope * self.intercept + shift
        )

    def __add__(self, other: Self) -> Self:
        return replace(
            self,
            forest=self.forest + other.forest,
            network=self.network + other.network,
            intercept=self.intercept + other.intercept,
        )

    def to_bytes(self) -> bytes:
        """A NumPy .npz archive of plain arrays."""
        file = io.BytesIO()
        np.savez_compressed(
            file,
            format=FORMAT,
            name=self.name,
            intercept=self.intercept,
            **vars(self.forest),
            **vars(self.network),
        )
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with np.load(io.BytesIO(data), allow_pickle=False) as stored:
            if stored["format"] != FORMAT:
                raise ValueError(f"The classifier has format {stored['format']}, not {FORMAT}.")
            return cls(
                str(stored["name"]),
                Forest(*(stored[field.name] for field in fields(Forest))),
                Network(*(stored[field.name] for field in fields(Network))),
                float(stored["intercept"]),
            )


@dataclass(frozen=True)
class Trained:
    classifier: Classifier
    held_out: Scores  # each training cell's evidence, from a classifier that did not learn from it
    by_patient: bool  # False if the patients were too few to hold any out whole


def tempered(raw: Scores) -> Scores:
    """Evidence that allows for cells which look just like the other class. The order is kept.

    With r = exp(raw), it is log ((1 − δ)·r + δ) / (1 − ε + ε·r): between about −7 and +5.
    """
    ratio = np.exp(np.clip(raw, -_LONGEST_ODDS, _LONGEST_ODDS))
    infected = (1 - _INVISIBLE) * ratio + _INVISIBLE
    return np.log(infected / (1 - _LOOK_ALIKES + _LOOK_ALIKES * ratio))


def untempered(llr: Scores) -> Scores:
    ratio = np.exp(llr)
    infected = (1 - _LOOK_ALIKES) * ratio - _INVISIBLE
    return np.log(infected / (1 - _INVISIBLE - _LOOK_ALIKES * ratio))


def describe(name: str, tiles: list[bytes]) -> NDArray[np.float32]:
    """The features that the named classifier reads."""
    from vision import features, paper  # these load OpenCV

    return {DEFAULT: features.describe, PAPER: paper.describe}[name](tiles)
