"""Finding the member of the class whose worst cell has the least expected error, by the surrogate."""

import numpy as np

from grouplab import Classifier, Finite, Floats, Problem, label_chances, offers
from grouplab_plugins.learners.focus.cells import Cells
from grouplab_plugins.learners.focus.subsample import Subsample
from grouplab_plugins.sampling import thinned

_STRIDE = 0.3
_EVEN_SHARE = 0.05
# Limits on the work of a weighted fit.
_ROWS_PER_LABEL = 8
_FEWEST_ROWS, _MOST_ROWS = 500, 4_000


class RiskFitter:
    """Has the class descend the risk itself.

    Attributes:
        shares: Each cell's chance of being the worst.
    """

    def __init__(self, problem: Problem, subsample: Subsample, cells: Cells) -> None:
        self._fit = problem.hypotheses.risk_fit(subsample.rows, subsample.mass.mean(axis=0))
        self.shares = cells.even

    def fit(self, cells: Cells, passes: int) -> Classifier:
        """Go on from the last answer."""

        def risk(predicted: Floats) -> tuple[float, Floats]:
            value, self.shares = cells.risk(cells.errors(predicted))
            return value, cells.gains(self.shares)

        for _ in range(2 * passes):  # each is only a few steps
            member = self._fit.improve(risk, cells.gains(cells.even))
        return member


class WeightedFitter:
    """Makes the class's own fit to soft labels, and moves weight to the cells on which that fit may do worst.

    Attributes:
        shares: A running mean of each cell's chance of being the worst.
    """

    def __init__(self, problem: Problem, subsample: Subsample, cells: Cells, member: Classifier) -> None:
        self._problem, self._subsample, self._member = problem, subsample, member
        self.shares, self._predicted = cells.even, self._predictions(member)

    def fit(self, cells: Cells, passes: int) -> Classifier:
        """The best of the last answer and some new fits."""
        H = self._problem.hypotheses
        least, _ = cells.risk(cells.errors(self._predicted))
        for turn in range(passes + offers(H, Finite)):
            # The minimax member of a finite class may be the best for no weighting of the cells.
            member = self._weighted_fit(cells) if turn < passes else self._minimax_fit(cells)
            predicted = self._predictions(member)
            risk, worst = cells.risk(cells.errors(predicted))
            self.shares = self.shares + _STRIDE * (worst - self.shares)
            if risk <= least:
                least, self._member, self._predicted = risk, member, predicted
        return self._member

    def _weighted_fit(self, cells: Cells) -> Classifier:
        problem, gains = self._problem, cells.gains(self.shares + _EVEN_SHARE * cells.even).astype(float)
        # Weight that a row puts on every label adds the same to every member's error, yet pulls on a convex loss.
        gains = np.maximum(gains - np.partition(gains, -2, axis=0)[-2] / 2, 0)
        size = max(2 * problem.labels, min(_MOST_ROWS, max(_FEWEST_ROWS, _ROWS_PER_LABEL * problem.labels)))
        kept, chance = thinned(gains.sum(axis=0), size, problem.rng)
        sample = self._subsample.rows[kept].with_chances(gains[:, kept].T, _MOST_ROWS / gains.sum() / chance)
        return problem.hypotheses.fit(sample, self._member)

    def _minimax_fit(self, cells: Cells) -> Classifier:
        rows, samples = self._subsample.rows, []
        for group, column in np.argwhere(cells.even):
            own = np.flatnonzero(cells.mass[group])
            sample = rows[own].with_chances(cells.chances.T[own], cells.mass[group, own])
            samples.append(sample[sample.y == self._problem.classes[column]] if cells.even.shape[1] > 1 else sample)
        return self._problem.hypotheses.fit_worst_group(samples)

    def _predictions(self, member: Classifier) -> Floats:
        rows, classes = self._subsample.rows, self._problem.classes
        chances = label_chances(member, rows.X, rows.groups, len(classes))
        return np.array([chances.get(label, np.zeros(len(rows))) for label in classes], dtype=np.float32)
