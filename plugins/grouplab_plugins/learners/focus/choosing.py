"""Choosing the rows whose labels would tell most about the cells that may be worst."""

import numpy as np

from grouplab import Floats, Ints, margins
from grouplab_plugins.learners.focus.regression import Regression
from grouplab_plugins.learners.focus.subsample import Subsample
from grouplab_plugins.learners.focus.surrogate import Surrogate
from grouplab_plugins.sampling import thinned

# Spread over the classes and added to their chances, so that a few labels check where the surrogate is sure.
_SURPRISE = 0.04
_NEARNESS = 3
_FAR_WEIGHT = 0.25
# Limits on the work, in rows.
_SHORTLIST = 500
_MOST_PLANNED = 128


def most_informative(
    count: int, subsample: Subsample, surrogate: Surrogate, gains: Floats, rng: np.random.Generator
) -> Ints:
    """The places to label: some planned together, and the rest of a large batch drawn by their stakes.

    `gains` is what naming each class at each place is worth, a line a class.
    """
    chances = (surrogate.chances + _SURPRISE / len(gains)) / (1 + _SURPRISE)
    doubt = (gains * (1 - chances)).sum(axis=0, dtype=float)
    # The posterior's density at the boundary, for each place.
    variance = surrogate.regression.variance + 1e-3
    density = np.exp(-0.5 * margins(np.log(gains.T + 1e-30)) ** 2 / variance) / np.sqrt(variance)
    nearness = density**_NEARNESS + 1e-9
    # Rows near the boundary say where it should lie, and those far from it which cell is worst.
    stakes = doubt * (nearness + _FAR_WEIGHT * (doubt @ nearness) / doubt.sum())

    targets, chance = thinned(stakes, _SHORTLIST, rng)
    weights = stakes * subsample.unlabelled
    shortlist, _ = thinned(weights, _SHORTLIST, rng)
    covariance = _covariance(surrogate.regression, chances, shortlist, targets, stakes[targets] / chance / stakes.sum())
    planned = min(count, _MOST_PLANNED, count if subsample.repeatable else len(shortlist))
    chosen = shortlist[greedy_design(covariance, planned, subsample.repeatable)]
    if subsample.repeatable:
        return np.append(chosen, rng.choice(len(subsample), count - planned, p=weights / weights.sum()))
    weights[chosen] = 0
    return np.append(chosen, thinned(weights, count - planned, rng)[0])


def _covariance(regression: Regression, chances: Floats, candidates: Ints, targets: Ints, stakes: Floats) -> Floats:
    """The posterior covariance of the scores, scaled by what a label tells at a candidate and by a target's stake."""
    places, size = np.append(candidates, targets), len(candidates)
    variances = (chances[:, places] * (1 - chances[:, places])).T
    information = variances.sum(axis=1)
    # A label tells of another row only as far as the same classes are in doubt at both.
    in_doubt = np.sqrt(variances / information[:, None])
    scales = np.sqrt(np.append(information[:size], stakes), dtype=np.float32)
    loadings = regression.loadings(places) * scales[:, None]
    return (loadings[:size] @ loadings.T) * (in_doubt[:size] @ in_doubt.T)


def greedy_design(covariance: Floats, count: int, repeat: bool) -> Ints:
    """Choose candidates one by one, each the one whose value, seen with unit noise, most lowers the targets' variance.

    `covariance` has a line a candidate, and a column for each candidate and then each target. After some turns it
    is that less `learnt.T @ learnt`, which is never formed.
    """
    size = len(covariance)
    across = covariance[:, size:]
    gain, spread = np.square(across).sum(axis=1), 1 + covariance.diagonal()
    learnt, chosen = np.zeros((count, covariance.shape[1]), dtype=covariance.dtype), np.zeros(count, dtype=np.intp)
    for turn in range(count):
        chosen[turn] = best = np.argmax(gain / spread)
        earlier = learnt[:turn]
        learnt[turn] = (covariance[best] - earlier[:, best] @ earlier) / np.sqrt(spread[best])
        along, aimed = learnt[turn, :size], learnt[turn, size:]
        gain += along * (along * (aimed @ aimed) - 2 * (across @ aimed - earlier[:, size:] @ aimed @ earlier[:, :size]))
        spread = np.maximum(spread - along**2, 1)
        if not repeat:
            gain[best] = -np.inf
    return chosen
