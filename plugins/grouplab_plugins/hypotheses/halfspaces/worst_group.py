"""The worst-group fit: a search over the groups' weights in a logistic fit, and over the classes' offsets.

With many rows for each weight, it ends by descending the worst group's 0-1 error itself.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from grouplab import Floats, Ints
from grouplab_plugins.hypotheses.halfspaces.logistic import Logistic, held_out_scores
from grouplab_plugins.hypotheses.halfspaces.penalty import Penalty
from grouplab_plugins.hypotheses.halfspaces.risk import RiskFit
from grouplab_plugins.hypotheses.halfspaces.vectors import Labelled
from grouplab_plugins.sampling import thinned
from grouplab_plugins.smooth import softmax

_MOST_STEPS = 12
_TOLERANCE = 1e-3
# With this many rows a weight in every group, a row's own pull on the fit is too small to matter.
_PLENTY = 50
# A group of this many rows starts with half the share of a large one.
_FEW_ROWS = 3
# With fewer rows a weight, descent on the 0-1 errors gains only on the sample.
_ROWS_TO_DESCEND = 20
_MOST_ROWS_DESCENDED, _MOST_DESCENTS = 10_000, 4


@dataclass(frozen=True, eq=False)
class Weighting:
    """The groups' shares of the loss, the fit that they give, its held-out scores and its error on each group."""

    shares: Floats
    fit: Logistic
    scores: Floats
    errors: Floats
    worst: float


class GroupSearch:
    """Moves weight to the groups that do worst, for as long as the worst estimated held-out 0-1 error falls.

    If every group has one label, as cells of group × class do, those of a label form a family: they are expected to
    do alike, and one offset moves them all. Otherwise all groups are one family.

    Args:
        group: Each entry's group, from 0. No group is empty.
    """

    def __init__(self, rows: Labelled, group: Ints, penalty: Penalty) -> None:
        self._rows, self._group, self._penalty = rows, group, penalty
        self._sizes = np.bincount(group, rows.weights)
        # A group's weights may be on any scale, so its evidence is counted in rows, or in draws if those are more.
        self._evidence = np.maximum(self._sizes, self._sizes**2 / np.bincount(group, rows.weights**2))
        labels = np.zeros(len(self._sizes), dtype=np.intp)
        labels[group] = rows.y
        if (labels[group] != rows.y).any():
            labels[:] = 0
        self._labels, self._family = np.unique(labels, return_inverse=True)
        self._family_sizes = np.bincount(self._family)

    def best(self, start: Logistic | None, shares: Floats | None) -> Weighting:
        """`start` and `shares` are those of an earlier search."""
        even = self._evidence / (self._evidence + _FEW_ROWS)
        even *= (self._family_sizes / np.bincount(self._family, even))[self._family]
        best = self._try(even, start)
        for other in (self._sizes / self._sizes.sum() if len(self._labels) == 1 else None, shares):
            if other is not None and len(other) == len(even) and not np.allclose(other, best.shares, rtol=0.1):
                best = min(best, self._try(other, best.fit), key=lambda weighting: weighting.worst)
        stride = 1.0
        for _ in range(_MOST_STEPS):
            push = best.errors - best.shares @ best.errors
            # A few rows cannot show that they deserve much of the weight.
            push[(push > 0) & (best.shares > self._evidence / (self._evidence + 3 * _FEW_ROWS))] = 0
            if push.max() < 1e-5 or stride < 0.1:
                break
            tried = self._try((best.shares + 1e-6) * np.exp(stride * push / np.ptp(push)), best.fit)
            best, stride = (tried, stride) if tried.worst < best.worst - 1e-4 else (best, stride / 3)
        return best

    def shifted(self, weighting: Weighting) -> Floats:
        """Its weights, with the offsets moved towards the classes whose groups still do worst.

        Weight does little for a class whose few rows are all fitted already. Each shift, in log odds, settles at
        the class's excess error in units of the noise, so that it stays small where the errors are in doubt.
        """
        weights, count = weighting.fit.weights.copy(), len(self._labels)
        if count == 1 or not self._rows.offset:
            return weights
        moves = self._labels[:, None] if len(weights) == 1 else self._labels[:, None] == np.arange(len(weights))
        shifts, last, stride = np.zeros(count), np.zeros(count), 1.0
        for _ in range(_MOST_STEPS):
            errors, doubt = self._errors(weighting.scores + shifts @ moves)
            excess = np.full(count, -np.inf)
            np.logaddexp.at(excess, self._family, errors / doubt)
            excess -= np.log(self._family_sizes)
            step = excess - excess.mean() - shifts
            if step @ last < 0:
                stride /= 2
            # An error rate moves by at most about a quarter for each unit of log odds.
            shifts, last = shifts + stride * step / max(1 + 0.25 / doubt, np.abs(step).max()), step
        weights[:, -1] += shifts @ moves
        return weights

    def descended(self, weighting: Weighting, weights: Floats) -> Floats:
        """Where descent on the worst group's error leads from these weights, if that is better."""
        # Uneven weights carry less evidence, and so do soft labels, of which a row has several.
        effective = min(1 / (weighting.shares**2 / self._evidence).sum(), self._rows.firsts.sum())
        if min(effective, _MOST_ROWS_DESCENDED) < _ROWS_TO_DESCEND * weights.size:
            return weights
        if self._evidence.min() < _ROWS_TO_DESCEND / 4 * self._rows.dimension:  # a small group would be learnt by heart
            return weights
        own_share = self._rows.weights / self._sizes[self._group]
        kept, chance = thinned(own_share, _MOST_ROWS_DESCENDED, np.random.default_rng(0))
        rows, group, share = self._rows[kept], self._group[kept], own_share[kept] / chance
        labels = share * (np.maximum(rows.y, 0) == np.arange(rows.classes)[:, None])
        _, doubt = self._errors(weighting.scores)

        def risk(predicted: Floats) -> tuple[float, Floats]:
            errors = np.bincount(group, (labels * (1 - predicted)).sum(axis=0), len(self._sizes))
            worst, logs = softmax(errors / doubt)
            return errors.max() - doubt * logs.max(), (labels * worst[group]).astype(np.float32)

        def worst_error(weights: Floats) -> float:
            return np.bincount(self._group, own_share * (self._rows.leads(self._rows.scores(weights)) <= 0)).max()

        fit = RiskFit(rows, share * weighting.shares[group], weighting.fit.penalty / effective, weights)
        least = worst_error(weights)
        for _ in range(_MOST_DESCENTS):
            found = np.array(fit.improve(risk, labels * weighting.shares[group]).weights, ndmin=2)
            error = worst_error(found)
            if error > least - doubt / 4:  # a smaller gain is chance
                break
            weights, least = found, error
        return weights

    def _try(self, shares: Floats, start: Logistic | None) -> Weighting:
        shares = shares / shares.sum()
        # Uneven weights carry less evidence, so the total is the effective sample size and the penalty counts for more.
        effective = 1 / (shares**2 / self._sizes).sum()
        per_draw = (effective * shares / self._sizes)[self._group]
        rows = self._rows.reweighted(self._rows.weights * per_draw)
        fit = self._penalty.fit(rows, start, _TOLERANCE)
        if self._evidence.min() < _PLENTY * rows.dimension and effective < 4 * _PLENTY * rows.dimension:
            scores = held_out_scores(rows, fit, per_draw, self._penalty.spectrum)
        else:
            scores = rows.scores(fit.weights)
        errors, doubt = self._errors(scores)
        # The estimates are noisy, so a weighting that wastes evidence has to win by more than chance.
        waste = 1 - effective / self._sizes.sum()
        worst = np.average(errors, weights=np.exp((errors - errors.max()) / doubt))
        return Weighting(shares, fit, scores, errors, float(worst + doubt * waste))

    def _errors(self, scores: Floats) -> tuple[Floats, float]:
        """Each group's smoothed error rate, drawn towards its family's if its sample is small; and their noise."""
        leads = self._rows.leads(scores)
        width = np.abs(leads).mean() * self._evidence.mean() ** (-1 / 3) + 1e-300
        errors = np.bincount(self._group, self._rows.weights * expit(-leads / width)) / self._sizes
        evidence = np.bincount(self._family, self._evidence).astype(float)
        means: Floats = np.bincount(self._family, errors * self._evidence) / evidence
        means, doubt = _shrunk(means, evidence, float(np.average(means, weights=evidence / (evidence + _FEW_ROWS))))
        if len(means) == len(errors):
            return means[self._family], doubt
        return _shrunk(errors, self._evidence, means[self._family])


def _shrunk(errors: Floats, evidence: Floats, expected: Floats | float) -> tuple[Floats, float]:
    """Empirical Bayes estimates of error rates, and their typical standard deviation."""
    noise = np.maximum(expected * (1 - expected), 1e-6) / evidence
    between = max(np.mean((errors - expected) ** 2 - noise), noise.mean() / 4)
    trust = between / (between + noise)
    return expected + trust * (errors - expected), float(np.sqrt(np.mean(trust * noise)))
