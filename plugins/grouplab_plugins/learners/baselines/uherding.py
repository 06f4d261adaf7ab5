"""Bae, Oliveira and Sutherland, "Uncertainty Herding: One Active Learning Method for All Label Budgets" (2025)."""

from collections.abc import Iterator

import numpy as np

import grouplab
from grouplab import Classifier, Floats, Ints, Problem, Scored
from grouplab_plugins.geometry import squared_distances
from grouplab_plugins.learners.baselines.batches import Fit, chances, in_batches
from grouplab_plugins.parameter_types import Count

_CANDIDATES, _OFFERED_PER_LABEL = 1_000, 20
_MOST_COVERING = 4_000
_TEMPERATURES = np.geomspace(1, 20, 14)
_BINS = 15


@grouplab.learner(needs=[Scored])
def uherding(problem: Problem, fit: Fit = "auto", batch: Count | None = None) -> Iterator[Classifier]:
    """Label the rows that best cover the pool, weighting each row by the model's calibrated uncertainty.

    Args:
        fit: `auto` is `balanced` if cells are scored by class, and otherwise `plain`.
        batch: The labels between fits. By default an eighth of the labels so far, or up to the next score if fewer.
    """
    X = problem.pool.X
    if fit == "auto":  # its rows soon lie in a narrow band, where their errors mislead a worst-group fit
        fit = "balanced" if problem.objective.by_class else "plain"

    def choose(model: Classifier, taken: Ints, offered: Ints, count: int) -> Ints:
        offered = offered[: _CANDIDATES + _OFFERED_PER_LABEL * len(taken)]
        uncertainty: Floats = np.ones(len(offered))
        if len(np.unique(problem.labelled().y)) > 1:
            p = tempered(chances(problem, model, offered), _temperature(problem, model))
            uncertainty = 1 - grouplab.margins(p)
        some = np.argsort(-uncertainty, kind="stable")[:_CANDIDATES]

        centre = X[offered[some]].mean(axis=0)
        covering = np.unique(taken[-_MOST_COVERING:])
        rows, labelled = X[offered[some]] - centre, X[covering] - centre
        between = squared_distances(rows, rows)
        width = squared_radius(labelled) or float(between.mean()) or 1.0
        nearest = squared_distances(rows, labelled).min(axis=1, initial=np.inf)
        return some[herd(_kernel(between, width), _kernel(nearest, width), uncertainty[some], count)]

    return in_batches(problem, choose, batch, fit, initial=0)


def herd(kernel: Floats, covered: Floats, uncertainty: Floats, count: int) -> Ints:
    """Greedily raise the sum, over rows, of a row's uncertainty times its greatest similarity to a labelled row."""
    surplus = np.maximum(kernel - covered[:, None], 0)  # what each column would add to each row's cover
    weights = uncertainty.astype(surplus.dtype)
    gains, chosen = (weights @ surplus).astype(float), np.empty(count, dtype=np.intp)
    for step in range(count):
        best = chosen[step] = gains.argmax()
        raised = np.flatnonzero(surplus[:, best])
        lost = np.minimum(surplus[raised], surplus[raised, best, None])
        surplus[raised] -= lost
        gains -= weights[raised] @ lost
        gains[best] = -np.inf
    return chosen


def squared_radius(labelled: Floats) -> float:
    """The least squared distance between two labelled rows that differ, or 0 if none do."""
    distances = squared_distances(labelled, labelled)
    apart = distances[distances > 0]
    return float(apart.min()) if len(apart) else 0.0


def _kernel(distances: Floats, width: float) -> Floats:
    """Gaussian. Very small values are made equal, so that they cost no updates."""
    return np.exp(np.maximum(distances / -width, -16))


def tempered(p: Floats, temperature: float) -> Floats:
    """The chances after their logarithms are divided by the temperature."""
    powers = np.exp(np.log(p) / temperature)
    return powers / powers.sum(axis=1, keepdims=True)


def best_temperature(p: Floats, right: Floats) -> float:
    """The one with the least expected calibration error. `right` is 1 where the likeliest class was the label."""

    def calibration_error(temperature: float) -> float:
        confidence = tempered(p, temperature).max(axis=1)
        return float(np.abs(np.bincount((confidence * _BINS).astype(int), right - confidence)).sum())

    return float(min(_TEMPERATURES, key=calibration_error))


def _temperature(problem: Problem, model: Classifier) -> float:
    """Found on a third of the labels, with a fit to the rest."""
    labelled = problem.labelled()
    held = problem.rng.permutation(len(labelled)) % 3 == 0
    p = chances(problem, problem.hypotheses.fit(labelled[~held], model), labelled.index[held])
    return best_temperature(p, (p.argmax(axis=1) == np.maximum(labelled.y[held], 0)).astype(float))
