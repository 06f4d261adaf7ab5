"""Coordinates in the span of the labelled rows, where a fit with many classes and features has far fewer weights.

The penalty is the same in any orthonormal axes, and the best weights lie in the span, so the fit is the same.
"""

from __future__ import annotations

import numpy as np

from grouplab import Floats, Sample
from grouplab_plugins.geometry import Span

_FEWEST_COLUMNS, _GROWTH = 32, 1.3


class RowSpace:
    """Holds rows of one pool, up to half as many as it has features."""

    def __init__(self, X: Floats, offset: bool) -> None:
        self._X, self._offset = X, offset
        most = X.shape[1] // 2
        self._span, self._places = Span(X.shape[1], most, 1e-6), np.full(len(X), -1)
        self._coordinates, self._count = np.zeros((most, most), X.dtype), 0
        self._columns = _FEWEST_COLUMNS  # grows by steps, since a fit's curvature carries over only at one size

    def reduced(self, sample: Sample) -> Sample | None:
        """The sample in these coordinates, or None if it does not fit."""
        if not np.may_share_memory(sample.features, self._X):  # its rows are not the pool's
            return None
        new = np.unique(sample.index[self._places[sample.index] < 0])
        count = self._count + len(new)
        if count > len(self._coordinates):
            return None
        if len(new):
            coordinates = self._span.extend(self._X[new].astype(float))
            self._coordinates[self._count : count, : self._span.rank] = coordinates
            self._places[new], self._count = np.arange(self._count, count), count
        while self._columns < self._span.rank:
            self._columns = int(_GROWTH * self._columns)
        return Sample(self._coordinates[:count, : self._columns], self._places[sample.index], sample.y, sample.weights)

    def reduce(self, weights: Floats, size: int) -> Floats:
        """Weights on the features, as `size` weights on the coordinates. Any offsets stay last."""
        reduced = np.zeros((len(weights), size))
        reduced[:, : self._span.rank] = weights[:, : self._X.shape[1]] @ self._span.axes.T
        if self._offset:
            reduced[:, -1] = weights[:, -1]
        return reduced

    def expand(self, reduced: Floats) -> Floats:
        weights = reduced[:, : self._span.rank] @ self._span.axes
        return np.hstack([weights, reduced[:, -1:]]) if self._offset else weights
