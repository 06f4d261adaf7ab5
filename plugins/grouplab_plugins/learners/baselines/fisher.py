"""The Fisher information of a logistic model on the pool's features, which `bait` and `epig` share."""

import numpy as np

from grouplab import Floats, Ints, Problem
from grouplab_plugins.geometry import principal_axes

_MOST_WEIGHTS, _MOST_AXES, _LEAST_AXES = 450, 200, 4
_ROWS_FOR_AXES = 2_000
_FEWEST_CANDIDATES, _MOST_CANDIDATES, _WORK = 600, 4_000, 4e7


class Design:
    """The pool on its leading principal axes, scaled to a total variance of 1, with a constant if it needs an offset.

    Attributes:
        candidates: How many rows can be judged quickly in one batch.
    """

    def __init__(self, problem: Problem) -> None:
        X, K = problem.pool.X, len(problem.classes)
        some = X[problem.rng.choice(len(X), min(len(X), _ROWS_FOR_AXES), replace=False)].astype(np.float32)
        centre = np.zeros(X.shape[1], dtype=np.float32) if problem.pool.centred else some.mean(axis=0)
        some -= centre
        axes = principal_axes(some, np.clip(_MOST_WEIGHTS // K - 1, _LEAST_AXES, _MOST_AXES), problem.rng)
        axes = axes / np.sqrt(np.square(some).sum(axis=1).mean() or 1)
        self.rows: Floats = (X @ axes.astype(X.dtype) - centre @ axes).astype(np.float32)
        if not problem.pool.centred:
            self.rows = np.pad(self.rows, [(0, 0), (0, 1)], constant_values=1)
        weights = self.rows.shape[1] * (K if K > 2 else 1)
        self.candidates = int(np.clip(_WORK / weights**2, _FEWEST_CANDIDATES, _MOST_CANDIDATES))


def information(x: Floats, p: Floats) -> Floats:
    """The sum over rows of (diag(p) − ppᵀ) ⊗ xxᵀ. Two classes have one weight vector, so it is p(1 − p)·xxᵀ."""
    x = x.astype(float)
    (n, d), K = x.shape, p.shape[1]
    if K == 2:
        scaled = x * np.sqrt(p[:, :1] * p[:, 1:])
        return scaled.T @ scaled
    joint = (p[:, :, None] * x[:, None, :]).reshape(n, K * d)
    total = -(joint.T @ joint)
    total.reshape(K, d, K, d)[np.arange(K), :, np.arange(K), :] += (joint.T @ x).reshape(K, d, d)
    return total


def precision(x: Floats, p: Floats, prior: float) -> Floats:
    """That of the weights, after these rows' labels, if each had variance `prior` before."""
    total = information(x, p)
    return total + np.eye(len(total)) / prior


def uncertain_rows(p: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Distinct positions, drawn in proportion to 1 − Σp². A row whose label is certain has no information."""
    doubt = np.maximum(1 - np.einsum("ik,ik->i", p, p), 1e-12)
    return np.argsort(rng.exponential(size=len(p)) / doubt)[:count]
