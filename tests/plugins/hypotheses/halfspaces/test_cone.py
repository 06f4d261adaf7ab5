import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grouplab import Split
from grouplab_plugins.hypotheses.halfspaces.cone import faces, version_space
from grouplab_plugins.learners.published.cal import cal
from plain_cal import asked_positions
from support import problem_for, table, trial


def stream(X, y, hypotheses="halfspaces:offset=false"):
    return trial(Split(table(X, y), None), hypotheses, "cal", horizon=len(X))


def with_constant(X):
    return np.column_stack([X, np.ones(len(X))])


def one_hot(rng, rows, columns=3):
    return np.hstack([np.eye(5)[rng.choice(5, rows, p=[0.55, 0.3, 0.07, 0.05, 0.03])] for _ in range(columns)])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dim", "horizon", "seed", "labels", "position_sum"),
    [
        (3, 1_000, 0, 27, 2_686),
        (5, 2_000, 1, 55, 13_421),
        (20, 2_000, 2, 472, 251_644),
        (10, 1_000_000, 0, 406, None),
        (50, 1_000, 0, 764, None),
        (50, 10_000, 0, 1_843, None),
    ],
)
def test_reference_counts(dim, horizon, seed, labels, position_sum):
    result = trial(f"sphere:dim={dim}", "halfspaces", "cal", seed, horizon=horizon)
    assert (result.labels, result.mistakes, result.guaranteed) == (labels, 0, True)
    assert position_sum in (None, sum(result.paid_rows))


POINTS = {
    "general position": lambda rng: rng.standard_normal((40, rng.integers(1, 6))),
    "duplicates": lambda rng: rng.standard_normal((10, 4))[rng.integers(10, size=40)],
    "on faces": lambda rng: rng.choice([-2.0, -1, 1, 2], (40, 3)),
    "one-hot": lambda rng: one_hot(rng, 40, 2),
    "low rank": lambda rng: rng.standard_normal((40, 2)) @ rng.integers(1, 9, (2, 6)),
    "fewer points than dimensions": lambda rng: rng.standard_normal((6, 30))[rng.integers(6, size=12)],
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", POINTS)
@settings(max_examples=4)
@given(seed=st.integers(0, 2**32), offset=st.booleans(), noisy=st.booleans())
def test_asks_where_linear_programs_do(kind, seed, offset, noisy):
    rng = np.random.default_rng(seed)
    X = POINTS[kind](rng)
    vectors = with_constant(X) if offset else X
    y = np.sign(vectors @ rng.standard_normal(vectors.shape[1]))
    if noisy:
        y *= rng.choice([1, -1], len(y), p=[0.8, 0.2])
    scales = 10.0 ** rng.choice([-3, 3], X.shape[1])  # the cone's answers do not depend on the features' units
    result = stream(X * scales, y, f"halfspaces:offset={offset}")
    assert result.paid_rows == asked_positions(vectors, y)
    assert noisy or result.mistakes == 0


@pytest.mark.parametrize("kind", ["duplicates", "one-hot", "low rank", "general position"])
def test_a_cone_in_the_span_of_its_vectors_asks_where_the_whole_one_does(monkeypatch, kind):
    rng = np.random.default_rng(0)
    X = {
        "duplicates": rng.standard_normal((30, 60))[rng.integers(30, size=90)],
        "one-hot": np.hstack([one_hot(rng, 300, 4), np.zeros((300, 30))]),
        "low rank": rng.standard_normal((300, 9)) @ rng.integers(1, 9, (9, 40)),
        "general position": rng.standard_normal((300, 20)),
    }[kind]
    y = np.sign(X @ rng.standard_normal(X.shape[1]))
    whole = stream(X, y, "halfspaces")
    monkeypatch.setattr(version_space, "_FIRST_ROOM", 4)
    within = stream(X, y, "halfspaces")
    assert (within.paid_rows, within.mistakes) == (whole.paid_rows, 0)
    assert within.labels < len(X)
    assert within.pool_error == 0


def test_faces_of_a_one_hot_table_change_no_answer(monkeypatch):
    rng = np.random.default_rng(0)
    X = np.column_stack([one_hot(rng, 3_000, 5), rng.standard_normal((3_000, 2))])
    y = np.sign(X @ (rng.standard_normal(27) * np.where(X.any(axis=0) & (X.mean(axis=0) < 0.06), 4, 1)))
    decide, proved = faces.Faces.decide, []
    monkeypatch.setattr(
        faces.Faces, "decide", lambda *given: (decide(*given), proved.append(given[2].astype(bool).sum()))
    )
    with_faces = stream(X, y, "halfspaces")
    assert sum(proved) > 1_000
    monkeypatch.setattr(faces.Faces, "decide", lambda *given: None)
    assert with_faces.paid_rows == stream(X, y, "halfspaces").paid_rows
    assert with_faces.mistakes == 0


@pytest.mark.parametrize("label", [1, -1])
def test_the_zero_row_is_asked_about_once(label):
    result = stream([[0, 0], [1, 0], [0, 0], [2, 0], [0, 0]], [label, 1, label, 1, label])
    assert (result.paid_rows, result.mistakes) == ([0, 1], 0)


@pytest.mark.parametrize("gap", [1e-4, 1e-8, 1e-12])
def test_a_point_just_outside_a_face_is_asked_about(gap):
    turn = np.linalg.qr(np.random.default_rng(0).standard_normal((3, 3)))[0]
    X = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, gap], [1, 1, -gap]]) @ turn
    result = stream(X, [1, 1, 1, 1, -1])
    assert (result.paid_rows, result.mistakes) == ([0, 1, 2, 4], 0)


def test_a_far_offset_and_heavy_tails_cause_no_mistake():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(1_000, size=2_000), rng.standard_cauchy((2_000, 2)) ** 3])
    y = np.sign(X @ [0.01, 1, -1] - 5)
    result = stream(X + np.array([1e9, 0, 0]), y, "halfspaces")
    assert result.mistakes == 0
    assert result.labels < 200


def test_noise_is_counted_and_voids_the_guarantee():
    result = trial("sphere:dim=5,noise=0.1", "halfspaces", "cal", horizon=5_000)
    assert result.status == "finished"
    assert result.mistakes > 400
    assert not result.guaranteed


def test_pruning_keeps_the_cone_small_and_the_classifier_consistent():
    problem = problem_for("sphere:dim=4", "halfspaces", horizon=200_000)
    points, space = problem.stream(), problem.hypotheses.version_space()
    while points.remaining:
        points.guess(space.agreed_prefix(points.peek(points.remaining)))
        if points.remaining:
            space.restrict(points.ask())
    assert len(space.cone.generators) < 30 < 70 < problem.labels
    assert problem.labelled().error(space.classifier()) == 0


def test_a_label_that_no_member_gives_is_ignored():
    problem = problem_for(Split(table([[1, 0], [0, 1], [1, 1]], [1, 1, 1]), None), "halfspaces:offset=false", horizon=3)
    space = problem.hypotheses.version_space()
    space.restrict(problem.rows().with_labels([1, 1, -1]))
    assert space.agreed_prefix(problem.rows()).tolist() == [1, 1, 1]


def labels_on_sphere(dim, horizon, seeds):
    """The asked positions of many short streams, without the cost of scoring them."""
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((horizon, dim))
        problem = problem_for(Split(table(X, X[:, 0]), None), "halfspaces:offset=false", horizon=horizon)
        list(cal(problem))
        yield problem.labelled().index


def assert_mean(counts, expected):
    assert abs(np.mean(counts) - expected) < 3 * np.std(counts, ddof=1) / np.sqrt(len(counts)) < 0.15 * expected


@pytest.mark.slow
def test_mean_labels_in_the_plane_are_twice_the_harmonic_number_less_one():
    assert_mean([len(asked) for asked in labels_on_sphere(2, 1_000, 150)], 2 * sum(1 / np.arange(1, 1_001)) - 1)


@pytest.mark.slow
@pytest.mark.parametrize(("dim", "slope"), [(3, np.pi**2 / 2), (4, 2 + 2 * np.pi**2 / 3)])
def test_labels_grow_with_log_t_at_the_known_rate(dim, slope):
    assert_mean([sum(asked >= 200) / np.log(50) for asked in labels_on_sphere(dim, 10_000, 60)], slope)


@pytest.mark.slow
def test_thresholds_need_at_most_twice_log_t():
    results = [trial("thresholds", "thresholds", "cal", seed, horizon=1_000) for seed in range(20)]
    assert np.mean([result.labels for result in results]) <= 2 * (np.log(1_000) + 1)
    assert not any(result.mistakes for result in results)


@pytest.mark.parametrize("seed", range(3))
def test_in_the_plane_it_asks_at_each_record_angle(seed):
    rng = np.random.default_rng(seed)
    w, X = rng.standard_normal(2), rng.standard_normal((100_000, 2))
    tangent = (X @ [-w[1], w[0]]) / (X @ w)
    record = (tangent == np.maximum.accumulate(tangent)) | (tangent == np.minimum.accumulate(tangent))
    assert trial("sphere:dim=2", "halfspaces", "cal", seed, horizon=len(X)).paid_rows == np.flatnonzero(record).tolist()


def test_a_direction_that_is_only_rounding_is_dropped():
    from grouplab_plugins.hypotheses.halfspaces.cone.cone import Cone

    angles = np.linspace(0.2, 1.2, 9)
    flat = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(9)])
    cone = Cone.spanning(flat, np.array([1.0, 1.0, 0.0]), np.eye(3), rank=3)
    points = np.array([[1, 1, 0], [-1, -1, 0], [1, -1, 0], [1, 1, 1]], dtype=float)
    labels = np.zeros((4, 1), dtype=np.int8)
    for point, label in zip(points, labels, strict=True):
        cone.decide(point[None], label, exact=True)
    assert labels.ravel().tolist() == [1, -1, 0, 0]
