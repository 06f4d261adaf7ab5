"""The hypothesis class `halfspaces`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

import numpy as np
from annotated_types import Gt

import grouplab
from grouplab import Classifier, Features, Floats, Rows, Sample

if TYPE_CHECKING:
    from grouplab_plugins.hypotheses.halfspaces.cone.version_space import ConeSpace, Coordinates
    from grouplab_plugins.hypotheses.halfspaces.risk import RiskFit
    from grouplab_plugins.hypotheses.halfspaces.vectors import Halfspace, PoolScorer

# The fits and the cone keep square matrices of this size, and factorise them.
_FEATURES = grouplab.limits.Limit("features for halfspaces", 5_000, "Use fewer features, or another hypothesis class.")
# A test for separability projects onto about 4 rows a feature, each at the square of the features.
_MOST_SEPARATION_WORK = 4 * 1_000**3


class Halfspaces:
    """Linear classifiers, with logistic fits for any number of classes, and an exact version space for two.

    Args:
        offset: Whether the boundary may miss the origin. It may, unless the dataset says otherwise, as `sphere` does.
        penalty: The weight of |w|²/2 beside the sum of the logistic losses: 1/C in scikit-learn.
            By default, each fit chooses it from its own sample and the spread of the pool.
        consistent: If some halfspace agrees with every label, a fit returns the one nearest the logistic fit.
            By default, only for a learner whose theory needs that.
    """

    exact = False

    def __init__(
        self,
        problem: grouplab.Problem,
        offset: bool | None = None,
        penalty: Annotated[float, Gt(0)] | None = None,
        consistent: bool | None = None,
    ) -> None:
        from grouplab_plugins.hypotheses.halfspaces.fits import Fits
        from grouplab_plugins.hypotheses.halfspaces.vectors import frozen

        _FEATURES.check(problem.pool.X.shape[1])
        self.offset = not problem.pool.centred if offset is None else offset
        self._X = frozen(problem.pool.X)
        self._consistent = consistent
        self._classes = len(problem.classes)
        if consistent:
            self._need_two_classes("The consistent fit")
        self._fits = Fits(self._X, self._classes, self.offset, penalty, bool(consistent))

    @staticmethod
    def check_dataset(dataset: grouplab.Dataset, **parameters: object) -> None:
        _FEATURES.check(dataset.about.features)

    def prepare(self, needs: tuple[type, ...]) -> None:
        """Choose the fit, and load the compiled loops that the learner will need."""
        if self._consistent is None:
            self._fits.consistent = grouplab.ConsistentFit in needs
        self._fits.warm_up()
        if self._classes > 2:
            return
        if grouplab.Scored in needs or grouplab.Linear in needs:
            self.pool_scores(self.halfspace(np.zeros(self.vc_dimension)))
        if grouplab.HasVersionSpace in needs:
            self.version_space().warm_up()

    @property
    def vc_dimension(self) -> int:
        return self._X.shape[1] + self.offset

    def fit(self, sample: Sample, start: Classifier | None = None) -> Halfspace:
        return self._fits.plain(sample, start)

    def update(self, sample: Sample, start: Classifier) -> Halfspace:
        """A cheap stand-in for `fit` when the sample has gained a few rows. The next call makes up what it leaves."""
        return self._fits.plain(sample, start, roughly=True)

    def fit_worst_group(self, samples: Sequence[Sample], start: Classifier | None = None) -> Halfspace:
        return self._fits.worst_group(samples, start)

    def risk_fit(self, rows: Rows, mass: Floats) -> RiskFit:
        """A fit that descends a risk of your own, made of 0-1 errors on these rows. `mass` weighs them."""
        return self._fits.risk_fit(rows, mass)

    def least_error(self, samples: Sequence[Sample]) -> float | None:
        """Zero if the samples are separable. With more than two classes, or a pool too large, it is not known."""
        rows, features = self._X.shape
        if self._classes > 2 or min(rows, 4 * features) * features**2 > _MOST_SEPARATION_WORK:
            return None
        return 0.0 if not samples or self._fits.separable(Sample.join(samples)) else None

    def version_space(self) -> ConeSpace:
        from grouplab_plugins.hypotheses.halfspaces.cone.version_space import ConeSpace

        self._need_two_classes("The version space")
        return ConeSpace(self._coordinates)

    def contest(self) -> grouplab.Contest:
        from grouplab_plugins.hypotheses.halfspaces.fits import LogisticContest

        self._need_two_classes("The constrained fit")
        return LogisticContest(self._fits, Sample(self._X, np.empty(0, np.intp), np.empty(0, np.int8), np.empty(0)))

    def pool_scores(self, classifier: Classifier) -> Floats:
        from grouplab_plugins.hypotheses.halfspaces.vectors import Halfspace

        if isinstance(classifier, Halfspace):
            return self._scorer.scores(classifier)
        return classifier.scores(self._X) if hasattr(classifier, "scores") else classifier.score(self._X)  # type: ignore[attr-defined]

    def design(self, X: Features) -> Floats:
        from grouplab_plugins.hypotheses.halfspaces.vectors import design

        return design(X, self.offset)

    def halfspace(self, weights: Floats) -> Halfspace:
        from grouplab_plugins.hypotheses.halfspaces.vectors import Halfspace

        if np.ndim(weights) == 1:
            self._need_two_classes("A single weight vector")
        shape = (self.vc_dimension,) if self._classes == 2 else (self._classes, self.vc_dimension)
        if np.shape(weights) != shape:
            raise grouplab.LearnerError(f"A halfspace's weights have the shape {shape} here, not {np.shape(weights)}.")
        return Halfspace(weights)

    def _need_two_classes(self, what: str) -> None:
        if self._classes > 2:
            raise grouplab.Skip(
                f"{what} of halfspaces needs two classes, and there are {self._classes:,}. "
                "Give the dataset positive= to make it binary."
            )

    @cached_property
    def _scorer(self) -> PoolScorer:
        from grouplab_plugins.hypotheses.halfspaces.vectors import PoolScorer

        return PoolScorer(self._X)

    @cached_property
    def _coordinates(self) -> Coordinates:
        from grouplab_plugins.hypotheses.halfspaces.cone.version_space import Coordinates

        return Coordinates(self._X, self.offset)
