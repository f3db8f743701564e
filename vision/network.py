"""A neural network of one hidden layer, as plain arrays."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from vision.trees import Labels, Scores

_HIDDEN = 64
_EPOCHS = 20
_BATCH = 256
_WEIGHT_DECAY = 0.006


@dataclass(frozen=True)
class Network:
    weights: NDArray[np.float32]  # (features, hidden)
    biases: NDArray[np.float32]  # (hidden,)
    outputs: NDArray[np.float32]  # (hidden,)

    @classmethod
    def empty(cls, width: int) -> Self:
        """A network that adds nothing."""
        return cls(
            np.zeros((width, 0), np.float32), np.zeros(0, np.float32), np.zeros(0, np.float32)
        )

    def __call__(self, features: NDArray[np.float32]) -> Scores:
        hidden = np.maximum(features @ self.weights + self.biases, 0)
        return np.asarray(hidden @ self.outputs, np.float64)

    def scaled(self, factor: float) -> Self:
        return replace(self, outputs=self.outputs * np.float32(factor))

    def __add__(self, other: "Network") -> "Network":
        return Network(
            np.hstack([self.weights, other.weights]),
            np.hstack([self.biases, other.biases]),
            np.hstack([self.outputs, other.outputs]),
        )


def fit(features: NDArray[np.float32], labels: Labels) -> tuple[Network, float]:
    """A network and the constant that makes its output a log-likelihood ratio.

    >>> labels = np.arange(200) % 2 == 1
    >>> features = labels[:, None].astype(np.float32)
    >>> network, constant = fit(features, labels)
    >>> network.weights.shape[0]  # One row for each feature.
    1
    """
    from sklearn.neural_network import MLPClassifier  # a second to import

    mean, spread = features.mean(axis=0), features.std(axis=0) + np.float32(0.01)
    batch = min(_BATCH, 1 + len(labels) // 16)
    # scikit-learn divides `alpha` by the batch's size.
    learner = MLPClassifier(
        (_HIDDEN,), alpha=_WEIGHT_DECAY * batch, batch_size=batch, random_state=0
    )
    standardised = (features - mean) / spread
    for _ in range(_EPOCHS):  # `fit` would warn that a deliberately short run has not converged
        learner.partial_fit(standardised, labels, classes=[False, True])
    (weights, outputs), (biases, constant) = learner.coefs_, learner.intercepts_
    network = Network(weights / spread[:, None], biases - (mean / spread) @ weights, outputs[:, 0])
    return network, float(constant[0] - np.log(labels.sum() / (~labels).sum()))
