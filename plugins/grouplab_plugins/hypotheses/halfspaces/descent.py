"""The compiled loops of the logistic fit: its objective, and L-BFGS steps.

Weights are a matrix with a row a class, or with one row for two classes. The offsets, if any, are its last column.
"""

import math

import numpy as np

from grouplab import Floats, Ints
from grouplab_plugins.compiled import compiled
from grouplab_plugins.hypotheses.halfspaces.vectors import add_multiple

_MEMORY = 8
_BLOCK_ROWS = 128


@compiled(fastmath=True)
def objective(
    X: Floats, index: Ints, y: Floats, counts: Floats, penalty: Floats, weights: Floats, gradient: Floats
) -> float:
    """The weighted sum of logistic losses plus Σ penalty·weights²/2. Its gradient is written in the same pass."""
    loss = 0.0
    for k in range(len(weights)):
        for j in range(len(penalty)):
            gradient[k, j] = penalty[j] * weights[k, j]
            loss += gradient[k, j] * weights[k, j] / 2
    if len(weights) == 1:
        return loss + _binary_loss(X, index, y, counts, weights[0], gradient[0])
    return loss + _multinomial_loss(X, index, y, counts, weights, gradient)


@compiled(fastmath=True)
def _binary_loss(X: Floats, index: Ints, y: Floats, counts: Floats, weights: Floats, gradient: Floats) -> float:
    offset = weights[-1] if len(weights) > X.shape[1] else 0.0
    loss = total_slope = 0.0
    slopes = np.empty(32)
    for start in range(0, len(index), 32):  # separate short loops let the processor overlap the rows
        count = min(32, len(index) - start)
        for i in range(count):
            row, score = X[index[start + i]], 0.0
            for j in range(len(row)):
                score += row[j] * weights[j]
            slopes[i] = score + offset
        for i in range(count):
            margin = y[start + i] * slopes[i]
            tail = math.exp(-min(abs(margin), 200.0))
            loss += counts[start + i] * (math.log(1 + tail) + max(-margin, 0.0))
            slopes[i] = -y[start + i] * counts[start + i] * (tail if margin > 0 else 1.0) / (1 + tail)
        for i in range(count):
            row, slope = X[index[start + i]], slopes[i]
            total_slope += slope
            for j in range(len(row)):
                gradient[j] += slope * row[j]
    if len(weights) > X.shape[1]:
        gradient[-1] += total_slope
    return loss


@compiled(fastmath=True)
def _multinomial_loss(X: Floats, index: Ints, y: Floats, counts: Floats, weights: Floats, gradient: Floats) -> float:
    """Neighbouring entries of one row, as soft labels give, share its scores. Products are in the table's precision."""
    classes, size = weights.shape
    rounded, vectors = np.empty((classes, size), X.dtype), np.ones((_BLOCK_ROWS, size), X.dtype)
    for k in range(classes):
        for j in range(size):
            rounded[k, j] = weights[k, j]
    firsts, totals = np.empty(_BLOCK_ROWS + 1, np.intp), np.empty(_BLOCK_ROWS)
    loss, entry = 0.0, 0
    while entry < len(index):
        count = 0
        while entry < len(index) and count < _BLOCK_ROWS:
            row, vector = X[index[entry]], vectors[count]
            for j in range(len(row)):
                vector[j] = row[j]
            firsts[count], totals[count] = entry, 0.0
            while entry < len(index) and index[entry] == index[firsts[count]]:
                totals[count] += counts[entry]
                entry += 1
            count += 1
        firsts[count] = entry
        table = np.dot(rounded, vectors[:count].T)
        for i in range(count):
            for each in range(firsts[i], firsts[i + 1]):
                loss -= counts[each] * table[int(y[each]), i]
        loss += _softmax(table, totals)
        for i in range(count):
            for each in range(firsts[i], firsts[i + 1]):
                table[int(y[each]), i] -= counts[each]
        part = np.dot(table, vectors[:count])
        for k in range(classes):
            for j in range(size):
                gradient[k, j] += part[k, j]
    return loss


@compiled(fastmath=True)
def _softmax(table: Floats, totals: Floats) -> float:
    """Turn each column of scores into chances times its total. Returns Σ total·log Σ exp(score)."""
    classes, count = table.shape
    top, sums = table[0].copy(), np.zeros(count)
    for k in range(1, classes):
        for i in range(count):
            top[i] = max(top[i], table[k, i])
    for k in range(classes):
        for i in range(count):
            # exp(t) as a series for exp(t/64), squared six times: unlike a call, this runs on several rows at once.
            t = max(table[k, i] - top[i], -40.0) / 64
            odds = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * (1 / 120 + t / 720)))))
            for _ in range(6):
                odds *= odds
            table[k, i] = odds
            sums[i] += odds
    loss = 0.0
    for i in range(count):
        loss += totals[i] * (top[i] + math.log(sums[i]))
        sums[i] = totals[i] / sums[i]
    for k in range(classes):
        for i in range(count):
            table[k, i] *= sums[i]
    return loss


@compiled(fastmath=True)
def _precondition(inverse: Floats, centres: Floats, gradient: Floats) -> Floats:
    """The gradient times an estimate of the inverse Hessian. `logistic.Curvature` describes the two forms."""
    size = inverse.shape[2]
    classes, mean = len(gradient) // size, np.zeros(size)
    shared = len(inverse) < classes
    step = np.dot(gradient.reshape(classes, size), inverse[0]).reshape(-1) if shared else np.empty(len(gradient))
    for k in range(classes):
        given, out = gradient[k * size : (k + 1) * size], step[k * size : (k + 1) * size]
        if len(centres):
            centre, diagonal, last, shift = centres[k], inverse[k, 0], given[-1], 0.0
            for j in range(size):
                out[j] = diagonal[j] * (given[j] - centre[j] * last)
                shift += centre[j] * out[j]
            out[-1] -= shift
        elif not shared:
            for j in range(size):
                out[j] = _dot(inverse[k, j], given)
        add_multiple(mean, 1 / classes, out)
    if classes > 1:  # a change common to all classes moves no chance, and the best weights sum to zero
        for k in range(classes):
            add_multiple(step[k * size : (k + 1) * size], -1.0, mean)
    return step


@compiled(fastmath=True)
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for j in range(len(first)):
        total += first[j] * second[j]
    return total


@compiled(fastmath=True)
def descend(
    X: Floats,
    index: Ints,
    y: Floats,
    counts: Floats,
    penalty: Floats,
    weights: Floats,
    inverse: Floats,
    centres: Floats,
    steps: int,
    tolerance: float,
) -> bool:
    """Take L-BFGS steps, changing `weights` in place. True if they converged, or rounding stops them."""
    point, size = weights.reshape(-1), weights.size
    gradient, previous = np.empty(size), np.empty(size)
    moves, changes = np.empty((_MEMORY, size)), np.empty((_MEMORY, size))
    curvatures, shares, scale = np.empty(_MEMORY), np.empty(_MEMORY), 1.0
    loss = objective(X, index, y, counts, penalty, weights, gradient.reshape(weights.shape))
    for done in range(steps):
        step, oldest = gradient.copy(), max(done - _MEMORY, 0)
        for past in range(done - 1, oldest - 1, -1):
            slot = past % _MEMORY
            shares[slot] = _dot(moves[slot], step) / curvatures[slot]
            add_multiple(step, -shares[slot], changes[slot])
        step = _precondition(inverse, centres, step)
        add_multiple(step, scale - 1, step)
        for past in range(oldest, done):
            slot = past % _MEMORY
            add_multiple(step, shares[slot] - _dot(changes[slot], step) / curvatures[slot], moves[slot])
        decrement = _dot(step, gradient)
        if decrement < tolerance * min(scale, 1.0) * (1 + 1e-3 * loss):
            return decrement >= 0
        gradient, previous, length = previous, gradient, 1.0
        add_multiple(point, -1.0, step)
        while True:
            reached = objective(X, index, y, counts, penalty, weights, gradient.reshape(weights.shape))
            if reached <= loss - 1e-4 * length * decrement:
                break
            add_multiple(point, length * 2 / 3, step)
            length /= 3
            if not length * decrement > 1e-12 * loss:
                add_multiple(point, length, step)
                return done == 0
        loss, slot = reached, done % _MEMORY
        for j in range(size):
            moves[slot, j], changes[slot, j] = length * step[j], previous[j] - gradient[j]
        curvatures[slot] = _dot(moves[slot], changes[slot])
        if curvatures[slot] <= 0:
            return False
        scale = curvatures[slot] / _dot(changes[slot], _precondition(inverse, centres, changes[slot]))
    return False


@compiled(fastmath=True)
def add_curvature(inverse: Floats, vectors: Floats, curvatures: Floats) -> None:
    """Put new rows into each class's inverse Hessian, by the Sherman-Morrison formula."""
    pulled = np.empty(vectors.shape[1])
    for k in range(len(inverse)):
        for i in range(len(vectors)):
            for j in range(len(pulled)):
                pulled[j] = _dot(inverse[k, j], vectors[i])
            share = curvatures[i, k] / (1 + curvatures[i, k] * abs(_dot(pulled, vectors[i])))
            for j in range(len(pulled)):
                add_multiple(inverse[k, j], -share * pulled[j], pulled)
