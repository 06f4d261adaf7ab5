"""The nearest point that meets linear inequalities, or a proof that there is none.

This is a dual active-set method in the manner of Goldfarb and Idnani. It starts at the unconstrained optimum and
takes in violated inequalities one by one. A violated normal that is minus a nonnegative combination of the active
ones proves that no point meets them all.
"""

import math

import numpy as np

from grouplab import Floats, Ints
from grouplab_plugins.compiled import compiled
from grouplab_plugins.hypotheses.halfspaces.vectors import add_multiple

FOUND, IMPOSSIBLE, IN_DOUBT = 0, 1, 2
# Vectors count as dependent if moving each by this share of its length would make them so.
ROUNDING = 1e-14
# The same for a point and the span of many vectors, whose basis gathers more rounding.
SPAN_ROUNDING = 1e-12


@compiled(fastmath=True)
def project(normals: Floats, floors: Floats, point: Floats, frame: Floats, likely: Ints) -> tuple[int, Ints]:
    """Move `point` as little as possible, until `normals @ point` is at least half of `floors`, which are positive.

    Args:
        frame: Its rows are orthonormal in the metric of the move. It is overwritten.
        likely: Inequalities to try first. A good guess saves steps, and changes nothing else.

    Returns:
        The outcome, and the inequalities that hold the point in place or that contradict each other.
    """
    size = len(point)
    triangle = np.zeros((size, size))  # row k: the kth active normal, in the frame
    active, forces, lengths = np.empty(size + 1, np.intp), np.zeros(size + 1), np.empty(size + 1)
    shortlist, listed, count = np.empty(len(normals), np.intp), len(likely), 0
    for k in range(listed):
        shortlist[k] = likely[k]
    stretch = np.zeros(size)
    for k in range(size):
        for j in range(size):
            stretch[j] += frame[k, j] ** 2
    for _ in range(200 + 50 * min(size, len(normals))):
        new = _most_violated(normals, floors, point, shortlist[:listed])
        if new < 0:
            listed = _list_violated(normals, floors, point, shortlist)
            if listed == 0:
                return FOUND, active[:count]
            continue
        normal, force = normals[new], 0.0
        seen = np.dot(frame, normal)
        length = math.sqrt(np.dot(stretch, normal * normal))  # unlike that of `seen`, it bounds the rounding
        while True:
            shares = _combination(triangle, seen, count)
            bulk, free = length, 0.0
            for k in range(count):
                bulk += abs(shares[k]) * lengths[k]
            for k in range(count, size):
                free += seen[k] ** 2
            dependent = free <= (ROUNDING * bulk) ** 2
            step = 1e300 if dependent else (floors[new] - np.dot(normal, point)) / free
            leaving = -1
            for k in range(count):
                if shares[k] * lengths[k] > ROUNDING * bulk and forces[k] < step * shares[k]:
                    step, leaving = forces[k] / shares[k], k
            if dependent and leaving < 0:
                active[count] = new
                return IMPOSSIBLE, active[: count + 1]
            force += step
            for k in range(count):
                forces[k] = max(forces[k] - step * shares[k], 0.0)
            if not dependent:
                for k in range(count, size):
                    add_multiple(point, step * seen[k], frame[k])
            if leaving < 0:
                break
            count -= 1
            for k in range(leaving, count):
                active[k], forces[k], lengths[k] = active[k + 1], forces[k + 1], lengths[k + 1]
            _release(triangle, frame, seen, leaving, count)
        _hold(triangle, frame, seen, count, math.sqrt(free))
        active[count], forces[count], lengths[count] = new, force, length
        count += 1
    return IN_DOUBT, active[:count]


@compiled(fastmath=True)
def _most_violated(normals: Floats, floors: Floats, point: Floats, among: Ints) -> int:
    worst, least = -1, 0.5
    for i in among:
        normal, value = normals[i], 0.0
        for j in range(len(point)):
            value += normal[j] * point[j]
        if value < least * floors[i]:
            worst, least = i, value / floors[i]
    return worst


@compiled(fastmath=True)
def _list_violated(normals: Floats, floors: Floats, point: Floats, shortlist: Ints) -> int:
    """List the badly violated inequalities, so that most steps need not look at the others."""
    values, least, listed = np.dot(normals, point), 0.5, 0
    for i in range(len(values)):
        values[i] /= floors[i]
        least = min(least, values[i])
    for i in range(len(values)):
        if values[i] < 0.49 and values[i] <= 0.5 + 0.5 * (least - 0.5):
            shortlist[listed] = i
            listed += 1
    return listed


@compiled(fastmath=True)
def _combination(triangle: Floats, seen: Floats, count: int) -> Floats:
    """The shares of the active normals that come nearest to a vector."""
    shares = seen[:count].copy()
    for k in range(count - 1, -1, -1):
        shares[k] /= triangle[k, k]
        add_multiple(shares[:k], -shares[k], triangle[k])
    return shares


@compiled(fastmath=True)
def _hold(triangle: Floats, frame: Floats, seen: Floats, count: int, free_length: float) -> None:
    """Make a normal active: reflect the free rows of the frame so that only the first of them sees it."""
    diagonal = -math.copysign(free_length, seen[count])
    for k in range(count):
        triangle[count, k] = seen[k]
    triangle[count, count] = diagonal
    seen[count] -= diagonal
    mirror = np.zeros(len(seen))
    for k in range(count, len(seen)):
        add_multiple(mirror, seen[k], frame[k])
    for k in range(count, len(seen)):
        add_multiple(frame[k], seen[k] / (diagonal * seen[count]), mirror)


@compiled(fastmath=True)
def _release(triangle: Floats, frame: Floats, seen: Floats, leaving: int, count: int) -> None:
    """Drop an active normal, and rotate the frame until the `count` others form a triangle again."""
    for k in range(leaving, count):
        for j in range(k + 2):
            triangle[k, j] = triangle[k + 1, j]
    for k in range(leaving, count):
        radius = math.hypot(triangle[k, k], triangle[k, k + 1])
        cos, sin = triangle[k, k] / radius, triangle[k, k + 1] / radius
        for i in range(k, count):
            a, b = triangle[i, k], triangle[i, k + 1]
            triangle[i, k], triangle[i, k + 1] = cos * a + sin * b, cos * b - sin * a
        seen[k], seen[k + 1] = cos * seen[k] + sin * seen[k + 1], cos * seen[k + 1] - sin * seen[k]
        upper, lower = frame[k], frame[k + 1]
        for j in range(len(upper)):
            upper[j], lower[j] = cos * upper[j] + sin * lower[j], cos * lower[j] - sin * upper[j]
