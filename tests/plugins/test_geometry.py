import numpy as np
import pytest

from grouplab_plugins.geometry import Span, principal_axes


@pytest.mark.parametrize("columns", [40, 700])
def test_principal_axes_are_the_leading_singular_vectors(columns):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(400, columns)) / (1 + np.arange(columns))).astype(np.float32)
    expected = np.linalg.svd(X, full_matrices=False)[2][:5]
    assert np.abs(expected @ principal_axes(X, 5, rng)) == pytest.approx(np.eye(5), abs=1e-3)


def test_a_span_keeps_inner_products_and_adds_no_axis_for_a_dependent_vector():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(20, 7)) @ rng.normal(size=(7, 30))
    span = Span(30, 20, 1e-12)
    first, rest = span.extend(vectors[:4]), span.extend(vectors[4:])
    coordinates = np.vstack([np.pad(first, [(0, 0), (0, 3)]), rest])
    assert span.rank == 7
    assert coordinates @ coordinates.T == pytest.approx(vectors @ vectors.T)
