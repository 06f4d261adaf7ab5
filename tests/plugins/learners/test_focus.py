import numpy as np
import pytest
from scipy.special import expit, ndtr
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import kneighbors_graph

from grouplab import Cell, Cells, Distribution, Members, Pool, Split, Table
from grouplab_plugins.learners.focus import cells, graph
from grouplab_plugins.learners.focus.choosing import greedy_design
from grouplab_plugins.learners.focus.features import Features
from grouplab_plugins.learners.focus.forest import forest_chances
from grouplab_plugins.learners.focus.learner import focus
from grouplab_plugins.learners.focus.regression import Regression
from grouplab_plugins.learners.focus.subsample import Subsample
from grouplab_plugins.learners.focus.surrogate import Surrogate
from grouplab_plugins.sampling import thinned
from grouplab_plugins.smooth import softmax
from support import problem_for, table, trial


def same_rows(X, y, groups=None):
    rows = table(X, y, groups)
    return Split(rows, rows)


def noisy_line(rows, columns=3, groups=None):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    return same_rows(X, rng.random(rows) < expit(3 * X[:, 0]), groups)


@pytest.mark.parametrize("repeat", [False, True])
def test_the_greedy_design_agrees_with_inverting_every_matrix(repeat):
    rng = np.random.default_rng(0)
    offers, aims = rng.normal(size=(12, 5)), rng.normal(size=(3, 5))
    precision, expected = np.eye(5), []
    for _ in range(10):
        left = [np.trace(aims @ np.linalg.inv(precision + np.outer(v, v)) @ aims.T) for v in offers]
        expected.append(next(number for number in np.argsort(left) if repeat or number not in expected))
        precision += np.outer(offers[expected[-1]], offers[expected[-1]])
    assert greedy_design(offers @ np.vstack([offers, aims]).T, 10, repeat).tolist() == expected


def test_thinning_is_unbiased_and_skips_rows_of_no_weight():
    rng, weights, totals = np.random.default_rng(0), np.array([0, 1, 1, 2, 3, 5, 40.0]), np.zeros(7)
    for _ in range(4_000):
        kept, chance = thinned(weights, 4, rng)
        assert len(kept) == 4
        totals[kept] += weights[kept] / chance
    assert totals / 4_000 == pytest.approx(weights, rel=0.1)


def test_a_subsample_keeps_a_small_group_whole_and_stands_for_overlapping_groups():
    groups = {"all": np.arange(40_000), "tenth": np.arange(4_000), "few": np.arange(50)}
    subsample = Subsample(problem_for(noisy_line(40_000, 1, groups), "stumps", budget=100))
    assert len(subsample) < 10_000
    assert subsample.rows.index[:50].tolist() == list(range(50))
    assert subsample.mass @ (subsample.rows.index < 2_000) == pytest.approx([0.05, 0.5, 1], rel=0.06)


@pytest.mark.parametrize("classes", [2, 4])
def test_with_a_fixed_prior_the_regression_agrees_with_scikit_learn(monkeypatch, classes):
    monkeypatch.setattr(Regression, "_tune_prior", lambda self: None)
    rng = np.random.default_rng(0)
    X, counts = rng.normal(size=(200, 4)).astype(np.float32), rng.integers(1, 4, 200)
    y = (X + rng.gumbel(size=X.shape))[:, :classes].argmax(axis=1)
    model = Regression([(X, 0.5)], classes, rng)
    for _ in range(2):
        model.learn((np.eye(classes)[y].T * counts).astype(np.float32))
    # For two classes, scikit-learn fits the difference of the two weight vectors, which has twice the variance.
    peer = LogisticRegression(C=1 if classes == 2 else 0.5, fit_intercept=False, tol=1e-8).fit(X, y, counts)
    assert pytest.approx(peer.predict_proba(X), abs=0.01) == softmax(model.weights @ X.T)[0].T
    if classes == 2:
        curvature = counts * peer.predict_proba(X).prod(axis=1)
        covariance = np.linalg.inv(X.T * curvature @ X + np.eye(4))
        assert 2 * model.root @ model.root.T == pytest.approx(covariance, abs=2e-4)


def test_the_prior_learns_to_ignore_a_useless_block():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 62)).astype(np.float32)
    y = rng.random(300) < expit(2 * X[:, 0] - 2 * X[:, 1])
    model = Regression([(X[:, :2], 0.15), (X[:, 2:], 0.15)], 2, rng)
    for _ in range(10):
        model.learn(np.array([~y, y], dtype=np.float32))
    weights = model.weights[1] - model.weights[0]
    fixed = LogisticRegression(C=0.3, fit_intercept=False).fit(X, y).coef_[0]
    assert np.linalg.norm(weights[2:]) < 0.8 * np.linalg.norm(fixed[2:])
    assert weights[0] > fixed[0]


def checkerboard(rng, rows, labelled):
    """Three classes in a 3 × 3 pattern that no sum of the two columns can tell, and the first rows' tallies."""
    X = rng.uniform(0, 3, size=(rows, 2)).astype(np.float32)
    y = X.astype(int).sum(axis=1) % 3
    return X, y, (np.eye(3)[y].T * (np.arange(rows) < labelled)).astype(np.float32)


@pytest.mark.slow
def test_the_forest_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    X, y, tallies = checkerboard(rng, 600, 150)
    ours = np.mean([forest_chances(X.T.copy(), tallies, rng) for _ in range(8)], axis=0)
    peer = ExtraTreesClassifier(200, max_features=None, random_state=0).fit(X[:150], y[:150]).predict_proba(X)
    assert ours[:, :150] == pytest.approx(tallies[:, :150])
    assert np.abs(ours.T - peer)[150:].mean() < 0.025


def test_rows_that_no_cut_can_part_share_a_leaf():
    tallies = np.array([[3, 0, 0], [0, 1, 0]], dtype=np.float32)
    chances = forest_chances(np.ones((2, 3), dtype=np.float32), tallies, np.random.default_rng(0))
    assert chances.tolist() == [[0.75] * 3, [0.25] * 3]


def test_labels_spread_as_powers_of_the_walk_on_scikit_learns_graph_say():
    rng = np.random.default_rng(0)
    X, _, tallies = checkerboard(rng, 300, 60)
    edges = kneighbors_graph(X, 8, include_self=True).toarray()
    walk = (edges + edges.T) / (edges + edges.T).sum(axis=1, keepdims=True)
    met = sum(np.linalg.matrix_power(walk, steps) for steps in range(11)) @ tallies.T
    assert pytest.approx(met / met.sum(axis=1, keepdims=True), abs=0.01) == graph.Graph(X, rng).chances(tallies).T


@pytest.mark.parametrize("most_distances", [600**2, 600 * 200])
def test_a_few_labels_name_two_rings(monkeypatch, most_distances):
    monkeypatch.setattr(graph, "_MOST_DISTANCES", most_distances)
    rng, y = np.random.default_rng(0), np.arange(600) % 2
    angles = 2.4 * np.arange(600)
    X = (1 + y[:, None]) * np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(0, 0.05, (600, 2))
    tallies = (np.eye(2)[y].T * (np.arange(600) < 26)).astype(np.float32)
    assert graph.Graph(X, rng).chances(tallies)[y, np.arange(600)].mean() > 0.97


def test_trust_goes_to_the_model_that_foretells_labels_and_not_to_one_that_memorises_them():
    rng = np.random.default_rng(0)
    X, y, tallies = checkerboard(rng, 1_000, 500)
    features = Features(X, np.ones((1_000, 1)), rng)
    model = Surrogate(features, 3, rng)
    model.learn(tallies)
    assert model.chances[y, np.arange(1_000)][500:].mean() > 0.8
    model = Surrogate(features, 3, rng)
    model.learn(rng.permuted(tallies, axis=0))
    assert model.chances.max(axis=0).mean() < 0.42


@pytest.mark.parametrize("by_class", [False, True])
def test_cells_count_errors_as_a_loop_does_and_their_gains_are_the_slope_of_the_risk(by_class):
    rng = np.random.default_rng(0)
    mass, (chances, predicted) = rng.dirichlet(np.ones(30), 2), rng.dirichlet(np.ones(3), (2, 30)).transpose(0, 2, 1)
    scored = cells.Cells(mass, chances, np.ones((2, 3 if by_class else 1)), rng)
    for (group, column), error in np.ndenumerate(scored.errors(predicted)):
        pairs = [(k, i) for k in ([column] if by_class else range(3)) for i in range(30)]
        weights = [mass[group, i] * chances[k, i] for k, i in pairs]
        assert error == pytest.approx(np.average([1 - predicted[pair] for pair in pairs], weights=weights))
    (risk, shares), step = scored.risk(scored.errors(predicted)), 1e-6 * rng.normal(size=(3, 30))
    fall = risk - scored.risk(scored.errors(predicted + step))[0]
    assert fall == pytest.approx(np.vdot(scored.gains(shares), step), rel=1e-3)


def test_a_cell_that_many_labels_have_missed_is_never_the_worst():
    mass, chances, errors = np.full((1, 4), 0.25), np.full((2, 4), 0.5), np.array([[0.1, 0.9]])
    for labels, worst in (([[5, 0]], [0, 1]), ([[500, 0]], [1, 0])):
        scored = cells.Cells(mass, chances, np.array(labels), np.random.default_rng(0))
        assert scored.risk(errors)[1][0] == pytest.approx(worst, abs=0.01)


def classes_on_a_line(shares):
    """Unit Gaussians 2 apart, scored by class; and the least worst-class error of any classifier."""
    rng, count = np.random.default_rng(0), len(shares)

    def rows(y):
        everyone = [Members("all", np.arange(len(y)))]
        X = rng.normal(size=(len(y), 2)) + np.outer(2 * y - count + 1, [1, 0])
        pool = Pool(X, everyone, class_names=[f"c{k}" for k in range(count)])
        return Table(pool, y, Cells(tuple(everyone), tuple(Cell(f"c{k}", 0, k) for k in range(count))))

    cuts = np.linspace(0, 2, 201)
    middle = 2 * ndtr(-cuts) if count == 3 else ndtr(-cuts)
    least = np.maximum(middle, ndtr(cuts - 2)).min()
    return Split(rows(rng.choice(count, 2_000, p=shares)), rows(np.arange(9_000) % count)), least


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shares", "hypotheses"),
    [
        ([0.9, 0.1], "halfspaces"),
        ([0.9, 0.1], "stumps"),
        ([0.7, 0.1, 0.2], "halfspaces"),
        ([0.7, 0.1, 0.2], "sklearn:LogisticRegression"),
    ],
)
def test_it_evens_out_the_errors_of_common_and_rare_classes(shares, hypotheses):
    data, least = classes_on_a_line(shares)
    assert trial(data, hypotheses, "passive", budget=320).worst_group_error > least + 0.2
    errors = [trial(data, hypotheses, "focus", seed, budget=320).worst_group_error for seed in range(3)]
    assert np.mean(errors) < least + 0.1


@pytest.mark.slow
def test_started_on_labels_with_none_left_to_buy_it_makes_its_whole_fit():
    data, least = classes_on_a_line([0.7, 0.1, 0.2])
    results = [trial(data, "halfspaces", "focus", seed, budget=600, warm_start=600) for seed in range(3)]
    assert np.mean([result.worst_group_error for result in results]) < least + 0.06


@pytest.mark.slow
def test_it_fills_every_round_itself():
    result = trial(classes_on_a_line([0.7, 0.1, 0.2])[0], "halfspaces", "focus", budget=100, warm_start=15, batch=20)
    assert (result.labels, result.filled_labels) == (100, 0)


@pytest.mark.slow
def test_it_finds_the_cells_of_an_attribute_that_is_revealed_only_for_paid_rows():
    hidden, revealed = (
        [trial(f"spurious:rows=2000,{reveal=}", "halfspaces", "focus", seed, budget=250) for seed in range(seeds)]
        for reveal, seeds in ((False, 1), (True, 4))
    )
    assert np.mean([result.worst_group_error for result in revealed]) < ndtr(-1) + 0.08
    assert hidden[0].worst_group_error > ndtr(-1) + 0.18


@pytest.mark.slow
@pytest.mark.parametrize("hypotheses", ["halfspaces", "stumps", "sklearn:DecisionTreeClassifier,max_depth=1"])
def test_it_serves_a_rare_group_whose_boundary_lies_elsewhere(hypotheses):
    x = np.linspace(-2, 2, 200)
    groups = [Members("common", np.arange(200)), Members("rare", np.arange(200, 400))]
    positive = np.append(expit(8 * x), expit(1.5 * (x - 1)))
    data = Distribution("shifted", np.tile(x, 2)[:, None], positive, groups, shares=[50, 1])
    errors = np.abs((np.tile(x, 2) > x[:, None]) - positive).reshape(200, 2, 200).mean(axis=2).max(axis=1)
    assert errors[100] > errors.min() + 0.05  # the common group's own boundary will not do
    result = trial(data, hypotheses, "focus", budget=600)
    assert result.worst_group_error < errors.min() + 0.04
    assert (result.labels, result.classifier) == (600, "single")


@pytest.mark.slow
def test_most_labels_go_to_the_hard_group():
    rng = np.random.default_rng(0)
    X, hard = rng.normal(size=(6_000, 5)), np.arange(6_000) < 600
    X[~hard, 0] += 2 * np.sign(X[~hard, 0])
    data = same_rows(X, rng.random(6_000) < expit(2 * X[:, 0]), {"hard": np.arange(600), "easy": np.arange(600, 6_000)})
    assert trial(data, "halfspaces", "focus", budget=200).labels_by_group["hard"] > 125  # at random, 20


@pytest.mark.slow
def test_a_tree_learns_an_interaction_through_the_surrogate():
    X = np.random.default_rng(0).uniform(-1, 1, size=(2_000, 2))
    data = same_rows(X, X[:, 0] * X[:, 1] > 0)
    assert trial(data, "sklearn:DecisionTreeClassifier", "focus", budget=400).worst_group_error < 0.05


AWKWARD = {
    "pool runs out": lambda: noisy_line(45),
    "more groups than labels": lambda: noisy_line(1_000, 2, {str(g): np.arange(g, 1_000, 200) for g in range(200)}),
    "overlapping groups": lambda: noisy_line(300, 2, {"a": np.arange(200), "b": np.arange(100, 300), "c": [7]}),
    "very wide": lambda: noisy_line(80, 330),
    "one label, no features": lambda: same_rows(np.ones((100, 2)), np.ones(100)),
    "huge features": lambda: same_rows(np.arange(100.0)[:, None] * 1e25 + 1e30, np.arange(100) > 40),
}


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("hypotheses", ["stumps", "halfspaces"])
def test_it_spends_exactly_what_there_is(name, hypotheses):
    result = trial(AWKWARD[name](), hypotheses, "focus", budget=60)
    assert result.labels == result.queries == min(60, result.pool_rows)
    assert result.curve[0][0] <= 1


@pytest.mark.slow
def test_large_batches_are_filled_without_repeating_a_real_row():
    result = trial(noisy_line(1_500), "halfspaces", "focus", budget=1_500)
    assert result.labels == result.queries == 1_500


@pytest.mark.slow
def test_a_distribution_takes_a_budget_far_beyond_its_atoms():
    result = trial("rare-subgroup", "stumps", "focus", budget=100_000)
    assert result.labels == 100_000
    assert result.excess_error < 0.01


def test_as_an_inner_learner_it_keeps_to_its_group():
    groups = {"small": np.arange(30), "large": np.arange(30, 200)}
    problem = problem_for(noisy_line(200, 2, groups), "halfspaces", budget=100)
    problem.run(focus, problem.groups[0]).finish()
    assert sorted(problem.labelled().index) == list(range(30))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["outside-region", "lost-noise"])
def test_it_is_not_misled_by_either_counterexample(name):
    for seed in range(3):
        assert trial(f"counterexample:{name}", "predictions", "focus", seed, budget=1_000).excess_error == 0


@pytest.mark.slow
def test_a_small_pool_of_many_features_is_not_overfitted():
    """Two Gaussians, with many directions that say nothing. Descent without a penalty would double the best error."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=4_500)
    X = rng.normal(size=(len(y), 120)) / np.sqrt(1 + np.arange(120))
    X[:, 0] += 3 * y - 1.5
    split = Split(table(X[:500], y[:500]), table(X[500:], y[500:]))
    assert trial(split, "halfspaces", "focus", budget=300, warm_start=250).overall_error < ndtr(-1.5) + 0.045
