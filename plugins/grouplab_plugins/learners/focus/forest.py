"""Extremely randomised trees (Geurts, Ernst and Wehenkel 2006), which learn interactions between columns.

The pool's rows go down each tree as it grows, so no tree is kept. That is many times quicker than scikit-learn's
forest on a few hundred labels, and a trial grows a forest in every round.
"""

import numpy as np

from grouplab import Floats, Ints
from grouplab_plugins.compiled import compiled

_TREES = 32
_TRIED = 5  # features at a node, times the square root of their number
_MOST_TRIED = 64


def forest_chances(columns: Floats, tallies: Floats, rng: np.random.Generator) -> Floats:
    """Each class's mean share of the leaves that each place falls in. `columns` has a line a feature."""
    y, places = np.nonzero(tallies)
    entries = np.ascontiguousarray(columns[:, places].T), y.copy(), tallies[y, places]
    chances = np.zeros(tallies.shape, dtype=np.float32)
    tried = min(int(_TRIED * len(columns) ** 0.5), _MOST_TRIED)
    for _ in range(_TREES if len(y) else 0):
        _add_tree(chances, columns, *entries, tried, int(rng.integers(2**31)))
    return chances / _TREES


def warm_up() -> None:
    """Run the compiled loops once, which loads them."""
    two = np.eye(2, dtype=np.float32)
    forest_chances(two, two, np.random.default_rng(0))


@compiled()
def _add_tree(chances: Floats, columns: Floats, X: Floats, y: Ints, weights: Floats, tried: int, seed: int) -> None:
    np.random.seed(seed)
    entries, places = np.arange(len(y)), np.arange(columns.shape[1])
    features, totals, left = np.arange(len(columns)), np.zeros(len(chances)), np.zeros(len(chances))
    nodes = [(0, len(entries), 0, len(places))]
    while nodes:
        first, last, start, stop = nodes.pop()
        own = entries[first:last]
        totals[:] = 0
        for entry in own:
            totals[y[entry]] += weights[entry]
        feature, cut = -1, 0.0
        if np.count_nonzero(totals) > 1:
            feature, cut = _best_cut(X, y, weights, own, features, tried, totals, left)
        if feature < 0:
            size = totals.sum()
            for label in range(len(totals)):
                if totals[label]:
                    for place in places[start:stop]:
                        chances[label, place] += totals[label] / size
        else:
            middle = first + _partition(own, X[:, feature], cut)
            split = start + _partition(places[start:stop], columns[feature], cut)
            nodes.append((first, middle, start, split))
            nodes.append((middle, last, split, stop))


@compiled()
def _best_cut(
    X: Floats, y: Ints, weights: Floats, entries: Ints, features: Ints, tried: int, totals: Floats, left: Floats
) -> tuple[int, float]:
    """Of random cuts in `tried` features that vary, the one of least Gini impurity. Its feature is −1 if none do."""
    best, most = (-1, 0.0), 0.0
    for turn in range(len(features)):
        other = np.random.randint(turn, len(features))
        features[turn], features[other] = features[other], features[turn]
        feature, low, high = features[turn], np.inf, -np.inf
        for entry in entries:
            low, high = min(low, X[entry, feature]), max(high, X[entry, feature])
        cut = low + np.random.random() * (high - low)
        if not cut < high:
            continue
        left[:] = 0
        for entry in entries:
            left[y[entry]] += weights[entry] if X[entry, feature] <= cut else 0.0
        below, above = 0.0, 0.0
        for label in range(len(totals)):
            below += left[label] ** 2
            above += (totals[label] - left[label]) ** 2
        purity = below / left.sum() + above / (totals.sum() - left.sum())
        if purity > most:
            best, most = (feature, cut), purity
        tried -= 1
        if tried <= 0:
            break
    return best


@compiled()
def _partition(index: Ints, values: Floats, cut: float) -> int:
    """Move the positions whose value is at most `cut` to the front, and count them."""
    count = 0
    for turn in range(len(index)):
        position = index[turn]
        index[turn], index[count] = index[count], position
        count += values[position] <= cut  # with no branch to mispredict
    return count
