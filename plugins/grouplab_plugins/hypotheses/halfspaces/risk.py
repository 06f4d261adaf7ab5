"""Descent on a risk made of 0-1 errors, which the logistic loss only bounds. Arrays have a line a class."""

from collections.abc import Callable

import numpy as np

from grouplab import Floats
from grouplab_plugins.hypotheses.halfspaces.vectors import Halfspace, Labelled, whitener
from grouplab_plugins.smooth import descend, softmax

# From the chance that each class is named at each row, to the risk and to what each of those chances takes off it.
Risk = Callable[[Floats], tuple[float, Floats]]

_SHARPNESS = 3.0
_LOG_LOSS = 0.1


class RiskFit:
    """Lowers a risk on fixed rows, with each prediction softened to a sharp softmax of its scores.

    Args:
        mass: The rows' weights, which sum to 1.
        penalty: The weight of |w|²/2 beside a risk between 0 and 1.
        start: The weights to start from, or else zero.
    """

    def __init__(self, rows: Labelled, mass: Floats, penalty: float, start: Floats | None = None) -> None:
        classes, design = rows.classes, rows.design(slice(None))
        penalties = np.append(np.full(rows.X.shape[1], penalty), np.zeros(int(rows.offset)))
        # Four times the Hessian, roughly: a logistic loss curves by at most a quarter.
        gram = rows.gram(mass) / classes + np.diag(4 * penalties)
        # In this frame the features are uncorrelated, so a few steps go a long way.
        self._frame = whitener(gram)
        self._design = (self._frame @ design.T).astype(np.float32)
        # Two classes have one halfspace, which is the difference of their weights.
        self._roots = (self._frame * np.sqrt(penalties * (2 if classes == 2 else 1))).astype(np.float32)
        self._weights = np.zeros((classes, len(gram)), dtype=np.float32)
        if start is not None:
            by_class = np.vstack([-start, start]) / 2 if classes == 2 else start
            self._weights[:] = by_class @ gram @ self._frame.T

    def improve(self, risk: Risk, labels: Floats) -> Halfspace:
        """Go on from the last answer. `labels` has each row's weight for each class, and sums to 1."""
        # Some log loss keeps the scores finite, and pulls on rows that are too wrong for the risk to feel.
        targets = (_LOG_LOSS * labels).astype(np.float32)
        totals = targets.sum(axis=0)

        def loss(weights: Floats) -> tuple[float, Floats]:
            scores, penalised = weights @ self._design, weights @ self._roots
            (chances, logs), (predicted, _) = softmax(scores), softmax(_SHARPNESS * scores)
            value, gains = risk(predicted)
            gains = _SHARPNESS * gains * predicted
            slope = predicted * gains.sum(axis=0) - gains + chances * totals - targets
            value += np.vdot(penalised, penalised) / 2 - np.vdot(targets, logs)
            return value, slope @ self._design.T + penalised @ self._roots.T

        self._weights = descend(loss, self._weights)
        weights = self._weights @ self._frame
        return Halfspace(weights[1] - weights[0] if len(weights) == 2 else weights)
