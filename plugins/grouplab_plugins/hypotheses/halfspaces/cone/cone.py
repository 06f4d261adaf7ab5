"""A pointed convex cone that grows one generator at a time, and tells which points it holds."""

from __future__ import annotations

import numpy as np

from grouplab import Floats, Ints
from grouplab_plugins.hypotheses.halfspaces.cone.loops import (
    INSIDE,
    Generators,
    Screen,
    decide,
    recentre,
    settle,
    take_in,
)
from grouplab_plugins.hypotheses.halfspaces.projection import SPAN_ROUNDING
from grouplab_plugins.hypotheses.halfspaces.vectors import whitener

# The growth, in generators, after which the screen is renewed and the cone is pruned.
_RENEW_AT, _PRUNE_AT = 1.05, 1.25
_SINGULAR = 1e14  # a whitening this large is dividing by rounding
_PRUNING_STEPS, _PRUNING_PATIENCE = 16, 8


class Cone:
    """A cone in `size` dimensions, which starts with no generators."""

    def __init__(self, size: int) -> None:
        self._count = self._rank = self._renewed = self._pruned = 0
        self._cone = Generators(np.empty((0, size)), np.zeros(size), np.empty(0), np.eye(size), np.eye(size))
        rows, inverse = np.empty((0, size), np.float32), np.eye(size, dtype=np.float32)
        self._screen = Screen(
            np.zeros((size, size)), rows, rows, inverse, np.empty(0), np.zeros(size), np.array([1, 1e-5])
        )
        self._reserve(80)

    @staticmethod
    def spanning(generators: Floats, centre: Floats, basis: Floats, rank: int) -> Cone:
        """The cone of generators that span the first `rank` rows of the basis, and on which `centre` is positive."""
        cone, count = Cone(len(centre)), len(generators)
        cone._reserve(count + 80)
        cone._count, cone._rank, state = count, rank, cone._cone
        state.vectors[:count], state.basis[:], state.frame[:] = generators, basis, 0
        state.centre[:] = basis[:rank] @ centre @ basis[:rank]
        state.centre[:] *= np.sqrt(count) / np.linalg.norm(state.centre)
        cone._screen.whitening[:rank] = basis[:rank]
        cone._renew()
        cone._prune()
        return cone

    def embedded(self, axes: Floats) -> Cone:
        """The same cone in more dimensions, where its axes are these orthonormal rows."""
        basis = np.linalg.qr((self._cone.basis @ axes).T, mode="complete")[0].T
        return Cone.spanning(self.generators @ axes, self.centre @ axes, basis, self._rank)

    @property
    def generators(self) -> Floats:
        return self._cone.vectors[: self._count]

    @property
    def centre(self) -> Floats:
        """A vector whose product with every generator is positive."""
        return self._cone.centre

    def decide(self, points: Floats, labels: Ints, exact: bool) -> tuple[int, bool]:
        """Label points in the cone +1, and those whose opposites are in it −1. See `loops.decide`."""
        return decide(points, labels, self._cone, self._screen, self._count, self._rank, exact)

    def add(self, vector: Floats) -> bool:
        """Take in a vector of length 1, unless that would leave the cone holding a line."""
        before = self._count
        self._cone.vectors[before] = vector
        self._count, self._rank, stale = take_in(self._cone, self._screen, before, self._rank)
        if self._count == before:
            return False
        if self._count == len(self._cone.vectors):
            self._reserve(2 * self._count + 16)  # lengths near a power of two would collide in the cache
        if stale or self._count > _RENEW_AT * self._renewed + 4:
            self._renew()
            if self._count > _PRUNE_AT * self._pruned:
                self._prune()
        return True

    def _reserve(self, capacity: int) -> None:
        def grown(array: Floats) -> Floats:
            return np.concatenate([array, np.zeros((capacity - len(array), *array.shape[1:]), array.dtype)])

        cone, rows = self._cone, grown(self._screen.rows)
        self._cone = cone._replace(vectors=grown(cone.vectors), slacks=grown(cone.slacks))
        self._screen = self._screen._replace(rows=rows, columns=rows.T.copy(), scales=grown(self._screen.scales))

    def _renew(self) -> None:
        """Move to the centre, and whiten there. Starting from the last whitening keeps each matrix well conditioned."""
        cone, screen, count, rank = self._cone, self._screen, self._count, self._rank
        scales, whitening = screen.scales[:count], screen.whitening[:rank]
        recentre(cone, count, 4)
        for _ in range(20):
            scales[:] = 1 / cone.slacks[:count]
            rows = cone.vectors[:count] @ whitening.T
            rows *= scales[:, None]
            gram = rows.T @ rows
            change = whitener(gram)
            whitening[:] = change @ whitening
            if abs(whitening).max() > _SINGULAR and self._lower_rank():
                self._renew()
                return
            cone.frame[:rank] = whitener(np.eye(rank) + whitening @ whitening.T) @ whitening
            cone.frame[rank:] = cone.basis[rank:]
            error = 1e-13 * rank * float(gram.diagonal() @ (change**2).sum(axis=0))
            if recentre(cone, count, 1) < 1 and error < 1e-6:
                break
        rows = rows @ change.T
        screen.rows[:count, :rank], screen.columns[:rank, :count] = rows, rows.T
        screen.inverse[:], screen.axis[:rank] = np.eye(len(screen.inverse)), rows.sum(axis=0)
        error += 1e-5 + 1e-15 * scales.max() * np.linalg.norm(whitening)
        screen.bounds[:] = np.sqrt(np.einsum("ij,ij->i", rows, rows).max()), error
        self._renewed = count

    def _lower_rank(self) -> bool:
        """Rounding in the basis can make a generator seem to leave the span of the others. True if that was so."""
        _, sizes, basis = np.linalg.svd(self.generators)
        rank = int(np.count_nonzero(sizes > SPAN_ROUNDING))
        if rank >= self._rank:
            return False
        self._rank, self._cone.basis[:] = rank, basis
        self._screen.whitening[:rank], self._screen.whitening[rank:] = basis[:rank] / sizes[:rank, None], 0
        self._screen.rows[:], self._screen.columns[:], self._screen.axis[:] = 0, 0, 0
        return True

    def _prune(self) -> None:
        """Drop generators that are strictly inside the cone. Short whitened rows are the likeliest, so go first."""
        cone, count = self._cone, self._count
        if not count > self._rank > 1:
            return
        rows, slacks = self._screen.rows[:count, : self._rank].astype(float), cone.slacks[:count]
        kept, failures = np.ones(count, dtype=bool), 0
        for number in np.argsort(np.einsum("ij,ij->i", rows, rows)):
            kept[number] = settle(self._screen, slacks, rows[number], 1e30, _PRUNING_STEPS) != INSIDE
            failures = failures + 1 if kept[number] else 0
            if failures == _PRUNING_PATIENCE:
                break
        self._count = self._pruned = int(kept.sum())
        if self._count < count:
            cone.vectors[: self._count] = cone.vectors[:count][kept]
            self._renew()
