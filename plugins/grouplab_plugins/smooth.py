"""Smooth losses over classes, in single precision. Arrays have a line a class and a column a row."""

from collections.abc import Callable

import numpy as np

from grouplab import Floats

_STEPS = 15


def softmax(scores: Floats) -> tuple[Floats, Floats]:
    """The chances down each column, and their logarithms."""
    logs = np.maximum(scores - scores.max(axis=0), -40)  # any lower gives subnormal numbers, which are slow
    chances = np.exp(logs)
    total = chances.sum(axis=0)
    return chances / total, logs - np.log(total)


def free_classes(classes: int) -> float:
    """How many classes' weights to count when a penalty is chosen by the evidence.

    One class's follow from the others'. And the more classes there are, the lower the penalty of least error lies
    below that of most evidence: benchmarks/default_penalty.py measures this factor's effect.
    """
    return (classes - 1) * max(6 / (classes + 4), 1 / 8)


def descend(loss: Callable[[Floats], tuple[float, Floats]], start: Floats, least: float | None = None) -> Floats:
    """A few steps of L-BFGS on a function that gives its value and gradient. No value goes below `least`."""
    from scipy.optimize import minimize  # slow to import, and most fits never come here

    def flat(point: Floats) -> tuple[float, Floats]:
        value, gradient = loss(point.reshape(start.shape).astype(np.float32))
        return float(value), gradient.ravel().astype(float)

    bounds, options = None if least is None else [(least, None)] * start.size, {"maxfun": _STEPS, "ftol": 1e-5}
    found = minimize(flat, start.ravel(), jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return found.x.reshape(start.shape).astype(np.float32)
