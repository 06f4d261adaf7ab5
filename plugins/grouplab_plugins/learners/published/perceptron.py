"""The active modified perceptron, after Dasgupta, Kalai and Monteleoni (2005). Not checked against the paper."""

import math
from collections.abc import Iterator
from typing import Annotated

from annotated_types import Ge

import grouplab
from grouplab_plugins.sampling import BandStream


@grouplab.learner(needs=[grouplab.Linear], streams=True, two_classes=True)
def perceptron(
    problem: grouplab.Problem, patience: Annotated[int, Ge(1)] | None = None
) -> Iterator[grouplab.Classifier]:
    """Ask near the boundary, reflect the weights at each error, and narrow the band when errors are rare.

    Args:
        patience: The band halves after this many right answers in a row. By default, 3√dimension.
    """
    halfspaces, stream = problem.hypotheses, BandStream(problem)
    w = halfspaces.fit(problem.labelled()).weights  # zero, unless labels were bought beforehand
    width, right = 1 / math.sqrt(len(w)), 0
    patience = patience or math.ceil(3 * math.sqrt(len(w)))
    yield halfspaces.halfspace(w)
    while True:
        answer = stream.ask_within(w, width)
        if not answer:
            return
        z = answer.y[0] * halfspaces.design(answer.X)[0]
        if not w.any():
            w = stream.metric @ z
        elif w @ z < 0:
            normal = stream.metric @ z
            w, right = w - 2 * (w @ z) / (normal @ z) * normal, 0
        else:
            right += 1
            if right == patience:
                width, right = width / 2, 0
        yield halfspaces.halfspace(w)
