"""Whole generations beside release 1, which is taken from the repository's history."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.common import REPEATS, print_table

RELEASE = "3e666f1"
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


def _measure(source: Path, scratch: str, configs: list[dict]) -> list[float]:
    """The medians of the seconds per generation, and per step."""
    command, environment = (
        [sys.executable, "-c", MEASURE, json.dumps(configs)],
        os.environ | {"PYTHONPATH": str(source)},
    )
    lines = subprocess.check_output(command, cwd=scratch, env=environment, text=True).splitlines()
    return [median(map(float, column)) for column in zip(*map(str.split, lines), strict=True)]


def release() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as old, tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["tar", "-x", "-C", old], input=subprocess.check_output(["git", "archive", RELEASE]), check=True)
        for game, population, episodes, generations in CASES:
            config = {"scenarios": {game: {"episodes": episodes}}, "population": population, "generations": generations}
            configs = [config | {"seed": seed} for seed in range(1, REPEATS + 1)]
            then, now = _measure(Path(old), scratch, configs), _measure(Path.cwd(), scratch, configs)
            ratios = (f"{before / after:.1f}x" for before, after in zip(then, now, strict=True))
            rows.append([game, f"{population:,}", episodes, f"{1000 * then[0]:.1f}", f"{1000 * now[0]:.1f}", *ratios])
    header = ("game", "population", "episodes", "release 1", "now", "ratio", "ratio per step")
    print_table("Milliseconds per generation of NEAT, on one worker", header, rows)
