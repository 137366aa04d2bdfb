"""Compiles on a second core during the first run ever.

A helper process plays a tiny run of its own, and so compiles what the real one will need later. The two meet only in
the cache on disk, so the run is the same whatever becomes of the helper.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np

from neuroevo.config.experiment import Experiment
from neuroevo.engine.recording import record
from neuroevo.engine.scripts import Script
from neuroevo.networks.controller import Layout
from neuroevo.networks.handles import handle_of
from neuroevo.networks.layered import layered
from neuroevo.networks.packing import packing_is_awaited
from neuroevo.scenarios.contract import CompiledScenario
from neuroevo.scenarios.registry import load_scenario


@contextmanager
def compiling_ahead(experiment: Experiment) -> Iterator[None]:
    """Keeps a helper at work during the block, if the run may use a second core and nothing is compiled yet."""
    with ExitStack() as stack:
        if experiment.config.engine.worker_count > 1 and packing_is_awaited():
            with suppress(OSError):
                helper = stack.enter_context(_start_helper(_jobs_for(experiment)))
                stack.callback(helper.kill)
        yield


def _jobs_for(experiment: Experiment) -> list[str]:
    """Returns the names of the jobs that will help this run, in the order of its needs."""
    config = experiment.config
    jobs = ["single" if experiment.populations[0].single else "double"]
    if config.generations > 1 and experiment.populations[0].algorithm.name == "neat":
        jobs.append("breeding")
    if config.page and any(isinstance(problem.scenario, CompiledScenario) for problem in experiment.problems):
        jobs.append("replay")
    return jobs


def _start_helper(jobs: list[str]) -> subprocess.Popen[bytes]:
    # The helper must import the same neuroevo and libraries, and nothing from the folder that it starts in.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[2]), *sys.path[1:]])}
    command = [sys.executable, "-P", "-m", __name__, *jobs]
    silent = subprocess.DEVNULL
    return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=silent, stderr=silent)


def _exit_with_the_run() -> None:
    sys.stdin.read()  # It returns when the run's end of the pipe closes, which even a kill does.
    os._exit(0)


def _compile_networks(single: bool) -> None:
    network = layered([1, 1], np.zeros((1, 2))).networks().in_precision(single)
    handle_of(network.policy(Layout(blocks=1)))


def _compile_breeding() -> None:
    from neuroevo.api.search import Search

    search = Search(1, 1, population=20)
    search.ask()
    search.tell(np.arange(20))
    search.ask()


def _compile_replay() -> None:
    record(load_scenario("cartpole", {}, "cartpole"), Script(), seed=0)


JOBS = {
    "single": lambda: _compile_networks(single=True),
    "double": lambda: _compile_networks(single=False),
    "breeding": _compile_breeding,
    "replay": _compile_replay,
}

if __name__ == "__main__":
    threading.Thread(target=_exit_with_the_run, daemon=True).start()
    for name in sys.argv[1:]:
        JOBS[name]()
    os._exit(0)  # An orderly exit would wait for the thread that reads stdin.
