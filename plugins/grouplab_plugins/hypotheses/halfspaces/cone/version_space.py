"""The version space of halfspaces, as the cone of the labelled vectors y·x.

Every consistent halfspace is positive on x exactly if x is in that cone, and negative exactly if −x is.
"""

from __future__ import annotations

import math

import numpy as np

from grouplab import Floats, Ints, Rows, Sample
from grouplab_plugins.geometry import Span
from grouplab_plugins.hypotheses.halfspaces.cone.cone import Cone
from grouplab_plugins.hypotheses.halfspaces.cone.faces import Faces, peel
from grouplab_plugins.hypotheses.halfspaces.cone.loops import place
from grouplab_plugins.hypotheses.halfspaces.projection import SPAN_ROUNDING
from grouplab_plugins.hypotheses.halfspaces.vectors import Halfspace

_ROWS_FOR_UNITS = 2048
_BLOCK_ROWS = 1024
_FIRST_ROOM, _GROWTH = 128, 1.3


class Coordinates:
    """A shift and a factor for each column that bring its values near 1. They change no label, only the rounding."""

    def __init__(self, X: Floats, offset: bool) -> None:
        some = X[:: 1 + len(X) // _ROWS_FOR_UNITS].astype(float)
        shift = np.quantile(some, 0.5, axis=0, method="lower") if offset else np.zeros(X.shape[1])
        sizes = np.sort(np.abs(some - shift), axis=0)
        nonzero = np.count_nonzero(sizes, axis=0)
        typical = sizes[-1 - nonzero // 2, np.arange(X.shape[1])]  # the median of those that are not zero
        self.X, self.offset = X, offset
        self.units = np.pad([shift, 1 / np.where(typical > 0, typical, 1)], [(0, 0), (0, int(offset))])
        self.sparse = np.append(2 * nonzero <= len(some), np.zeros(int(offset), dtype=bool))

    def points(self, index: Ints) -> Floats:
        return place(self.X, index.astype(np.intp), self.units)

    def halfspace(self, weights: Floats) -> Halfspace:
        scaled = weights * self.units[1]
        if self.offset:
            scaled[-1] = weights[-1] - scaled @ self.units[0]
        return Halfspace(scaled)


def _padded(points: Floats, size: int) -> Floats:
    return np.hstack([points, np.zeros((len(points), size - points.shape[1]))])


class ConeSpace:
    """The halfspaces that agree with every label so far. A label that none of them gives is ignored.

    A label costs the square of the cone's size. So while long vectors span little, the cone has the span's axes, and
    one more for a point's distance from the span.
    """

    def __init__(self, coordinates: Coordinates) -> None:
        self._coordinates = coordinates
        size = len(coordinates.sparse)
        self._span = Span(size, size, SPAN_ROUNDING / 10) if size > 2 * _FIRST_ROOM else None
        self._use(Cone(_FIRST_ROOM if self._span else size))
        self._at_origin = 0  # the zero vector is in every cone, so its label is asked for once and remembered

    def agreed_prefix(self, rows: Rows) -> Ints:
        labels = np.zeros(len(rows), dtype=np.int8)
        done, block = 0, 64
        while done < len(labels):
            points = self._placed(self._coordinates.points(rows.index[done : done + block]))
            agreed = self._decide(points, labels[done : done + block])
            done += agreed
            if agreed < len(points):
                break
            block = min(2 * block, _BLOCK_ROWS)
        return labels[:done]

    def _decide(self, points: Floats, labels: Ints) -> int:
        """Fill in the labels up to the first point that has none, and return its position."""
        if self._at_origin:
            labels[~points.any(axis=1)] = self._at_origin
        self._faces.decide(points, labels)
        while True:
            stop, slowly_proved = self.cone.decide(points, labels, exact=True)
            if not slowly_proved:
                return stop
            if self._faces.learn(labels[stop] * points[stop]):
                self._faces.decide(points[stop:], labels[stop:])

    def restrict(self, sample: Sample) -> None:
        for point, label in zip(self._coordinates.points(sample.index), sample.y.tolist(), strict=True):
            length = math.sqrt(point @ point)
            if length:
                self._add(point * (label / length))
            else:
                self._at_origin = label

    def classifier(self) -> Halfspace:
        centre, span = self.cone.centre, self._span
        return self._coordinates.halfspace(centre[: span.rank] @ span.axes if span else centre)

    def _use(self, cone: Cone) -> None:
        self.cone = cone
        self._faces = Faces(cone, np.zeros(len(cone.centre), dtype=bool) if self._span else self._coordinates.sparse)

    def _placed(self, points: Floats) -> Floats:
        if not self._span:
            return points
        inside, rests = self._span.split(points)
        return _padded(np.column_stack([inside, np.linalg.norm(rests, axis=1)]), len(self.cone.centre))

    def _add(self, vector: Floats) -> None:
        span, room = self._span, len(self.cone.centre)
        self.cone.add(_padded(span.extend(vector[None]), room)[0] if span else vector)
        if span and span.rank == room:
            axes: Floats = np.eye(room, int(_GROWTH * room))
            if _GROWTH * axes.shape[1] > len(vector):
                axes, self._span = span.axes, None
            self._use(self.cone.embedded(axes))

    def warm_up(self) -> None:
        """Run each compiled loop once, which loads it."""
        self._coordinates.points(np.zeros(1, dtype=np.intp))
        cone, points = Cone(2), np.column_stack([np.cos(np.arange(8) / 8), np.sin(np.arange(8) / 8)])
        for point in points:
            cone.add(point)
        cone.decide(points, np.zeros(len(points), dtype=np.int8), exact=True)
        peel(points, points[:0], np.empty(0, dtype=np.intp))
