"""How time and memory grow with the population and with the length of a run, and how fast commands start."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.common import evolve, genomes_at, in_new_process, peak_megabytes, print_table, timed
from neuroevo.runs.generation import Generation

MILESTONES = (100, 500, 1000, 2000)
NEUROEVO = Path(sys.executable).with_name("neuroevo")


def one_size(population: int) -> list[float]:
    folder = evolve("xor", scenarios=["xor"], population=population, generations=15)
    timing = folder.timing.read()[5:]
    return [median(row["seconds"] for row in timing), peak_megabytes(), folder.checkpoint(14).stat().st_size / 1024]


def population() -> None:
    sizes = {size: in_new_process(one_size, size) for size in (1000, 10_000, 100_000)}
    rows = [
        [f"{size:,}", f"{1000 * seconds:.0f}", f"{memory:.0f}", f"{stored:,.0f}"]
        for size, (seconds, memory, stored) in sizes.items()
    ]
    rows.append(
        [
            "100,000 over 10,000",
            *(f"{large / small:.1f}x" for small, large in zip(sizes[10_000], sizes[100_000], strict=True)),
        ]
    )
    print_table("Population size, on xor", ("population", "ms per generation", "peak MB", "checkpoint KiB"), rows)


def long_run() -> list[list[Any]]:
    memory = {}

    def note(generation: Generation) -> None:
        memory[generation.number] = peak_megabytes()

    folder = evolve("xor", note, scenarios=["xor"], generations=MILESTONES[-1] + 1, checkpoints={"keep_every": 100})
    rows = []
    for generation in MILESTONES:
        genes, stored = genomes_at(folder, "xor", generation)[0], folder.checkpoint(generation).stat().st_size
        count = len(genes.nodes) + len(genes.links)
        rows.append(
            [generation, f"{count:,}", f"{memory[generation]:.0f}", f"{stored / 1024:,.0f}", f"{stored / count:.0f}"]
        )
    return rows


def length() -> None:
    header = ("generation", "genes in the population", "peak MB", "checkpoint KiB", "bytes per gene")
    print_table("A long run, on xor", header, in_new_process(long_run))


def _median_seconds(command: list[Any]) -> float:
    return median(timed(partial(subprocess.run, command, check=True, capture_output=True))[0] for _ in range(15))


def startup() -> None:
    commands = {
        '`python -c "import typer, rich"`': [sys.executable, "-c", "import typer, rich"],
        "`neuroevo --help`": [NEUROEVO, "--help"],
    }
    rows = [[name, f"{1000 * _median_seconds(command):.0f} ms"] for name, command in commands.items()]
    with tempfile.TemporaryDirectory() as scratch:
        for attempt in ("warming", "warm"):
            command = [NEUROEVO, "run", "quickstart", "--set", "generations=1", "--out", attempt]
            log = subprocess.run(
                command,
                cwd=scratch,
                env=os.environ | {"NUMBA_DEBUG_CACHE": "1"},
                check=True,
                capture_output=True,
                text=True,
            ).stdout
    loaded, saved = log.count("data loaded"), log.count("data saved")
    rows.append(["kernels that a second quickstart loads / compiles", f"{loaded} / {saved}"])
    print_table("Help, and a second run's kernels", ("what", "result"), rows)
