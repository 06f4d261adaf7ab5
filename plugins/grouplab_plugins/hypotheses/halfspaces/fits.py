"""The class's fits: a logistic fit, which can be moved to agree with every label if some halfspace does."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from grouplab import Classifier, Floats, Ints, Rows, Sample, signs
from grouplab_plugins.hypotheses.halfspaces.logistic import Logistic, penalties, update_logistic
from grouplab_plugins.hypotheses.halfspaces.penalty import Penalty
from grouplab_plugins.hypotheses.halfspaces.projection import FOUND, IN_DOUBT, project
from grouplab_plugins.hypotheses.halfspaces.risk import RiskFit
from grouplab_plugins.hypotheses.halfspaces.row_space import RowSpace
from grouplab_plugins.hypotheses.halfspaces.vectors import Halfspace, Labelled, Signed, inverse_of, whitener
from grouplab_plugins.hypotheses.halfspaces.worst_group import GroupSearch

# The score that every labelled row must reach. Small beside the logistic scale, so that the fit moves little.
_MARGIN = 0.01
_MOST_ROWS_FOR_METRIC = 4096

# What recent fits leave for later ones is kept here, up to this many numbers, so a classifier is just its weights.
_MOST_REMEMBERED = 2_000_000

_WIDE, _MANY_WEIGHTS = 256, 20_000

_PROBES = 4


@dataclass(frozen=True, eq=False)
class Separation:
    """Weights that agree with every label, or None.

    Attributes:
        keys: Ascending. The entries that hold the weights in place, or else a few that no halfspace agrees with.
    """

    weights: Floats | None
    keys: Ints = field(default_factory=lambda: np.empty(0, dtype=np.intp))


def _pool_frame(pool: Signed) -> Floats:
    """A frame in which the length of a change of weights is about its root-mean-square effect on the pool's scores."""
    some = pool.vectors(slice(None, None, 1 + len(pool) // _MOST_ROWS_FOR_METRIC))
    gram = some.T @ some / len(some)
    # A column that those rows miss is rare. The small ridge settles directions in which no score changes.
    return whitener(gram + np.diag(np.where(gram.diagonal() > 0, 1e-6 * gram.diagonal(), 1 / len(pool))))


def separate(rows: Signed, weights: Floats, frame: Floats, earlier: Separation | None = None) -> Separation:
    """Project the weights onto the consistent ones. An earlier answer is a first guess, or a proof that still holds."""
    keys, known = rows.keys(), np.zeros(len(rows), dtype=bool)
    if earlier is not None and len(earlier.keys):
        known = earlier.keys.take(earlier.keys.searchsorted(keys), mode="clip") == keys
        if earlier.weights is None and len(set(keys[known].tolist())) == len(earlier.keys):
            return earlier
    ordered = np.sort(keys)
    both = np.flatnonzero((ordered[:-1] ^ ordered[1:]) == 1)
    if len(both):  # a row with both labels, as soft labels give
        return Separation(None, ordered[both[0] : both[0] + 2])
    found, chosen, batch = Separation(weights), np.zeros(len(rows), dtype=bool), 256 + 4 * rows.dimension
    while found.weights is not None:
        margins = _margins(rows, found.weights)
        if (margins > 0).all():
            break
        margins[chosen] = np.inf
        if (margins > 0).all():  # rounding undid the last projection
            return Separation(None)
        lowest = np.argpartition(margins, min(batch, len(rows)) - 1)[:batch]
        chosen[lowest[margins[lowest] < np.inf]] = True
        entries, moved = np.flatnonzero(chosen), weights.copy()
        floors, likely = np.full(len(entries), _MARGIN), np.flatnonzero(known[entries])
        outcome, active = project(rows.vectors(entries), floors, moved, frame.copy(), likely)
        if outcome == IN_DOUBT:
            return Separation(None)
        found = Separation(moved if outcome == FOUND else None, np.unique(keys[entries[active]]))
        known[entries[active]] = True
    return found


def _margins(rows: Signed, weights: Floats) -> Floats:
    margins = rows.margins(weights)
    if not rows.offset:  # every halfspace says −1 at the origin
        level = np.flatnonzero((margins == 0) & (rows.y < 0))
        margins[level[~rows.X[rows.index[level]].any(axis=1)]] = np.inf
    return margins


@dataclass(frozen=True, eq=False)
class Progress:
    """What a fit leaves for the next: the logistic fit, the search for a consistent one, and the groups' shares."""

    logistic: Logistic | None = None
    separation: Separation | None = None
    shares: Floats | None = None

    @property
    def numbers(self) -> int:
        """About how much memory it takes."""
        curvature = self.logistic and self.logistic.curvature
        return 1_000 + (curvature.inverse.size + 3 * curvature.centres.size if curvature else 0)


class Fits:
    """The plain and worst-group fits on one pool. With `consistent`, each is moved to agree with its labels."""

    def __init__(self, X: Floats, classes: int, offset: bool, penalty: float | None, consistent: bool) -> None:
        self._X, self._classes, self._offset = X, classes, offset
        self.penalty, self.consistent = Penalty(X, offset, penalty), consistent
        self._recent: dict[Halfspace, Progress] = {}
        self._remembered = 0
        dimension = X.shape[1] + offset
        self._shape = (dimension,) if classes == 2 else (classes, dimension)
        self._tolerance = 1e-5 if classes == 2 else 1e-3
        wide = classes > 2 and X.shape[1] > _WIDE and classes * dimension > _MANY_WEIGHTS
        self._row_space = RowSpace(X, offset) if wide else None

    def signed(self, sample: Sample) -> Signed:
        return Signed(sample if sample.weights.all() else sample[sample.weights > 0], self._offset)

    def _labelled(self, sample: Sample) -> Labelled:
        if self._classes == 2:
            return self.signed(sample)
        reduced = self._row_space.reduced(sample) if self._row_space else None
        return Labelled(sample if reduced is None else reduced, self._offset, self._classes)

    @cached_property
    def frame(self) -> Floats:
        ones = np.ones(len(self._X), dtype=int)
        return _pool_frame(self.signed(Rows(self._X, np.arange(len(ones)), ones).with_labels(ones)))

    def plain(self, sample: Sample, start: Classifier | None = None, roughly: bool = False) -> Halfspace:
        rows = self._labelled(sample)
        earlier = self._progress(start, rows.dimension)
        fit = update_logistic(rows, earlier.logistic) if roughly and earlier.logistic else None
        fit = fit or self.penalty.fit(rows, earlier.logistic, self._tolerance)
        return self._finished(rows, fit.weights, Progress(fit, earlier.separation))

    def worst_group(self, samples: Sequence[Sample], start: Classifier | None = None) -> Halfspace:
        samples = [sample[sample.weights > 0] for sample in samples if sample.size > 0]
        if len(samples) < 2:
            return self.plain(samples[0], start) if samples else Halfspace(np.zeros(self._shape))
        whole = Sample.join(samples)
        order = np.argsort(whole.index, kind="stable")  # brings a row's soft labels together
        rows = self._labelled(whole[order])
        earlier = self._progress(start, rows.dimension)
        group = np.repeat(np.arange(len(samples)), [len(sample) for sample in samples])[order]
        search = GroupSearch(rows, group, self.penalty)
        best = search.best(earlier.logistic, earlier.shares)
        weights = search.descended(best, search.shifted(best))
        return self._finished(rows, weights, Progress(best.fit, earlier.separation, best.shares))

    def risk_fit(self, rows: Rows, mass: Floats) -> RiskFit:
        vectors = Labelled(rows.with_labels(np.ones(len(rows))), self._offset, self._classes)
        return RiskFit(vectors, mass, self.penalty.initial / len(rows))

    def separable(self, sample: Sample) -> bool:
        return separate(self.signed(sample), np.zeros(self._shape), self.frame).weights is not None

    def warm_up(self) -> None:
        """Run each compiled loop once, which loads it."""
        X = np.ones((1, 1), dtype=self._X.dtype)
        tiny, both = Fits(X, 2, False, 1, True), Sample(X, np.zeros(2, np.intp), np.array([1, -1]), np.ones(2))
        tiny.plain(both.reweighted(100 * both.weights), tiny.plain(both, tiny.plain(both[:1])))

    def _finished(self, rows: Labelled, weights: Floats, progress: Progress) -> Halfspace:
        if self._row_space and rows.dimension < self._shape[-1]:
            weights = self._row_space.expand(weights)
        weights = weights.reshape(self._shape)
        if self.consistent and isinstance(rows, Signed):
            found = separate(rows, weights, self.frame, progress.separation)
            weights, progress = weights if found.weights is None else found.weights, replace(progress, separation=found)
        halfspace = Halfspace(weights)
        self._recent[halfspace] = progress
        self._remembered += progress.numbers
        while len(self._recent) > 2 and self._remembered > _MOST_REMEMBERED:
            self._remembered -= self._recent.pop(next(iter(self._recent))).numbers
        return halfspace

    def _progress(self, start: Classifier | None, dimension: int) -> Progress:
        """What the fit of `start` left, with `dimension` weights a class."""
        if not isinstance(start, Halfspace) or start.weights.shape != self._shape:
            return Progress()
        earlier = Progress()
        if start in self._recent:
            earlier = self._recent[start] = self._recent.pop(start)  # the last to be forgotten
        if earlier.logistic and earlier.logistic.weights.shape[1] == dimension:
            return earlier
        weights = np.atleast_2d(start.weights)
        if self._classes > 2:
            weights = weights - weights.mean(axis=0)
        if self._row_space and dimension < self._shape[-1]:
            weights = self._row_space.reduce(weights, dimension)
        penalty = earlier.logistic.penalty if earlier.logistic else self.penalty.initial
        return replace(earlier, logistic=Logistic(weights, penalty))


class LogisticContest:
    """DHM's constrained fits, approximately. The exact ones minimise a count of mistakes, which is intractable.

    The leader is the logistic fit to all labels, moved to agree with the required ones. A row's rival gives it the
    other label while moving the labelled rows' scores least. It may break required labels, each at the price of a
    mistake, which errs towards asking.
    """

    def __init__(self, fits: Fits, nothing: Sample) -> None:
        self._fits = fits
        self._required = self._counted = nothing
        self._fit: Halfspace | None = None
        self._leader: tuple[Halfspace, float] | None = None

    def require(self, sample: Sample) -> None:
        if len(sample):
            self._required, self._leader = (self._required + sample).merged(), None

    def count(self, sample: Sample) -> None:
        if len(sample):
            self._counted, self._leader = (self._counted + sample).merged(), None

    def leader(self) -> tuple[Halfspace, float]:
        if self._leader is None:
            self._fit = self._fits.plain(self._required + self._counted, self._fit)
            weights = separate(self._fits.signed(self._required), self._fit.weights.copy(), self._fits.frame).weights
            leader = self._fit if weights is None else Halfspace(weights)
            self._leader = leader, self._fits.signed(self._counted).mistakes(leader.weights.copy())
        return self._leader

    def verdicts(self, rows: Rows, slack: float) -> Ints:
        leader, mistakes = self.leader()
        known = self._fits.signed(self._required + self._counted)
        if not len(rows) or mistakes + slack >= known.weights.sum():
            return np.zeros(len(rows), dtype=np.int8)
        weights = leader.weights.copy()
        metric = inverse_of(known.gram(known.weights) + np.diag(1e-3 * penalties(known, self._fits.penalty.initial)))
        points = self._fits.signed(rows.with_labels(np.ones(len(rows))))
        scores, lengths = points.margins(weights), np.maximum(points.squared_lengths(metric), 1e-300)
        order = np.argsort(np.abs(scores) / np.sqrt(lengths))

        def settled(place: int) -> bool:
            probes = order[place : place + _PROBES]
            moves: Floats = 1.001 * (scores / lengths)[probes, None] * (points.vectors(probes) @ metric)
            return all(known.mistakes(weights - move) > mistakes + slack for move in moves)

        # A farther row's rival makes more mistakes, on the whole, so a few rivals find where the doubt ends.
        verdicts = signs(scores) * (scores != 0)
        verdicts[order[: bisect_left(range(len(order)), True, key=settled)]] = 0
        return verdicts
