"""Running trials in the test's own process, and running the real command."""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np

from forked_command import run_forked
from grouplab import Context, Members, Pool, Split, Table
from grouplab.learning.declarations import learner_traits
from grouplab.learning.setting import Setting
from grouplab.plan.trials import DatasetLoader
from grouplab.registry.loading import Registry
from grouplab.registry.parameters import bind
from grouplab.trial.driver import Driver
from grouplab.trial.metrics import Metric
from grouplab.trial.references import ReferenceErrors
from grouplab.trial.result import Component, Request
from grouplab.trial.run import run_trial

ROOT = Path(__file__).parent.parent
registry = cache(Registry)


def plugin(kind, given):
    """A learner or a hypothesis class from a spec or a callable."""
    return bind(kind, given, registry()).configured()


@cache
def load(spec, epsilon=None, horizon=None):
    context = Context(epsilon, horizon, os.environ.get("GROUPLAB_OPENML_SERVER", ""))
    return DatasetLoader(bind("dataset", spec, registry()), context)()


def split_of(dataset, seed=0, epsilon=None, horizon=None):
    """`dataset` is a spec, a dataset or a split."""
    if isinstance(dataset, Split):
        return dataset
    return (load(dataset, epsilon, horizon) if isinstance(dataset, str) else dataset).split(seed, horizon)


def table(X, y, groups=None):
    """Real rows with labels ±1. `groups` maps names to row positions."""
    groups = groups or {"all": np.arange(len(y))}
    pool = Pool(np.asarray(X, dtype=float), [Members(name, rows) for name, rows in groups.items()])
    return Table(pool, (np.asarray(y) > 0).astype(float))


def driver_for(dataset, hypotheses, seed=0, learner=None, **setting):
    setting = Setting(**setting)
    stops = setting.epsilon is not None and (learner is None or learner_traits(learner.function).stops)
    split = split_of(dataset, seed, setting.epsilon, setting.horizon)
    return Driver(split, plugin("hypothesis class", hypotheses), setting, seed, stops)


def problem_for(dataset, hypotheses, seed=0, **setting):
    """What a learner would be given. `setting` is budget, epsilon, delta or horizon."""
    return driver_for(dataset, hypotheses, seed, **setting).problem


def trial(dataset, hypotheses, learner, seed=0, metrics=None, **setting):
    """One whole trial's result. Whatever the learner raises comes through."""
    setting = Setting(**setting)
    split = split_of(dataset, seed, setting.epsilon, setting.horizon)
    hypotheses, nameless = plugin("hypothesis class", hypotheses), Component("", "", {}, "")
    request = Request(nameless, nameless, nameless, setting, seed)
    references = ReferenceErrors(split, hypotheses, setting, seed)
    return run_trial(
        request,
        split,
        hypotheses,
        plugin("learner", learner),
        [Metric(*each, named=True) for each in (metrics or {}).items()],
        references,
    )


def first_on_path(folder):
    """A value for PYTHONPATH."""
    return os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))


def command(*arguments):
    return [sys.executable, "-m", "grouplab", *map(str, arguments)]


def grouplab_cli(*arguments, cwd, env=None):
    """Run the command in a process of its own: with `env`, a new interpreter. `.trials` holds what --json gave."""
    if env is None:
        done = run_forked([str(each) for each in arguments], cwd)
    else:
        options = {"cwd": cwd, "env": os.environ | env, "capture_output": True, "text": True, "timeout": 240}
        done = subprocess.run(command(*arguments), **options)
    if "--json" in arguments:
        done.trials = [json.loads(line) for line in done.stdout.splitlines()]
    return done
