"""The lowest worst-group error for a budget."""

from collections.abc import Iterator
from importlib import import_module

import grouplab
from grouplab import Classifier, Problem


def _prepare(problem: Problem) -> None:
    """Import the rounds and load the forest's compiled loops before the clock starts."""
    import_module("scipy.optimize")
    import_module("grouplab_plugins.learners.focus.rounds")
    import_module("grouplab_plugins.learners.focus.forest").warm_up()


@grouplab.learner(prepare=_prepare)
def focus(problem: Problem) -> Iterator[Classifier]:
    """Model P(y | x, group), label where that helps the cells that may be worst, and fit the class to the model."""
    from grouplab_plugins.learners.focus.rounds import rounds  # it imports scipy and numba

    return rounds(problem)
