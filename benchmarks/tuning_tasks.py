"""The tasks on which learners are tuned. None shares a table with a suite.

Their folder holds the tables as NAME.csv.gz. docs/reference/measurements.md says where they come from.
"""

from pathlib import Path

import numpy as np
import pandas as pd

BUDGET = 1_000
INCOME = "acs-income-puma.csv.gz,target=PINCP,positive=@50000,drop=PINCP_DECILE+POVPIP+PWGTP+WGTP+DENSITY+INDP"
WINE = "wine-quality.csv.gz,target=quality,positive=@6,group=colour"
SUPPORT = (
    "support2.csv.gz,target=hospdead,drop=death+slos+d.time+dzclass+charges+totcst+totmcst+avtisst"
    "+surv2m+surv6m+prg2m+prg6m+dnr+dnrday+sfdm2+adlp"
)
SHOPPERS = "online-shoppers.csv.gz,target=Revenue,group=Weekend"
ELDERLY = "elderly-activity.csv.gz,target=activity,drop=time+trial"
TASKS = {
    "groups": [
        f"{INCOME},group=SEX",
        f"{SUPPORT},group=ca",
        WINE,
        "student-dropout.csv.gz,target=Target,positive=Graduate,group=Gender",
        f"{ELDERLY},group=room+sex",
    ],
    "cells": [
        f"{INCOME},group=SEX,score_by=SEX+class",
        f"{WINE},score_by=colour+class",
        f"{SHOPPERS},score_by=Weekend+class",
        "ufrgs.csv.gz,target=gpa,group=gender,score_by=gender+class",
    ],
    "classes": [
        "student-dropout.csv.gz,target=Target,score_by=class",
        f"{ELDERLY},score_by=class",
        "wisdm.csv.gz,target=class,drop=UNIQUE_ID+user,score_by=class",
        f"{SUPPORT},score_by=class",
        "{made},target=y,score_by=class",
    ],
}


def tuning_tasks(folder: Path, scratch: Path) -> dict[str, str]:
    """Each task's spec and its track. The made-up table is written in `scratch`."""
    made = scratch / "clusters.csv"
    _write_clusters(made)
    return {f"table:{folder / task.format(made=made)}": track for track, tasks in TASKS.items() for task in tasks}


def mean_error(curve: list[tuple[int, float]]) -> float:
    """Over the labels that the saving reads, evenly in their logarithm."""
    labels, errors = np.transpose(curve)
    return float(np.interp(np.geomspace(BUDGET / 20, BUDGET, 20), labels, errors).mean())


def _write_clusters(path: Path, classes: int = 26, rows: int = 12_000) -> None:
    """Three Gaussian clusters a class in 8 dimensions, bent into 16 noisy columns."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(classes, 1, 8)) + 0.7 * rng.normal(size=(classes, 3, 8))
    shapes = rng.normal(size=(classes, 3, 8, 8)) * rng.uniform(0.1, 0.26, (classes, 1, 1, 1))
    y, cluster = rng.integers(classes, size=rows), rng.integers(3, size=rows)
    points = centres[y, cluster] + np.einsum("nij,nj->ni", shapes[y, cluster], rng.normal(size=(rows, 8)))
    X = np.tanh(points @ rng.normal(size=(8, 16)) / 5 + 0.5 * rng.normal(size=16)) + 0.07 * rng.normal(size=(rows, 16))
    pd.DataFrame(X).add_prefix("x").assign(y=[f"c{number}" for number in y]).to_csv(path, index=False)
