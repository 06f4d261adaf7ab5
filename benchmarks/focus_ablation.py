"""What each part and each constant of `focus` is worth, on the tuning tasks.

Usage: python benchmarks/focus_ablation.py FOLDER [ROUNDS [JOBS]]

Each trial leaves out a few parts at random, and a regression of its log error on them gives their effects. Every trial
then informs every estimate, which takes far fewer trials than leaving out one part at a time.
"""

import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from tuning_tasks import BUDGET, mean_error, tuning_tasks

SPLITS = 4
CHANCE_LEFT_OUT = 0.2


def random_places(count, subsample, surrogate, gains, rng):
    from grouplab_plugins.sampling import thinned

    return thinned(subsample.population * subsample.unlabelled, count, rng)[0]


# Each part, with the name to replace and what leaves it out.
PARTS = {
    "the choice of rows": ("learners.focus.rounds.most_informative", random_places),
    "planning rows together": ("learners.focus.choosing._MOST_PLANNED", 0),
    "nearness to the boundary": ("learners.focus.choosing._NEARNESS", 0),
    "the weight of far rows": ("learners.focus.choosing._FAR_WEIGHT", 0),
    "the chance of a surprise": ("learners.focus.choosing._SURPRISE", 1e-6),
    "the forest": ("learners.focus.surrogate.forest_chances", lambda columns, tallies, rng: 0 * tallies),
    "its choice among cuts": ("learners.focus.forest._TRIED", 0),
    "the graph": ("learners.focus.graph._NEIGHBOURS", 1),
    "the kernel": ("learners.focus.features._kernel", lambda points, rng: points[:, :0]),
    "the ranks": ("learners.focus.features._MOST_RANKED", 0),
    "learning the variances": ("learners.focus.regression._PRIOR_STRENGTH", 1e6),
    "learning the trust": ("learners.focus.surrogate._TRUST_VARIANCE", 1e-6),
    "the first trust, making it equal": ("learners.focus.surrogate._FIRST_TRUST", (1 / 3,) * 3),
    "smoothing the chances": ("learners.focus.surrogate._SMOOTHING", 1e-6),
    "the noise in cells' errors": ("learners.focus.cells._NOISE", 0),
    "sharpening the predictions": ("hypotheses.halfspaces.risk._SHARPNESS", 1),
    # With none at all, the fit fails so badly on some tasks that it would drown the other effects.
    "four fifths of the log loss": ("hypotheses.halfspaces.risk._LOG_LOSS", 0.02),
}


def trial(task, seed, left_out):
    sys.path.append(str(Path(__file__).parent.parent / "tests"))
    from support import driver_for, load, plugin

    driver = driver_for(load(task).split(seed % SPLITS), "halfspaces", seed, budget=BUDGET)
    with ExitStack() as stack:
        for (name, value), out in zip(PARTS.values(), left_out, strict=True):
            if out:
                stack.enter_context(patch(f"grouplab_plugins.{name}", value))
        driver.run(plugin("learner", "focus"))
    driver.scores.finish(driver.oracle.labels)
    return np.log(mean_error(driver.scores.curve))


def effects(trials: pd.DataFrame) -> list[str]:
    """Per cent, with standard errors. Trials are compared within a split, and a noisy task counts for less."""
    columns = [*PARTS, "error"]
    centred = trials[columns] - trials.groupby(["task", "split"])[columns].transform("mean")
    scaled = centred.div(centred.error.groupby(trials.task).transform("std"), axis=0)
    X, y = scaled[list(PARTS)].to_numpy(), scaled.error.to_numpy()
    values, squares, *_ = np.linalg.lstsq(X, y)
    variance = squares[0] / (len(y) - len(PARTS) - SPLITS * trials.task.nunique())
    errors = np.sqrt(variance * np.linalg.inv(X.T @ X).diagonal())
    return [f"{100 * value:+.1f} ± {100 * error:.1f}" for value, error in zip(values, errors, strict=True)]


def main(folder: str, rounds: str = "48", jobs: str = "1") -> None:
    with TemporaryDirectory() as scratch:
        tasks = tuning_tasks(Path(folder), Path(scratch))
        runs = [(task, seed) for task in tasks for seed in range(int(rounds))]
        left_out = np.random.default_rng(0).random((len(runs), len(PARTS))) < CHANCE_LEFT_OUT
        errors = Parallel(int(jobs))(delayed(trial)(*run, out) for run, out in zip(runs, left_out, strict=True))
    trials = pd.DataFrame(left_out.astype(float), columns=list(PARTS)).assign(error=errors)
    trials = trials.assign(task=[task for task, _ in runs], split=[seed % SPLITS for _, seed in runs])
    columns = {track: effects(own) for track, own in trials.groupby(trials.task.map(tasks), sort=False)}
    columns["all"] = effects(trials)
    print("| Without |", " | ".join(columns), "|\n|---" + "|--:" * len(columns) + "|")
    for part, *values in zip(PARTS, *columns.values(), strict=True):
        print(f"| {part} |", " | ".join(values), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
