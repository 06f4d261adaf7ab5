"""A model of P(class | x, group): a regression, a forest and a graph, each trusted as far as it foretold new labels."""

import numpy as np

from grouplab import Floats, Ints
from grouplab_plugins.learners.focus.features import Features
from grouplab_plugins.learners.focus.forest import forest_chances
from grouplab_plugins.learners.focus.regression import Regression
from grouplab_plugins.smooth import descend, softmax

# The prior mean and variance of the weights on the regression, the forest and the graph.
_FIRST_TRUST = (0.8, 0.2, 0.2)
_TRUST_VARIANCE = 0.1
_SMOOTHING = 0.1  # spread over the classes, and added to the forest's and the graph's chances
_FIRST_PART = 8


class Surrogate:
    """The log odds are a weighted sum of the three models'.

    The weights are fitted to what was predicted for each row before its label was seen, which is a fair test however
    the rows were chosen.

    Attributes:
        chances: Each class's probability at each place, a line a class.
    """

    def __init__(self, features: Features, classes: int, rng: np.random.Generator) -> None:
        self.regression, self._features, self._rng = Regression(features.blocks, classes, rng), features, rng
        self._tallies = np.zeros((classes, features.columns.shape[1]), dtype=np.float32)
        self._log_odds = np.zeros((len(_FIRST_TRUST), *self._tallies.shape), dtype=np.float32)
        self._tested, self._outcomes, self._known = self._log_odds[:, :, :0], self._tallies[:, :0], np.zeros(0)
        self.chances = softmax(self._tallies)[0]

    def learn(self, tallies: Floats) -> None:
        """`tallies` counts every label so far, by class and place. New ones go in by parts that at most double them."""
        new = tallies - self._tallies
        places = self._rng.permutation(np.flatnonzero(new.any(axis=0)))
        while len(places):
            count = max(_FIRST_PART, np.count_nonzero(self._tallies.any(axis=0)))
            self._take_in(places[:count], new[:, places[:count]])
            places = places[count:]
        self.chances = softmax(np.tensordot(self._trust(), self._log_odds, 1))[0]

    def _take_in(self, places: Ints, new: Floats) -> None:
        self._tested = np.concatenate([self._tested, self._log_odds[:, :, places]], axis=2)
        self._outcomes = np.hstack([self._outcomes, new])
        self._tallies[:, places] += new
        self._known = np.append(self._known, np.full(len(places), self._tallies.sum()))
        self.regression.learn(self._tallies)
        self._log_odds[0] = self.regression.log_odds
        self._log_odds[1] = forest_chances(self._features.columns, self._tallies, self._rng)
        self._log_odds[2] = self._features.graph.chances(self._tallies)
        self._log_odds[1:] = np.log(self._log_odds[1:] + _SMOOTHING / len(new))

    def _trust(self) -> Floats:
        # A test counts by the share of today's labels that the models then had.
        outcomes = self._outcomes * (self._known / self._known.max(initial=1)).astype(np.float32)
        first, counts = np.array(_FIRST_TRUST, dtype=np.float32), outcomes.sum(axis=0)

        def loss(trust: Floats) -> tuple[float, Floats]:
            chances, logs = softmax(np.tensordot(trust, self._tested, 1))
            pull = (trust - first) / _TRUST_VARIANCE
            value = pull @ (trust - first) / 2 - np.vdot(outcomes, logs)
            return value, pull + np.tensordot(self._tested, counts * chances - outcomes)

        return descend(loss, first, least=0)
