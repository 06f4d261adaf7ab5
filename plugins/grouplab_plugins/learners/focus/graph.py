"""Label spreading (Zhou et al. 2004) on a graph of nearest neighbours, which follows the pool's clusters."""

import numpy as np
from scipy import sparse

from grouplab import Floats
from grouplab_plugins.geometry import squared_distances

_NEIGHBOURS = 8  # with the row itself
_STEPS = 10
# On a large sample, neighbours are sought among some of the rows.
_MOST_DISTANCES = 36_000_000
_BLOCK_ROWS = 256


class Graph:
    """Joins each point to its nearest ones, and them to it."""

    def __init__(self, points: Floats, rng: np.random.Generator) -> None:
        size = len(points)
        among = rng.permutation(size)[: max(_NEIGHBOURS, _MOST_DISTANCES // size)]
        others, count = points[among], min(_NEIGHBOURS, size)
        blocks = (squared_distances(points[at : at + _BLOCK_ROWS], others) for at in range(0, size, _BLOCK_ROWS))
        nearest = np.vstack([among[np.argpartition(block, count - 1)[:, :count]] for block in blocks])
        ends = np.repeat(np.arange(size), count), nearest.ravel()
        edges = sparse.csr_array((np.ones(nearest.size, dtype=np.float32), ends), shape=(size, size))
        edges = edges + edges.T
        self._walk = sparse.diags_array(1 / edges.sum(axis=1)) @ edges

    def chances(self, tallies: Floats) -> Floats:
        """Each class's share of the labels that a short random walk from each place meets, a line a class."""
        met = labels = np.ascontiguousarray(tallies.T)
        for _ in range(_STEPS):
            met = labels + self._walk @ met
        met = met + 1e-6 * met.mean(axis=0) + 1e-20  # a place that meets none gets the shares of all
        return met.T / met.sum(axis=1)
