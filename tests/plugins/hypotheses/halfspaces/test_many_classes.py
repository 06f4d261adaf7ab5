import pickle

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import grouplab
from grouplab import Members, Pool, Split, Table
from grouplab_plugins.hypotheses.halfspaces import fits
from support import problem_for, trial


def blobs(rows, features, classes, spread=1.0, dtype=np.float32, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    X = spread * rng.standard_normal((classes, features))[y] + rng.standard_normal((rows, features))
    pool = Pool(X.astype(dtype), [Members("all", np.arange(rows))], class_names=[str(k) for k in range(classes)])
    return Split(Table(pool, y), Table(pool, y)), y


def class_and_sample(split, y, hypotheses="halfspaces"):
    problem = problem_for(split, hypotheses, budget=1)
    return problem.hypotheses, problem.rows().with_labels(problem.classes[y])


@pytest.mark.parametrize(("features", "classes"), [(5, 7), (200, 4), (200, 2)])
@pytest.mark.parametrize("offset", [True, False])
def test_the_weighted_fit_is_scikit_learns_from_any_start(features, classes, offset):
    H, sample = class_and_sample(*blobs(150, features, classes, 2 / features**0.5), f"halfspaces:{offset=},penalty=3")
    sample = sample.reweighted(np.random.default_rng(0).uniform(0, 3, len(sample)))
    peer = LogisticRegression(C=1 / 3, fit_intercept=offset, tol=1e-8, max_iter=1000)
    expected = peer.fit(sample.X.astype(float), sample.y, sample.weights).predict_proba(sample.X)
    for start in (None, H.fit(sample[:-1]), H.fit(sample[:2]), pickle.loads(pickle.dumps(H.fit(sample[:50])))):
        fit = H.fit(sample, start)
        assert fit.probabilities(sample.X) == pytest.approx(expected, abs=0.02)
    assert H.pool_scores(fit) == pytest.approx(fit.scores(sample.X))


@pytest.mark.parametrize("offset", [True, False])
def test_fits_in_the_span_of_a_growing_sample_are_scikit_learns(monkeypatch, offset):
    monkeypatch.setattr(fits, "_MANY_WEIGHTS", 0)
    split, y = blobs(220, 300, 4)
    H, sample = class_and_sample(split, y, f"halfspaces:penalty=2,offset={offset}")
    model = None
    for rows in (30, 70, 40, 220, 100):  # the span holds 150
        model = H.fit(sample[:rows], model)
        peer = LogisticRegression(C=0.5, fit_intercept=offset, tol=1e-6).fit(sample.X[:rows], y[:rows])
        assert model.probabilities(sample.X) == pytest.approx(peer.predict_proba(sample.X), abs=0.03)


def test_soft_labels_are_fitted_exactly_where_the_class_holds_them():
    problem = problem_for(blobs(300, 3, 5)[0], "halfspaces:penalty=0.001", budget=1)
    odds = np.exp(problem.X @ np.random.default_rng(0).standard_normal((3, 5)))
    chances = odds / odds.sum(axis=1, keepdims=True)
    fit = problem.hypotheses.fit(problem.rows().with_chances(chances))
    assert fit.probabilities(problem.X) == pytest.approx(chances, abs=0.01)


def test_unseen_classes_are_not_predicted_and_a_single_row_is_enough():
    H, sample = class_and_sample(*blobs(2_000, 30, 1_000, spread=4))
    assert H.fit(sample[:0]).scores(sample.X).shape == H.fit_worst_group([]).scores(sample.X).shape == (2_000, 1_000)
    for fit in (H.fit(sample[:40]), H.fit_worst_group([sample[row] for row in range(40)])):
        assert set(fit.predict(sample.X)) == set(range(40))
        assert sample[1_000:1_040].error(fit) == 0


def test_a_classifier_is_only_its_weights():
    H, sample = class_and_sample(*blobs(200, 100, 2))
    fit = H.fit(sample)
    assert len(pickle.dumps(fit)) < 2 * fit.weights.nbytes


def test_a_member_is_made_from_a_row_of_weights_for_each_class():
    split, y = blobs(30, 2, 3)
    H, _ = class_and_sample(split, y)
    X, weights = split.train.pool.X, np.random.default_rng(0).standard_normal((3, 3))
    assert H.halfspace(weights).scores(X) == pytest.approx(H.design(X) @ weights.T)
    with pytest.raises(grouplab.LearnerError, match="shape"):
        H.halfspace(weights[:2])


def test_what_needs_two_classes_is_skipped():
    split, y = blobs(30, 2, 3)
    H, sample = class_and_sample(split, y)
    assert H.least_error([sample]) is None
    consistent = lambda: class_and_sample(split, y, "halfspaces:consistent=true")  # noqa: E731
    for call in (H.version_space, H.contest, lambda: H.halfspace(np.zeros(3)), consistent):
        with pytest.raises(grouplab.Skip, match="needs two classes, and there are 3"):
            call()


@pytest.mark.parametrize("learner", ["margin", "margin:batch=1", "margin:batch=45"])
def test_margin_buys_whole_rounds(learner):
    result = trial(blobs(600, 4, 5)[0], "halfspaces", learner, budget=200, batch=30, warm_start=7)
    assert (result.labels, result.filled_labels) == (200, 0)


@pytest.mark.parametrize(("features", "classes", "spread"), [(60, 2, 0.1), (3, 12, 8.0)])
def test_the_default_penalty_nears_the_best_on_a_grid_at_any_scale(features, classes, spread):
    split, y = blobs(3_000, features, classes, spread)

    def scores(hypotheses, split=split):
        H, sample = class_and_sample(split, y, hypotheses)
        fit = H.fit(sample[:200])
        return fit.probabilities(sample.X[200:])[np.arange(2_800), y[200:]]

    grid = [-np.log(scores(f"halfspaces:penalty={penalty}")).mean() for penalty in (0.01, 0.1, 1, 10, 100)]
    assert -np.log(scores("halfspaces")).mean() < min(grid) + 0.03 < grid[2]
    pool = split.train.pool
    larger = Table(Pool(128 * pool.X, pool.groups, class_names=pool.class_names), y)
    assert scores("halfspaces", Split(larger, larger)) == pytest.approx(scores("halfspaces"), abs=0.05)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_fit_for_cells_serves_a_rare_class_better_than_even_weights(classes):
    gains = []
    for seed in range(3):
        split, y = blobs(4_000, 30, classes, 0.3, seed=seed)
        H, sample = class_and_sample(split, y, "halfspaces:penalty=1")
        cells = [sample[y == k] for k in range(classes)]
        paid = [cell[: 100 if k else 12] for k, cell in enumerate(cells)]
        even = grouplab.Sample.join([cell.reweighted(cell.weights * 50 / len(cell)) for cell in paid])
        worst = [max(cell[100:].error(fit) for cell in cells) for fit in (H.fit(even), H.fit_worst_group(paid))]
        gains.append(worst[0] - worst[1])
    assert np.mean(gains) > 0.08


def test_one_mislabelled_row_as_a_group_does_not_take_over():
    H, sample = class_and_sample(*blobs(2_000, 5, 2))
    odd = grouplab.Sample(sample.features, sample.index[:1], -sample.y[:1], np.ones(1))
    assert sample.error(H.fit_worst_group([sample[1:400], odd])) < sample.error(H.fit(sample[1:400])) + 0.02


@pytest.mark.slow
def test_a_shortlist_spares_most_scans_and_still_finds_near_rows(monkeypatch):
    from grouplab_plugins.hypotheses.halfspaces.halfspaces import Halfspaces

    split, scans, scan = blobs(4_000, 170, 8, 0.25)[0], [], Halfspaces.pool_scores
    monkeypatch.setattr(Halfspaces, "pool_scores", lambda H, model: scans.append(1) or scan(H, model))
    errors = [
        np.mean([trial(split, "halfspaces", learner, seed, budget=300).curve[-1][1] for seed in range(2)])
        for learner in ("margin:batch=1", "passive")
    ]
    assert len(scans) < 200
    assert errors[0] < errors[1] - 0.01
