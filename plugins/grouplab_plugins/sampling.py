"""The ways of drawing and labelling rows that several plugins share."""

from collections.abc import Iterator, Sequence
from functools import cache
from math import ceil, log, log2

import numpy as np

from grouplab import (
    Classifier,
    Finite,
    Floats,
    Group,
    Ints,
    Mask,
    Problem,
    Rows,
    Sample,
    limits,
    offers,
    signs,
)

Request = tuple[Group, float, Mask | None]

_LEAST_BLOCK, _MOST_BLOCK = 32, 16_384
# An endless stream of draws is given up after this many times the pool's rows pass outside the band.
_MOST_IDLE_PASSES = 20
_ROWS_FOR_WHITENING, _RIDGE = 4_096, 0.1


class GroupSampler:
    """A growing random sample of one group: without replacement, unless its rows can be drawn again.

    It starts with the group's paid rows, which are taken to be random too. A row that is later paid for through
    another group joins the sample only when its turn comes, free, so that the sample stays unbiased.
    """

    def __init__(self, problem: Problem, group: Group) -> None:
        self.group = group
        self._order = None if problem.pool.repeatable else problem.rng.permutation(group.unlabelled().index)
        self.sample: Sample = group.labelled()
        self.drawn = 0
        self._in_rounds = bool(problem.batch)

    @property
    def exhausted(self) -> bool:
        """Whether every row of the group is in the sample."""
        return self._order is not None and self.drawn >= len(self._order)

    def extend(self, count: int) -> Sample:
        """Label this many more draws, and return them."""
        if self._order is None:
            new = self.group.label(self.group.draw(count))
        else:
            new = self.group.label(self.group.rows(self._order[self.drawn : self.drawn + count]))
        return self._add(new)

    def _add(self, new: Sample) -> Sample:
        self.drawn += int(new.size)
        self.sample += new
        if len(self.sample) > 4 * len(self.group) and not self._in_rounds:  # merging reads the labels
            self.sample = self.sample.merged()
        return new


def extend_equally(problem: Problem, samplers: Sequence[GroupSampler], labels: int) -> None:
    """Grow the smallest samples first, until the learner has paid for `labels` or every group is exhausted."""
    for draws in _draws_towards(problem, labels):
        growing = [sampler for sampler in samplers if not sampler.exhausted]
        if not growing:
            return
        for sampler in sorted(growing, key=lambda sampler: sampler.drawn)[:draws]:
            sampler.extend(max(1, draws // len(growing)))


def _draws_towards(problem: Problem, labels: int) -> Iterator[int]:
    """How many draws can be labelled next without passing `labels`, again and again until it is reached."""
    # The last unpaid rows of overlapping groups lie far apart. If all can be afforded, reach them in doubling strides.
    affordable = cache(lambda: not problem.pool.repeatable and labels - problem.labels >= len(problem.unlabelled()))
    draws = 0
    while problem.labels < labels:
        draws = 2 * draws if draws and affordable() else labels - problem.labels
        yield draws


def apportion(count: int, shares: Floats, rng: np.random.Generator) -> Ints:
    """Whole numbers that sum to `count`, each within one of its share, and equal to it on average."""
    cumulative = shares.cumsum()
    return np.diff((cumulative / cumulative[-1] * count + rng.random()).astype(np.int64).clip(max=count), prepend=0)


def extend_in_shares(problem: Problem, samplers: Sequence[GroupSampler], shares: Floats, labels: int) -> list[Sample]:
    """Grow the samplers until the learner has paid for `labels`, and return each one's new draws.

    An exhausted group's share goes to the others.
    """
    new = [problem.empty_sample()] * len(samplers)
    for draws in _draws_towards(problem, labels):
        growing = np.array([not sampler.exhausted for sampler in samplers])
        if not growing.any():
            break
        counts = apportion(draws, (shares + 1e-12) * growing, problem.rng)
        for number in np.flatnonzero(counts).tolist():
            sampler, before = samplers[number], problem.labels
            new[number] += sampler.extend(int(counts[number]))
            if problem.labels == before and not sampler.exhausted and not len(sampler.group.unlabelled()):
                new[number] += sampler.extend(len(sampler.group))  # all paid for through other groups
    return new


def blend(samples: Sequence[Sample], shares: Floats) -> Sample:
    """One sample that stands for this mixture of the groups. Its total weight is its effective size."""
    sizes = np.array([sample.size for sample in samples])
    per_draw = np.divide(shares, sizes, out=np.zeros(len(sizes)), where=sizes > 0)
    per_draw *= per_draw @ sizes / (per_draw**2 @ sizes or 1)
    joined = Sample.join(samples)
    weights = joined.weights * np.repeat(per_draw, [len(sample) for sample in samples])
    return joined.reweighted(weights)[weights > 0]


def mistakes_and_sizes(classifier: Classifier, samples: Sequence[Sample]) -> tuple[Floats, Floats]:
    """The weight of the classifier's mistakes on each sample, and of the sample, from one call of the classifier."""
    joined = Sample.join(samples)
    group = np.repeat(np.arange(len(samples)), [len(sample) for sample in samples])
    mistakes = np.bincount(group, joined.weights * joined.mistakes(classifier), len(samples)).astype(float)
    return mistakes, np.array([sample.size for sample in samples])


def label_requests(problem: Problem, requests: Sequence[Request], in_turns: bool) -> Iterator[list[Sample]]:
    """Label each request's draws from its group and region, and give the samples so far. The last ones are whole.

    In turns, all samples grow together by an eighth at a time, so that no group is left out when a budget ends.
    """
    most, drawn = ceil(max(count for _, count, _ in requests)), 0
    limits.DRAWS.check(most)
    samples = [group.empty_sample() for group, _, _ in requests]
    while drawn < most:
        goal = min(most, drawn + 1 + drawn // 8) if in_turns else most
        for number, (group, count, region) in enumerate(requests):
            rows = group.draw(ceil(count * (goal / most)) - ceil(count * (drawn / most)), region)
            if len(rows):
                could_pay = problem.remaining > 0
                samples[number] = (samples[number] + group.label(rows)).merged()
                if in_turns and could_pay and not problem.remaining:
                    yield samples  # the next request may end the run
        drawn = goal
        yield samples


class BandStream:
    """The problem's stream, for a learner that asks only inside a band.

    Such learners assume that directions are uniform. So unless the pool is centred, as the sphere is, angles are
    measured after whitening its features.

    Attributes:
        metric: A point's squared length is x·metric·x.
    """

    def __init__(self, problem: Problem) -> None:
        self._stream, self._design = problem.stream(), problem.hypotheses.design
        self._longest_gap = _MOST_IDLE_PASSES * len(problem.X)
        self._block = _LEAST_BLOCK
        some = self._design(problem.X[:: 1 + len(problem.X) // _ROWS_FOR_WHITENING])
        self._moments = np.eye(some.shape[1])
        if some.any() and not problem.pool.centred:
            self._moments = some.T @ some / len(some) + _RIDGE * np.mean(some**2) * self._moments
        self.metric = np.linalg.inv(self._moments)
        # Each squared length is a pass over a square matrix, so they are kept.
        self._lengths = np.full(len(problem.pool), np.nan)
        self._weights: Floats = np.zeros(len(self.metric))
        self._weights_length = 0.0

    def ask_within(self, weights: Floats, width: float) -> Sample | None:
        """Guess by the weights up to the first point whose cosine with them is at most `width` in size, and ask."""
        if not np.array_equal(weights, self._weights):
            self._weights, self._weights_length = weights.copy(), float(weights @ self._moments @ weights)
        stream, start, reach = self._stream, self._stream.position, width**2 * self._weights_length
        while stream.remaining and stream.position - start < self._longest_gap:
            rows = stream.peek(self._block)
            if np.isnan(self._lengths[rows.index]).any():
                self._measure(stream.peek(max(self._block, len(self.metric) // 4)))
            scores = self._design(rows.X) @ weights
            inside = np.flatnonzero(scores**2 <= reach * self._lengths[rows.index])
            stream.guess(signs(scores[: inside[0]] if len(inside) else scores))
            self._block = min(_LEAST_BLOCK + stream.position - start, _MOST_BLOCK)
            if len(inside):
                return stream.ask()
        return None

    def _measure(self, rows: Rows) -> None:
        new = rows[np.isnan(self._lengths[rows.index])]
        points = self._design(new.X)
        self._lengths[new.index] = np.einsum("ij,ij->i", points @ self.metric, points)


def thinned(weights: Floats, size: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """At most `size` positions, ascending, drawn by weight without replacement; and the chance that each had.

    This is priority sampling: a sum over them, with each term divided by its chance, is unbiased.
    """
    if np.count_nonzero(weights) <= size:
        return np.flatnonzero(weights), np.ones(np.count_nonzero(weights))
    priority = weights / (1 - rng.random(len(weights)))
    order = np.argpartition(-priority, size)
    kept = np.sort(order[:size])
    return kept, np.minimum(1, weights[kept] / priority[order[size]])


def pac_draws(problem: Problem, epsilon: float, delta: float) -> float:
    """Enough draws for any member that makes no mistake on them to have error at most `epsilon`."""
    H = problem.hypotheses
    if offers(H, Finite):
        return log(len(H) / delta) / epsilon
    return 4 / epsilon * (H.vc_dimension * log2(12 / epsilon) + log2(2 / delta))


def logistic(odds: Floats) -> Floats:
    """The chance that these log odds stand for, without importing scipy."""
    return 0.5 + 0.5 * np.tanh(odds / 2)
