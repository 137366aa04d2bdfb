"""Whole generations beside the releases, which are taken from the repository's history."""

import json
from pathlib import Path
from statistics import median

from benchmarks.commits import ROOT, output_of, source_of
from benchmarks.common import REPEATS, print_table

RELEASES = ("3e666f1", "8f196e3")
CASES = [("xor", 10_000, 1, 12), ("cartpole", 1000, 1, 30), ("cartpole", 150, 16, 60), ("pong", 150, 16, 30)]
MEASURE = """
import csv, json, sys, tempfile
import neuroevo

for config in json.loads(sys.argv[1]):
    folder = neuroevo.run(config, out=tempfile.mkdtemp(dir="."), workers=1).folder
    timing, history = (list(csv.DictReader(open(folder / name))) for name in ("timing.csv", "history.csv"))
    skipped = len(timing) // 3
    seconds = sum(float(row["seconds"]) for row in timing[skipped:])
    print(seconds / len(timing[skipped:]), seconds / (int(history[-1]["steps"]) - int(history[skipped - 1]["steps"])))
"""


def _measure(source: Path, configs: list[dict]) -> list[float]:
    """The medians of the seconds per generation, and per step."""
    lines = output_of(source, "-c", MEASURE, json.dumps(configs)).splitlines()
    return [median(map(float, column)) for column in zip(*map(str.split, lines), strict=True)]


def release() -> None:
    sources = [*map(source_of, RELEASES), ROOT]
    rows = []
    for game, population, episodes, generations in CASES:
        config = {"scenarios": {game: {"episodes": episodes}}, "population": population, "generations": generations}
        configs = [config | {"seed": seed} for seed in range(1, REPEATS + 1)]
        first, second, now = (_measure(source, configs) for source in sources)
        milliseconds = [f"{1000 * generation:.1f}" for generation, _ in (first, second, now)]
        rows.append([game, f"{population:,}", episodes, *milliseconds, f"{first[1] / now[1]:.1f}x"])
    header = ("game", "population", "episodes", "release 1", "release 2", "now", "release 1 over now, per step")
    print_table("Milliseconds per generation of NEAT, on one worker", header, rows)
