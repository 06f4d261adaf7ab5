"""Bayesian softmax regression. Arrays have a line a class and a column a row."""

import numpy as np
from scipy.linalg import lapack

from grouplab import Floats, Ints
from grouplab_plugins.smooth import descend, free_classes, softmax

# How many well-determined weights it takes to move a variance halfway from its first guess.
_PRIOR_STRENGTH = 1.5
_DRAWS = 32


class Regression:
    """Softmax regression, with a normal approximation to the posterior in which all classes share one covariance.

    Each weight has a normal prior. Its variance is learnt, and drawn towards that of its block, which is learnt too.

    Attributes:
        weights: The posterior's mode.
        root: The covariance of a class's weights is `root @ root.T`.
        variance: The posterior variance of the difference between two classes' scores.
        log_odds: The mode's scores at each place, shrunk so that their softmax is about the posterior's mean.
    """

    def __init__(self, blocks: list[tuple[Floats, float]], classes: int, rng: np.random.Generator) -> None:
        self._features, self._rng = np.hstack([block for block, _ in blocks]), rng
        self._block = np.repeat(np.arange(len(blocks)), [block.shape[1] for block, _ in blocks])
        # It takes larger scores to single out one class among many.
        self._guesses = self._block_variances = np.array([guess for _, guess in blocks]) * classes / 2
        self._variances = self._guesses[self._block]
        self.weights = np.zeros((classes, len(self._block)), dtype=np.float32)
        self.root = np.diag(self._variances**0.5).astype(np.float32)
        self._predict()

    def learn(self, tallies: Floats) -> None:
        """Go on from the last fit. `tallies` counts every label so far, by class and place."""
        paid = np.flatnonzero(tallies.any(axis=0))
        features, tallies = self._features[paid], tallies[:, paid]
        self._find_mode(features, tallies)
        self._tune_prior()
        self._find_mode(features, tallies)
        self._predict()

    def loadings(self, places: Ints) -> Floats:
        """Vectors whose inner products are the posterior covariances of a class's scores at these places."""
        return self._features[places] @ self.root

    def _find_mode(self, features: Floats, tallies: Floats) -> None:
        counts, precisions = tallies.sum(axis=0), (1 / self._variances).astype(np.float32)
        chances = softmax(self.weights @ features.T)[0]
        # The mean curvature over the contrasts between classes, which is exact for two.
        curvature = (chances * (1 - chances)).sum(axis=0) / (len(chances) - 1)
        scaled = features * np.sqrt(counts * curvature)[:, None]
        hessian = scaled.T @ scaled + np.diag(1 / self._variances)
        hessian[np.diag_indices_from(hessian)] *= 1 + 1e-4  # outweighs single precision's rounding
        self.root = root = lapack.dtrtri(np.linalg.cholesky(hessian).T)[0].astype(np.float32)

        def loss(step: Floats) -> tuple[float, Floats]:
            weights = self.weights + step @ root.T
            chances, logs = softmax(weights @ features.T)
            value = np.vdot(weights, precisions * weights) / 2 - np.vdot(tallies, logs)
            return value, ((counts * chances - tallies) @ features + precisions * weights) @ root

        self.weights = self.weights + descend(loss, np.zeros_like(self.weights)) @ root.T

    def _tune_prior(self) -> None:
        """One fixed-point step towards the variances that make the labels likeliest, at both levels."""
        block, count = self._block, len(self._guesses)
        determined = free_classes(len(self.weights)) * (1 - (self.root**2).sum(axis=1) / self._variances).clip(0, 1)
        squares = (self.weights**2).sum(axis=0)
        totals = np.bincount(block, squares / self._variances, count) * self._block_variances
        self._block_variances = _drawn_towards(self._guesses, totals, np.bincount(block, determined, count))
        self._variances = _drawn_towards(self._block_variances[block], squares, determined)

    def _predict(self) -> None:
        draws = self._rng.standard_normal((_DRAWS, len(self.root)), dtype=np.float32) @ self.root.T
        both = np.vstack([draws, self.weights]) @ self._features.T
        self.variance = 2 * np.square(both[:_DRAWS]).mean(axis=0)
        # With more classes the mode is itself too timid, and the shared variance too wide.
        self.log_odds = both[_DRAWS:] / np.sqrt(1 + np.pi / 8 * self.variance / (len(self.weights) - 1) ** 2)


def _drawn_towards(guess: Floats, squares: Floats, count: Floats | Ints) -> Floats:
    return (_PRIOR_STRENGTH * guess + squares) / (_PRIOR_STRENGTH + count)
