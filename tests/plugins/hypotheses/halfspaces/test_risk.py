import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from grouplab import Members, Pool, Split, Table
from support import problem_for, table


@pytest.mark.parametrize("classes", [2, 3])
def test_the_risk_fit_reaches_the_minimum_that_a_plain_solver_finds(classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3)) * [1, 5, 0.2] + [0, 10, 0]
    y = (X[:, :1] * np.arange(classes) + rng.gumbel(size=(200, classes))).argmax(axis=1)
    rows = Table(Pool(X, [Members("all", np.arange(200))], class_names=list("abc"[:classes])), y)
    problem = problem_for(Split(rows, rows), "halfspaces:penalty=2", budget=1)
    labels, design = np.eye(classes)[y].T / 200, np.column_stack([X, np.ones(200)])

    def loss(flat):
        weights = flat.reshape(-1, 4)
        scores = (np.vstack([0 * weights, weights]) if classes == 2 else weights) @ design.T
        smooth = 1 - np.vdot(labels, softmax(3 * scores, axis=0)) - 0.1 * np.vdot(labels, log_softmax(scores, axis=0))
        return smooth + 2 / 200 * np.square(weights[:, :3]).sum() / 2

    fit = problem.hypotheses.risk_fit(problem.rows(), np.full(200, 1 / 200))
    for _ in range(4):
        found = fit.improve(lambda predicted: (1 - np.vdot(labels, predicted), labels), labels)
    assert loss(found.weights) == pytest.approx(minimize(loss, np.zeros(found.weights.size)).fun, abs=1e-4)


@pytest.mark.parametrize("rows", [3_000, 30_000])
def test_with_many_rows_the_worst_group_fit_ignores_far_mislabelled_ones_as_brute_force_does(rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 2))
    y, far = X[:, 0] > 0, rng.random(rows) < 0.05
    X[far], y[far] = np.array([5, 3]) + 0.1 * X[far], False
    halves = {"even": np.arange(0, rows, 2), "odd": np.arange(1, rows, 2)}
    problem = problem_for(Split(table(X, y, halves), None), "halfspaces", horizon=1)
    sample = problem.rows().with_labels(2 * y - 1)
    samples = [sample[half] for half in halves.values()]
    angles = np.linspace(-np.pi / 2, np.pi / 2, 61)
    wrong = (X @ [np.cos(angles), np.sin(angles)] > 0) != y[:, None]
    least = np.max([wrong[half].mean(axis=0) for half in halves.values()], axis=0).min()

    def worst(classifier):
        return max(each.error(classifier) for each in samples)

    assert worst(problem.hypotheses.fit(sample)) > least + 0.04
    assert worst(problem.hypotheses.fit_worst_group(samples)) < least + 0.015
