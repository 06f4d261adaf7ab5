"""The rounds of `focus`: choose rows by the surrogate, label them, and fit the class to the surrogate."""

from collections.abc import Iterator

import numpy as np

from grouplab import Classifier, Floats, Mask, Problem
from grouplab_plugins.learners.focus.cells import Cells
from grouplab_plugins.learners.focus.choosing import most_informative
from grouplab_plugins.learners.focus.features import Features
from grouplab_plugins.learners.focus.fitting import RiskFitter, WeightedFitter
from grouplab_plugins.learners.focus.subsample import Subsample
from grouplab_plugins.learners.focus.surrogate import Surrogate

# Labels that were bought beforehand come all at once, so the fit needs several rounds' work to settle.
_FIRST_PASSES = 5


def rounds(problem: Problem) -> Iterator[Classifier]:
    """One round for each checkpoint."""
    H, rng = problem.hypotheses, problem.rng
    plain = H.fit(problem.labelled())
    yield plain
    subsample = Subsample(problem)
    model = PoolModel(problem, subsample)
    cells = model.cells()
    descends = hasattr(H, "risk_fit")
    fitter = RiskFitter(problem, subsample, cells) if descends else WeightedFitter(problem, subsample, cells, plain)
    if len(problem.labelled()):
        yield fitter.fit(cells, _FIRST_PASSES)
    while problem.remaining and subsample.unlabelled.any():
        gains = cells.gains((fitter.shares + cells.even) / 2)  # any cell may yet prove the worst
        subsample.label(most_informative(problem.until_checkpoint, subsample, model.surrogate, gains, rng))
        cells = model.cells()
        yield fitter.fit(cells, 1)


class PoolModel:
    """The surrogate of the labels and, if groups are revealed only for paid rows, another of the groups."""

    def __init__(self, problem: Problem, subsample: Subsample) -> None:
        self._problem, self._subsample = problem, subsample
        objective = problem.objective
        features = Features(subsample.X, subsample.rows.groups.astype(np.float32), problem.rng)
        self.surrogate = Surrogate(features, len(problem.classes), problem.rng)
        groups = 1 + max(cell.group for cell in objective.cells)
        hidden = objective.groups is None and groups > 1
        self._hidden = Surrogate(features, groups, problem.rng) if hidden else None

    def cells(self) -> Cells:
        """Learn from the labels so far, and estimate the cells."""
        problem, subsample, paid = self._problem, self._subsample, self._problem.labelled()
        tallies = subsample.tallies([paid[paid.y == label] for label in problem.classes])
        self.surrogate.learn(tallies)
        mass, member = self._hidden_groups(self._hidden) if self._hidden else (subsample.mass, subsample.mass > 0)
        labels = member @ (tallies if problem.objective.by_class else tallies.sum(axis=0, keepdims=True)).T
        return Cells(mass, self.surrogate.chances, labels, problem.rng)

    def _hidden_groups(self, model: Surrogate) -> tuple[Floats, Mask]:
        """Each group's estimated mass at each place, and the paid places that are in it."""
        problem, objective = self._problem, self._problem.objective
        seen, by_cell = np.zeros_like(model.chances), self._subsample.tallies(objective.split(problem.labelled()))
        np.add.at(seen, [cell.group for cell in objective.cells], by_cell)
        model.learn(seen)
        mass = model.chances * self._subsample.population
        if seen.any():  # a group that no paid row is in may have no rows at all
            mass[~seen.any(axis=1)] = 0
        return mass / mass.sum(axis=1, keepdims=True).clip(1e-30), seen > 0
