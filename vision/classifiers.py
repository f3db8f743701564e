"""A trained classifier and its stored form. Importing and scoring need NumPy alone."""

import io
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from vision.network import Network
from vision.odds import to_evidence
from vision.trees import Forest, Scores

DEFAULT = "default"
PAPER = "paper"
NAMES = (DEFAULT, PAPER)  # Those for red cells.
THICK = "thick"  # For the candidates of a thick film.

# Raise this whenever the features of a tile, or the stored form, would change. Stored features
# and classifiers of another format are not used, and are made again.
FORMAT = 2


@dataclass(frozen=True)
class Classifier:
    """log P(cell | infected) / P(cell | healthy) from forest + network + intercept."""

    name: str
    forest: Forest
    network: Network
    intercept: float = 0.0
    doubt: float = 0.0  # see `odds.to_evidence`

    def raw(self, features: NDArray[np.float32]) -> Scores:
        return self.forest(features) + self.network(features) + self.intercept

    def llr(self, features: NDArray[np.float32]) -> Scores:
        """The evidence for each row of `describe(self.name, tiles)`, free of any prevalence."""
        return to_evidence(self.raw(features), self.doubt)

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
            doubt=self.doubt,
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
                float(stored["doubt"]),
            )


@dataclass(frozen=True)
class Trained:
    classifier: Classifier
    held_out: Scores  # each training cell's evidence, from a classifier that did not learn from it
    by_patient: bool  # False if the patients were too few to hold any out whole


def describe(name: str, tiles: list[bytes]) -> NDArray[np.float32]:
    """The features that the named classifier reads.

    >>> from fixtures.drawing import draw_cell
    >>> from vision.tiles import encode_tile
    >>> tiles = [encode_tile(draw_cell(kind, seed=1)) for kind in ("healthy", "ring")]
    >>> len(describe(DEFAULT, tiles))  # One row for each tile.
    2
    """
    from vision import features, paper  # these load OpenCV
    from vision.thick import features as thick

    return {DEFAULT: features.describe, PAPER: paper.describe, THICK: thick.describe}[name](tiles)
