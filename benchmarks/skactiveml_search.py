"""Ranks scikit-activeml's strategies on the tuning tasks, to choose the three for the leaderboard.

Usage: python benchmarks/skactiveml_search.py FOLDER [SEEDS]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from tuning_tasks import BUDGET, mean_error, tuning_tasks

import grouplab

STRATEGIES = [
    *(f"UncertaintySampling,method={method}" for method in ("entropy", "least_confident", "margin_sampling")),
    *("Badge", "Clue", "ContrastiveAL", "CoreSet", "DropQuery", "Falcun", "GreedyBALD", "MaxHerding", "ProbCover"),
]


def main(folder: str, seeds: str = "2") -> None:
    learners = ["passive", *(f"skactiveml:{name},batch=25" for name in STRATEGIES)]
    with TemporaryDirectory() as scratch:
        tasks = {f"task {number}": spec for number, spec in enumerate(tuning_tasks(Path(folder), Path(scratch)))}
        options = {"hypotheses": "halfspaces", "budget": BUDGET, "seeds": int(seeds), "store": Path(scratch, "runs")}
        results = grouplab.run(datasets=tasks, learners=learners, **options)
        rows = [(each.dataset.label, each.learner.label, np.log(mean_error(each.curve))) for each in results]
    logs = pd.DataFrame(rows, columns=["task", "learner", "error"]).pivot_table("error", "task", "learner")
    print("| Strategy | Error ÷ `passive`'s |\n|---|--:|")
    for learner, value in logs.sub(logs.passive, axis=0).mean().sort_values().items():
        print(f"| `{learner}` | {np.exp(value):.3f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
