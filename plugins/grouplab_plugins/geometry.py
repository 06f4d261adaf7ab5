"""Rows as vectors: their distances, their principal axes and their span."""

import numpy as np

from grouplab import Floats

_SKETCH = 300


def squared_distances(a: Floats, b: Floats) -> Floats:
    """Between each row of `a` and each of `b`. Those within rounding of zero are zero."""
    a, b = a.astype(np.float32, copy=False), b.astype(np.float32, copy=False)
    # Shrinking the lengths a little takes copies below zero.
    distances = (-2 * a) @ b.T
    distances += (1 - 1e-5) * np.einsum("ij,ij->i", a, a)[:, None]
    distances += (1 - 1e-5) * np.einsum("ij,ij->i", b, b)
    return np.maximum(distances, 0, out=distances)


def principal_axes(centred: Floats, count: int, rng: np.random.Generator) -> Floats:
    """The leading axes, a column each. Very many columns are first cut down by a power method."""
    size = max(count, _SKETCH)
    if centred.shape[1] <= 2 * size:
        return np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :count]
    frame = rng.standard_normal((centred.shape[1], size), dtype=np.float32)
    for _ in range(2):
        frame = np.linalg.qr(centred.T @ (centred @ frame))[0]
    return frame @ principal_axes(centred @ frame, count, rng)


class Span:
    """Orthonormal axes for the vectors taken in so far. Later vectors only add axes, so coordinates stay valid.

    Args:
        most: The most axes that there will be.
        rounding: A vector is in the span if it is within this share of its length.
    """

    def __init__(self, size: int, most: int, rounding: float) -> None:
        self._axes, self._rounding, self.rank = np.zeros((most, size)), rounding, 0

    @property
    def axes(self) -> Floats:
        return self._axes[: self.rank]

    def split(self, vectors: Floats) -> tuple[Floats, Floats]:
        """The vectors' coordinates, and what is left of them outside the span."""
        inside = vectors @ self.axes.T
        return inside, vectors - inside @ self.axes

    def extend(self, vectors: Floats) -> Floats:
        """Take the vectors in, and give their coordinates."""
        inside, rests = self.split(vectors)
        first = self.rank
        rests = self.split(rests)[1]  # a second pass removes the first one's rounding
        for rest, least in zip(rests, self._rounding * np.linalg.norm(vectors, axis=1), strict=True):
            new = self._axes[first : self.rank]
            for _ in range(2):
                rest = rest - new @ rest @ new
            length = np.linalg.norm(rest)
            if length > least:
                self._axes[self.rank] = rest / length
                self.rank += 1
        return np.hstack([inside, rests @ self._axes[first : self.rank].T])
