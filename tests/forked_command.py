"""The `grouplab` command, or a script, forked from a process that has done the slow imports, such as MLflow's."""

import gc
import multiprocessing
import os
import runpy
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

LIBRARIES = ["pytest", "mlflow", "mlflow.store.tracking.sqlalchemy_store", "pandas", "scipy.stats", "sklearn.datasets"]


def run_forked(arguments, cwd, timeout=240, script=None):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(LIBRARIES)
    with TemporaryDirectory() as scratch:
        outputs = [Path(scratch, name) for name in ("stdout", "stderr")]
        process = context.Process(target=_main, args=(arguments, cwd, dict(os.environ), outputs, script))
        process.start()
        process.join(timeout)
        process.kill()
        process.join()
        return subprocess.CompletedProcess(arguments, process.exitcode, *(path.read_text("utf-8") for path in outputs))


def _main(arguments, cwd, environment, outputs, script):
    gc.freeze()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate(outputs, start=1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv = [script or "grouplab", *arguments]
    if script:
        sys.path.insert(0, str(cwd))
        runpy.run_path(script, run_name="__main__")
    else:
        runpy.run_module("grouplab", run_name="__main__")
