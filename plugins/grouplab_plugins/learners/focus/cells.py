"""The scored cells, as the surrogate sees them: their errors, and the expected error of the worst."""

import numpy as np

from grouplab import Floats

_DRAWS = 256
# An estimated error is uncertain by this, over the root of the cell's labels and a few more.
_NOISE, _FEW = 0.3, 4
# A cell is taken to be empty once its group has had this many labels for each class, and it has had none.
_PATIENCE = 20


class Cells:
    """A cell's mass is estimated on the pool, since the counts among chosen rows are biased.

    Arrays over cells have a line a group, and a column a class or, if the cells are just the groups, one column.

    Attributes:
        even: Equal shares for all the cells that may have rows.

    Args:
        mass: A line a group, with each place's share of that group.
        chances: The surrogate's, a line a class.
        labels: The labels paid for in each cell.
    """

    def __init__(self, mass: Floats, chances: Floats, labels: Floats, rng: np.random.Generator) -> None:
        self.mass, self.chances, self._by_class = mass, chances, labels.shape[1] > 1
        self._share = self._totals(chances) + 1e-12
        empty = (labels == 0) & (labels.sum(axis=1, keepdims=True) >= _PATIENCE * len(chances))
        empty |= ~mass.any(axis=1, keepdims=True)
        self.even = ~empty / np.float32(np.sum(~empty))
        noise = _NOISE / np.sqrt(labels + _FEW)
        draws = rng.standard_normal((labels.size, _DRAWS // 2))
        self._luck = noise.reshape(-1, 1) * np.hstack([draws, -draws])
        self._luck[empty.ravel()] = -np.inf

    def errors(self, predicted: Floats) -> Floats:
        """Each cell's expected error, from the chance that a classifier names each class at each place."""
        return 1 - self._totals(self.chances * predicted) / self._share

    def risk(self, errors: Floats) -> tuple[float, Floats]:
        """The expected error of the worst cell, and its gradient, which is each cell's chance of being the worst."""
        drawn = errors.reshape(-1, 1) + self._luck
        shares = np.bincount(drawn.argmax(axis=0), minlength=errors.size) / _DRAWS
        return float(drawn.max(axis=0).mean()), shares.reshape(errors.shape)

    def gains(self, shares: Floats) -> Floats:
        """What naming each class at each place takes off the mean of the cells' errors, weighted by `shares`."""
        return np.dot((shares / self._share).T.astype(np.float32), self.mass) * self.chances

    def _totals(self, values: Floats) -> Floats:
        return self.mass @ (values if self._by_class else values.sum(axis=0, keepdims=True)).T
