"""How long short commands and the first run ever take, beside release 2."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.commits import ROOT, source_of
from benchmarks.common import print_table

RELEASE = "8f196e3"
FIRST_RUNS = 2
WARM_REPEATS = 5


class Seconds(NamedTuple):
    wall: float
    cpu: float


class Installation:
    """One version's source, with a cache of compiled code and a working folder of its own."""

    def __init__(self, source: Path, scratch: str) -> None:
        self._source = source
        self._folder = Path(tempfile.mkdtemp(dir=scratch))
        self._cache = self._folder
        self._runs = 0

    def first_run(self) -> Seconds:
        self._cache = Path(tempfile.mkdtemp(dir=self._folder))
        return self.run()

    def run(self) -> Seconds:
        self._runs += 1
        return self._command("run", "cartpole", "--set", "generations=1", "--out", f"run-{self._runs}")

    def evaluate(self) -> Seconds:
        return self._command("evaluate", "run-1")

    def _command(self, *arguments: str) -> Seconds:
        environment = os.environ | {"PYTHONPATH": str(self._source), "NUMBA_CACHE_DIR": str(self._cache)}
        command = [sys.executable, "-m", "neuroevo", *arguments]
        cpu_before = _cpu_seconds_of_children()
        start = time.perf_counter()
        subprocess.run(command, cwd=self._folder, env=environment, check=True, capture_output=True)
        return Seconds(time.perf_counter() - start, _cpu_seconds_of_children() - cpu_before)


def _cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _cells(pairs: list[tuple[float, float]]) -> list[str]:
    then, now = (median(column) for column in zip(*pairs, strict=True))
    return [f"{then:.2f}", f"{now:.2f}", f"{now / then:.2f}"]


def starting() -> None:
    """The two versions take turns, so that both meet the machine in the same state."""
    commands = {
        "the first run ever": (Installation.first_run, FIRST_RUNS),
        "a later run": (Installation.run, WARM_REPEATS),
        "`evaluate`": (Installation.evaluate, WARM_REPEATS),
    }
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        old = Installation(source_of(RELEASE), scratch)
        new = Installation(ROOT, scratch)
        for name, (command, repeats) in commands.items():
            pairs = [(command(old), command(new)) for _ in range(repeats)]
            wall = _cells([(then.wall, now.wall) for then, now in pairs])
            cpu = _cells([(then.cpu, now.cpu) for then, now in pairs])
            rows.append([name, *wall, *cpu])
    header = ("command", "release 2", "now", "share", "CPU, release 2", "CPU, now", "share")
    print_table("Seconds to start, on two cores", header, rows)
