"""A halfspace, its scores on many rows, and a sample as vectors. The fits and the cone both use them."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.special import expit

from grouplab import Features, Floats, Ints, Mask, Sample, ScoredClassifier, signs
from grouplab_plugins.compiled import compiled

_SCAN_ROWS = 4096
_BYTE_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[None], axis=0).astype(float)

_BLOCK_ROWS = 1024


def frozen(X: Features) -> Floats:
    """A read-only view of floats in row order, so that each compiled loop needs one version for each precision."""
    X = np.asarray(X)
    view = np.ascontiguousarray(X, dtype=np.float32 if X.dtype == np.float32 else float).view()
    view.flags.writeable = False
    return view


@dataclass(frozen=True, eq=False)
class Halfspace(ScoredClassifier):
    """Says +1 where the score is above zero or, with more classes, names the one whose score is highest.

    Attributes:
        weights: One for each feature, and then the offset if there is one. With more than two classes, a row a class.
    """

    weights: Floats

    def __post_init__(self) -> None:
        object.__setattr__(self, "weights", frozen(np.array(self.weights, dtype=float)))

    def scores(self, X: Features) -> Floats:
        X, size = frozen(X), self.weights.shape[-1]
        if X.ndim != 2 or size - X.shape[1] not in (0, 1):
            raise ValueError(f"A halfspace with {size} weights cannot score an array of shape {X.shape}.")
        if self.weights.ndim == 1:
            return scores_at(X, np.arange(len(X)), self.weights.copy())
        scores = (X @ self.weights[:, : X.shape[1]].T.astype(X.dtype)).astype(float, copy=False)
        if size > X.shape[1]:
            scores += self.weights[:, -1]
        return scores


def chances(scores: Floats) -> Floats:
    """From a column of scores a class, their chances; or from a single column, that of +1."""
    if scores.shape[1] == 1:
        return expit(scores)
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


class PoolScorer:
    """Scores one table again and again. Its 0/1 columns are packed eight to a byte, and each byte is looked up."""

    def __init__(self, X: Floats) -> None:
        self._X = X
        blocks = [X[start : start + _SCAN_ROWS] for start in range(0, len(X), _SCAN_ROWS)]
        binary = np.ones(X.shape[1], dtype=bool)
        for block in blocks:
            binary &= ((block == 0) | (block == 1)).all(axis=0)
        self._binary, self._other = np.flatnonzero(binary), np.flatnonzero(~binary)
        self._packed = bool(blocks) and len(self._binary) > len(self._other)
        if self._packed:
            packed = [np.packbits((block != 0)[:, binary], axis=1) for block in blocks]
            self._bytes = np.ascontiguousarray(np.pad(np.concatenate(packed), [(0, 0), (0, -packed[0].shape[1] % 4)]).T)
            self._numbers = np.ascontiguousarray(X.T[self._other])

    def scores(self, halfspace: Halfspace) -> Floats:
        if not self._packed or halfspace.weights.ndim > 1:
            return halfspace.scores(self._X)
        weights = halfspace.weights
        by_bit = np.zeros(8 * len(self._bytes))
        by_bit[: len(self._binary)] = weights[self._binary]
        offset = weights[-1] if len(weights) > self._X.shape[1] else 0.0
        return _packed_scores(
            self._bytes, by_bit.reshape(-1, 8) @ _BYTE_BITS, self._numbers, weights[self._other], offset
        )


@compiled(fastmath=True)
def scores_at(X: Floats, index: Ints, weights: Floats) -> Floats:
    """The scores of some rows, in double precision whatever the table's, and without a copy of the rows."""
    offset = weights[-1] if len(weights) > X.shape[1] else 0.0
    scores = np.empty(len(index))
    for i in range(len(index)):
        row, total = X[index[i]], 0.0
        for j in range(len(row)):
            total += row[j] * weights[j]
        scores[i] = total + offset
    return scores


@compiled(fastmath=True)
def add_multiple(target: Floats, times: float, vector: Floats) -> None:
    for j in range(len(target)):
        target[j] += times * vector[j]


@compiled()
def _packed_scores(packed: Ints, tables: Floats, numbers: Floats, weights: Floats, offset: float) -> Floats:
    scores = np.empty(packed.shape[1])
    for start in range(0, len(scores), 2048):  # a part stays in the fastest cache while every column is added
        part = scores[start : start + 2048]
        part[:] = offset
        for j in range(len(numbers)):
            column, weight = numbers[j, start:], weights[j]
            for i in range(len(part)):
                part[i] += weight * column[i]
        for j in range(0, len(packed), 4):  # four bytes a pass, since storing the sums is what costs
            a, b, c, d = packed[j, start:], packed[j + 1, start:], packed[j + 2, start:], packed[j + 3, start:]
            p, q, r, s = tables[j], tables[j + 1], tables[j + 2], tables[j + 3]
            for i in range(len(part)):
                part[i] += p[a[i]] + q[b[i]] + r[c[i]] + s[d[i]]
    return scores


def design(X: Features, offset: bool) -> Floats:
    """The features in double precision, and a constant if there is an offset."""
    rows, features = np.shape(X)
    vectors = np.empty((rows, features + offset))
    vectors[:, :features], vectors[:, features:] = X, 1
    return vectors


class Labelled:
    """A sample that reads its vectors from the pool when they are needed, so that a large one is never copied."""

    def __init__(self, sample: Sample, offset: bool, classes: int) -> None:
        self.X, self.offset, self.classes = frozen(sample.features), offset, classes
        self.index = sample.index.astype(np.intp)
        self.y, self.weights = sample.y.astype(float), sample.weights.astype(float)
        self.size = float(self.weights.sum())
        self.dimension = self.X.shape[1] + offset
        self.scores_a_row = 1 if classes == 2 else classes

    def __len__(self) -> int:
        return len(self.index)

    def reweighted(self, weights: Floats) -> Labelled:
        other = copy(self)
        other.weights, other.size = weights, float(weights.sum())
        return other

    def __getitem__(self, entries: Ints) -> Labelled:
        other = self.reweighted(self.weights[entries])
        other.index, other.y = self.index[entries], self.y[entries]
        return other

    @property
    def firsts(self) -> Mask:
        """The entries whose row is not that of the entry before."""
        return np.diff(self.index, prepend=-1) != 0

    @property
    def distinct(self) -> Labelled:
        """Neighbouring entries of one row, as soft labels give, made one. It is for what does not depend on labels."""
        firsts = np.flatnonzero(self.firsts)
        if len(firsts) == len(self):
            return self
        return self[firsts].reweighted(np.add.reduceat(self.weights, firsts))

    def design(self, entries: Ints | slice) -> Floats:
        return design(self.X[self.index[entries]], self.offset)

    def blocks(self) -> Iterator[tuple[slice, Floats]]:
        for start in range(0, len(self), _BLOCK_ROWS):
            entries = slice(start, start + _BLOCK_ROWS)
            yield entries, self.design(entries)

    def scores(self, weights: Floats) -> Floats:
        """A column for each row of weights."""
        if len(weights) == 1:
            return scores_at(self.X, self.index, weights[0])[:, None]
        return np.concatenate([vectors @ weights.T for _, vectors in self.blocks()])

    def targets(self) -> Mask:
        """Whether each column of scores is for the entry's label."""
        return self.y[:, None] == (1 if self.classes == 2 else np.arange(self.classes))

    def leads(self, scores: Floats) -> Floats:
        """How far each entry's label is ahead of the best other class."""
        if self.classes == 2:
            return self.y * scores[:, 0]
        own = self.targets()
        return scores[own] - np.where(own, -np.inf, scores).max(axis=1)

    def gram(self, weights: Floats) -> Floats:
        """The weighted sum of the vectors' outer products."""
        total = np.zeros((self.dimension, self.dimension))
        for entries, vectors in self.blocks():
            vectors *= np.sqrt(weights[entries, None])
            total += vectors.T @ vectors
        return total

    def squared_lengths(self, metric: Floats) -> Floats:
        return np.concatenate([np.einsum("ij,ij->i", vectors @ metric, vectors) for _, vectors in self.blocks()])

    def leverages(self, weights: Floats, ridge: Floats) -> Floats:
        """Squared lengths in the inverse of `gram(weights)` plus a diagonal. Fewer rows than weights cost less."""
        if len(self) > self.dimension:
            return self.squared_lengths(inverse_of(self.gram(weights) + np.diag(ridge)))
        weights = np.maximum(weights, 1e-9)
        vectors = self.design(slice(None)) * np.sqrt(weights[:, None] / ridge)
        root = whitener(vectors @ vectors.T + np.eye(len(self)))
        return np.maximum(1 - np.einsum("ij,ij->j", root, root), 0) / weights


class Signed(Labelled):
    """A sample of two classes, as the vectors y·x."""

    def __init__(self, sample: Sample, offset: bool) -> None:
        super().__init__(sample, offset, 2)

    def margins(self, weights: Floats) -> Floats:
        """y times the score, for each entry."""
        return self.y * scores_at(self.X, self.index, weights)

    def mistakes(self, weights: Floats) -> float:
        """The total weight of the entries that this halfspace gets wrong."""
        return float(self.weights @ (signs(scores_at(self.X, self.index, weights)) != self.y))

    def vectors(self, entries: Ints | slice) -> Floats:
        vectors = self.design(entries)
        vectors *= self.y[entries, None]
        return vectors

    def keys(self) -> Ints:
        """A number for each entry's row and label, which means the same in any sample of the pool."""
        return 2 * self.index + (self.y > 0)


def whitener(gram: Floats) -> Floats:
    """A matrix W with W·gram·Wᵀ = I, so that WᵀW is the inverse. A singular matrix is first nudged."""
    nudged = gram + np.diag(1e-13 * len(gram) * gram.diagonal() + 1e-300)
    return lapack.dtrtri(np.linalg.cholesky(nudged), lower=True)[0].copy(order="C")


def inverse_of(gram: Floats) -> Floats:
    root = whitener(gram)
    return root.T @ root
