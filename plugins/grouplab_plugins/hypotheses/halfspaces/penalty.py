"""The penalty of a logistic fit: the one given, or else the one that the sample's evidence favours."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from grouplab import Floats
from grouplab_plugins.hypotheses.halfspaces.logistic import Logistic, fit_logistic
from grouplab_plugins.hypotheses.halfspaces.vectors import Labelled, chances
from grouplab_plugins.smooth import free_classes

# Before any label, scores are expected to have this variance over the pool. The belief counts as two weights.
_PRIOR_VARIANCE = 4.0
_PRIOR_WEIGHTS = 2.0

_SPECTRUM_ROWS = 768
_MOST_REFITS = 10
_CLOSE = 1.15
# A sample that has grown by less than this keeps its penalty.
_GROWTH = 1.05


class Penalty:
    """Makes logistic fits on one pool. Without a `given` penalty, it finds one by MacKay's fixed point.

    That is the number of weights that the labels determine, over their squared length. The number comes from the
    pool's principal variances, so no Hessian is needed. Unlike held-out error, the evidence stays valid when rows
    are chosen for being near the boundary.
    """

    def __init__(self, X: Floats, offset: bool, given: float | None) -> None:
        self._X, self._offset, self._given = X, offset, given

    @property
    def initial(self) -> float:
        """The penalty before there are labels."""
        return self._given or float(self.spectrum.sum()) / _PRIOR_VARIANCE or 1.0

    def fit(self, rows: Labelled, start: Logistic | None, tolerance: float) -> Logistic:
        fit = fit_logistic(rows, start.penalty if start else self.initial, start, tolerance)
        if self._given or not len(rows):
            return fit
        if start and start.chosen_for < rows.size <= _GROWTH * start.chosen_for:
            return Logistic(fit.weights, fit.penalty, fit.curvature, start.chosen_for)
        for _ in range(_MOST_REFITS):
            better = self._favoured(rows.distinct, fit)
            if 1 / _CLOSE < better / fit.penalty < _CLOSE:
                break
            fit = fit_logistic(rows, better, fit, tolerance)
        return replace(fit, chosen_for=rows.size)

    def _favoured(self, rows: Labelled, fit: Logistic) -> float:
        chance = chances(rows.scores(fit.weights))
        curvatures = np.outer(rows.weights @ (chance * (1 - chance)), self.spectrum)
        determined = (curvatures / (curvatures + fit.penalty)).sum()
        if rows.classes > 2:
            determined *= free_classes(rows.classes) / rows.classes
        length = np.square(fit.weights[:, : rows.X.shape[1]]).sum()
        return float((determined + _PRIOR_WEIGHTS) / (length + _PRIOR_WEIGHTS / self.initial))

    @cached_property
    def spectrum(self) -> Floats:
        """The variances along the principal axes of some of the pool's rows."""
        some = self._X[np.linspace(0, len(self._X) - 1, min(len(self._X), _SPECTRUM_ROWS)).astype(int)].astype(float)
        if self._offset:
            some -= some.mean(axis=0)
        gram = some.T @ some if len(some) > some.shape[1] else some @ some.T
        return np.maximum(np.linalg.eigvalsh(gram / len(some)), 0)
