"""Every learner on every class that it supports, as the table grows. Seconds to spend the labels.

Usage: python benchmarks/scaling.py [rows|features] [LABELS [MOST_SECONDS [STORE]]]
`rows` grows the rows and the groups. `features` grows the features and the classes, on halfspaces, or on
candidates for a learner that needs a finite class.
With STORE, trials whose code has not changed are not run again.
"""

import sys
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from embeddings import embedding

import grouplab
from grouplab.registry.loading import Registry
from grouplab_datasets import from_frame

SHAPES = [(1_000, 2), (30_000, 2), (300_000, 2), (30_000, 20), (30_000, 200)]
CLASSES = ["thresholds", "stumps", "rules", "candidates:halfspaces", "halfspaces", "sklearn:LogisticRegression"]
VALUES = {"skactiveml": "skactiveml:UncertaintySampling"}
WRAPPERS = {"refit", "random-rows"}  # they cost what the learner inside them does


@grouplab.dataset(pure=True)
def table(rows: int, groups: int) -> grouplab.Dataset:
    """Ten numbers and a category of ten values, with a noisy rule that leans a little differently in each group."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.standard_normal((rows, 10))).add_prefix("x")
    group, kind = np.arange(rows) % groups, rng.integers(10, size=rows)
    score = frame.x0 + 0.5 * frame.x1 + rng.normal(0, 0.5, groups)[group] * frame.x2 + 0.1 * (kind - 5)
    frame = frame.assign(kind=pd.Categorical(kind), group=pd.Categorical(group), y=score > rng.logistic(0, 0.4, rows))
    return from_frame(frame, target="y", group="group")


def main(store: str, growing: str, labels: int, most_seconds: int) -> None:
    datasets = {
        f"{rows:,} rows, {groups} groups": grouplab.Spec(table, rows=rows, groups=groups) for rows, groups in SHAPES
    }
    if growing == "features":
        datasets = {
            f"{features:,} features, {classes} classes": grouplab.Spec(
                embedding, rows=4_000, features=features, classes=classes
            )
            for features in (20, 384, 3_072)
            for classes in (2, 10, 100)
        }
    learners = [VALUES.get(name, name) for name in Registry().entries["learner"] if name not in WRAPPERS]
    run = partial(grouplab.run, datasets=datasets, budget=labels, timeout=most_seconds, store=store)
    trials = run(hypotheses=CLASSES if growing == "rows" else "halfspaces", learners=learners).trials
    if growing == "features":
        finite_only = sorted(set(trials.learner) - set(trials.learner[trials.status != "skipped"]))
        trials = pd.concat([trials, run(hypotheses="candidates:halfspaces", learners=finite_only).trials])
    ran = trials[trials.status != "skipped"]
    seconds = ran.pivot(index=["learner", "hypotheses"], columns="dataset", values="seconds").reindex(columns=datasets)
    print("| Learner | Class | " + " | ".join(datasets) + " |\n|---|---" + "|--:" * len(datasets) + "|")
    for (learner, hypotheses), row in seconds.loc[seconds.max(axis=1).sort_values().index[::-1]].iterrows():
        print(
            f"| `{learner}` | `{hypotheses}` | "
            + " | ".join("" if np.isnan(value) else f"{value:.2f}" for value in row)
            + " |"
        )
    for failed in trials[trials.status == "failed"].itertuples():
        print(f"{failed.learner} on {failed.hypotheses}, {failed.dataset}: {failed.reason}")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        given = sys.argv[1:]
        growing, labels, most_seconds, store = given + ["rows", "1000", "60", scratch][len(given) :]
        main(store, growing, int(labels), int(most_seconds))
