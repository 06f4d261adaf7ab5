"""What the surrogate's models see, which is made from the unlabelled rows."""

import numpy as np

from grouplab import Floats
from grouplab_plugins.geometry import principal_axes, squared_distances
from grouplab_plugins.learners.focus.graph import Graph

# The first guess at the variance of the constant, and of the kernel's features together.
_WHOLE_VARIANCE = 2.0
_REACH = 0.5

# Limits on the work, in columns.
_LANDMARKS = 128
_MOST_RANKED = 300
_MOST_COLUMNS = 1_000


class Features:
    """The same rows for each model. `member` has a 0/1 column for each group.

    Attributes:
        blocks: The regression's features, each with a first guess at the variance of its weights.
        columns: The forest's features, a line each.
    """

    def __init__(self, X: Floats, member: Floats, rng: np.random.Generator) -> None:
        self.columns = np.ascontiguousarray(np.vstack([X.T, member.T]), dtype=np.float32)
        X = X[:, np.ptp(X, axis=0) > 0]
        binary = ((X == 0) | (X == 1)).all(axis=0)
        flags, numbers = _centred(X[:, binary]), _centred(X[:, ~binary])
        numbers /= np.sqrt(np.mean(np.square(numbers, dtype=float), axis=0)).clip(1e-30)
        ranks = _ranks(numbers if numbers.shape[1] <= _MOST_RANKED else numbers[:, :0])
        points = np.hstack([(ranks + numbers) / 2 if ranks.size else numbers, flags])
        self.graph = Graph(points, rng)
        constant = np.ones((len(X), 1), dtype=np.float32)
        self.blocks = [(constant, _WHOLE_VARIANCE), (_kernel(points, rng), _WHOLE_VARIANCE)]
        for block in (flags, numbers, ranks, _centred(member)):
            kept = block if block.shape[1] <= _MOST_COLUMNS else block @ principal_axes(block, _MOST_COLUMNS, rng)
            # However wide, a block starts with a variance of at most 1 in the scores.
            self.blocks.append((kept, 1 / max(1, kept.var(axis=0).sum())))


def _kernel(points: Floats, rng: np.random.Generator) -> Floats:
    """Nyström features of a Gaussian kernel, scaled to a total variance of 1."""
    landmarks = rng.permutation(len(points))[:_LANDMARKS]
    distances = squared_distances(points, points[landmarks])
    kernel = np.exp(-distances / (_REACH * distances.mean() + 1e-30))
    values, vectors = np.linalg.eigh(kernel[landmarks])
    features = _centred(kernel @ (vectors / np.sqrt(values.clip(1e-3))))
    return features / np.sqrt(np.square(features).sum(axis=1).mean() + 1e-6)


def _centred(columns: Floats) -> Floats:
    return (columns - columns.mean(axis=0, dtype=float)).astype(np.float32)


def _ranks(numbers: Floats) -> Floats:
    """Each value's place in its column, with mean 0 and variance about 1. Equal values share their middle place."""
    quantiles = np.empty_like(numbers)
    for column, values in enumerate(numbers.T):
        _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
        quantiles[:, column] = ((counts.cumsum() - counts / 2) / len(values))[which]
    return (quantiles - 0.5) * 12**0.5
