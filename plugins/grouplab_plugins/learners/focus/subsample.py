"""A weighted sample of the pool that stands in for it, so that a round costs the same on a pool of any size."""

from dataclasses import replace

import numpy as np

from grouplab import Floats, Ints, Problem, Sample
from grouplab_plugins.sampling import thinned

_FEWEST_ROWS = 6_000
_ROWS_PER_LABEL = 5
_ROWS_PER_GROUP = 20
_MOST_ATOMS = 20_000


class Subsample:
    """Every group that is scored gets about as many rows as any other, or all that it has.

    Attributes:
        rows: The sampled rows, in the pool's order. A place is a position among them.
        X: Their encoded features.
        mass: One line a group, with each place's share of that group.
        population: Each place's share of everyone.
        unlabelled: The places whose next label would be new.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem, self.repeatable = problem, problem.pool.repeatable
        scored = None if problem.objective.is_groups else problem.objective.groups
        groups = [(group.rows, group.weights) for group in scored or []]
        groups = groups or [(group.index, group.weights) for group in problem.groups]
        size = max(_FEWEST_ROWS, _ROWS_PER_GROUP * len(groups), _ROWS_PER_LABEL * problem.remaining)
        size = min(size, _MOST_ATOMS if self.repeatable else len(problem))
        claims, chances = np.zeros(len(problem.pool)), np.zeros(len(problem.pool))
        for rows, weights in groups:
            claims[rows] += weights
        claims *= problem.contains(np.arange(len(claims)))
        # Rows that are paid for already are sure of a place.
        paid = problem.labelled().index
        claims[paid], chances[paid] = 0, 1
        drawn, chance = thinned(claims, int(size), problem.rng)
        chances[drawn] = chance
        index = np.flatnonzero(chances)
        self.mass = np.zeros((len(groups), len(index)), dtype=np.float32)
        for line, (rows, weights) in zip(self.mass, groups, strict=True):
            kept = chances[rows] > 0
            line[index.searchsorted(rows[kept])] = weights[kept] / chances[rows[kept]]
        self.mass /= self.mass.sum(axis=1, keepdims=True).clip(1e-30)
        everyone = np.bincount(problem.index, problem.weights, len(chances))
        self.population = (everyone[index] / chances[index]).astype(np.float32)
        self.rows, self.X = problem.rows(index), problem.pool.X[index]
        self.unlabelled = np.isin(index, problem.unlabelled().index)

    def __len__(self) -> int:
        return len(self.rows)

    def label(self, places: Ints) -> Sample:
        """Pay for a label at each of these places, which repeat only if rows are repeatable."""
        places, counts = np.unique(places, return_counts=True)
        self.unlabelled[places] = self.repeatable
        return self._problem.label(replace(self.rows[places], counts=counts))

    def places(self, sample: Sample) -> Ints:
        return self.rows.index.searchsorted(sample.index)

    def tallies(self, samples: list[Sample]) -> Floats:
        """The weight that each sample has at each place, a line a sample."""
        lines = [np.bincount(self.places(sample), sample.weights, len(self)) for sample in samples]
        return np.array(lines, dtype=np.float32)
