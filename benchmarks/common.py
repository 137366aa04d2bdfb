"""Runs to measure, and how figures are printed."""

import functools
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from benchmarks.baseline import EPISODES, POPULATION
from neuroevo.algorithms.neat.topologies import genes_in
from neuroevo.config.experiment import prepare
from neuroevo.config.raw_config import read_config
from neuroevo.engine.engine import Engine
from neuroevo.networks.genes import Genes
from neuroevo.runs.generation import OnGeneration
from neuroevo.runs.opening import started
from neuroevo.storage.checkpoint import read_checkpoint
from neuroevo.storage.run_folder import RunFolder

REPEATS = 3
_scratch = tempfile.TemporaryDirectory()


def evolve(game: str, on_generation: OnGeneration | None = None, **settings: Any) -> RunFolder:
    """An ordinary run on two workers, with its checkpoints and validation."""
    config = {"scenarios": {game: {"episodes": EPISODES}}, "population": POPULATION, "engine": {"workers": 2}}
    experiment, folder = prepare(read_config(config | settings)), RunFolder(Path(tempfile.mkdtemp(dir=_scratch.name)))
    with Engine(experiment.config.engine) as engine, started(experiment, folder, {}) as run:
        run.advance(engine, on_generation)
    return folder


def genomes_at(folder: RunFolder, game: str, generation: int) -> tuple[Genes, list[int]]:
    snapshot = read_checkpoint(folder.checkpoint(generation))["populations"][game]["algorithm"]
    return genes_in(snapshot), snapshot["keys"].tolist()


@functools.cache
def evolved(game: str) -> Genes:
    generations = 30 if game in ("pong", "cartpole") else 8
    return genomes_at(evolve(game, generations=generations), game, generations - 1)[0]


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def peak_megabytes(who: int = resource.RUSAGE_SELF) -> float:
    return resource.getrusage(who).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def in_new_process(function: Callable[..., Any], *arguments: Any, environment: dict[str, str] | None = None) -> Any:
    """For peak memory, which a process never forgets. The shell forks, so that our own peak is not inherited."""
    code = f"import json, {function.__module__} as m; print(json.dumps(m.{function.__name__}(*{arguments!r})))"
    command = ["sh", "-c", '"$0" -c "$1"; exit $?', sys.executable, code]
    return json.loads(
        subprocess.run(command, check=True, stdout=subprocess.PIPE, env=os.environ | (environment or {})).stdout
    )


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
