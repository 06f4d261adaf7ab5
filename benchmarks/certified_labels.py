"""Runs the suite `certified`, and prints the labels that each learner pays for the same guarantee.

Usage: python benchmarks/certified_labels.py [STORE]
With a store, trials that it already holds are not run again.
"""

import sys
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import grouplab
from grouplab.report.statistics import Ratio, Scores

TUNED_ON = ["adult by sex", "adult by race and sex", "bank-marketing by age", "electricity by day"]
LEARNERS = ["certified", "equal", "mg-agnostic"]


def row_of(result: grouplab.TrialResult) -> dict[str, object]:
    return {
        "task": result.dataset.parameters.get("kind", result.dataset.label),
        "class": result.hypotheses.name,
        "epsilon": result.setting.epsilon,
        "seed": result.seed,
        "learner": "equal" if result.learner.parameters.get("sampling") == "equal" else result.learner.name,
        "log labels": np.log(result.labels),
    }


def ratio(logs: pd.DataFrame, rival: str) -> str:
    """How many times more labels the rival takes, with a 95% interval over seeds."""
    by_seed = (logs[rival] - logs["certified"]).groupby("seed").mean().to_numpy()
    return Ratio.of_logarithm(Scores(by_seed).estimate).show()


def print_tables(title: str, logs: pd.DataFrame) -> None:
    print(f"\n### {title}\n")
    print("| Task | Class | `certified` | Equal sampling | `mg-agnostic` | Equal ÷ ours | `mg-agnostic` ÷ ours |")
    print("|---|---" + "|---:" * 5 + "|")
    overall = [(("geometric mean", name), own) for name, own in logs.groupby("class", sort=False)]
    for names, own in [*logs.groupby(["task", "class"], sort=False), *overall, (("geometric mean", "both"), logs)]:
        counts = (f"{count:,.0f}" for count in np.exp(own.mean()))
        print("|", " | ".join([*names, *counts, ratio(own, "equal"), ratio(own, "mg-agnostic")]), "|")


def print_growth(logs: pd.DataFrame) -> None:
    means = logs.groupby(["task", "epsilon"], sort=False).mean().stack().unstack("epsilon", sort=False)
    means = means.sort_index(axis=1, ascending=False)
    print("\n### Thresholds\n")
    print("| Problem | Learner |", " | ".join(f"ε = {epsilon}" for epsilon in means.columns), "| Power of 1/ε |")
    print("|---|---" + "|---:" * (len(means.columns) + 1) + "|")
    for names, mean in means.iterrows():
        power = np.polyfit(-np.log(means.columns), mean, 1)[0]
        print("|", " | ".join([*names, *(f"{count:,.0f}" for count in np.exp(mean)), f"{power:.2f}"]), "|")


def main() -> None:
    with TemporaryDirectory() as scratch:
        results = grouplab.run("certified", store=sys.argv[1] if sys.argv[1:] else scratch)
    if unfinished := [result for result in results if result.status != "finished"]:
        sys.exit(f"{len(unfinished)} trials did not finish. The first: {unfinished[0].reason}")
    ours = [result for result in results if result.learner.name == "certified"]
    print(
        f"Of {len(ours)} trials of `certified`, with either sampling, {sum(each.guaranteed for each in ours)} were "
        f"guaranteed and {sum(not each.within_bound for each in ours)} failed. "
        f"The highest excess was {max(each.excess_error / each.bound for each in ours):.2f} ε."
    )
    trials = pd.DataFrame(map(row_of, results))
    logs = trials.pivot_table("log labels", ["task", "class", "epsilon", "seed"], "learner", sort=False)[LEARNERS]
    tuned = logs.index.get_level_values("task").isin(TUNED_ON)
    synthetic = logs.index.get_level_values("class") == "thresholds"
    print_tables("Tasks that informed the design", logs[tuned])
    print_tables("Other tasks", logs[~tuned & ~synthetic])
    print_growth(logs[synthetic])


if __name__ == "__main__":
    main()
