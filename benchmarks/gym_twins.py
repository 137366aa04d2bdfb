"""Whole generations on Gymnasium's tasks beside release 2, which stepped them all in Python."""

import json
from pathlib import Path
from statistics import median

from benchmarks.commits import ROOT, output_of, source_of
from benchmarks.common import REPEATS, print_table

RELEASE = "8f196e3"
NEAT = {"algorithm": "neat", "population": 150}
CASES = [
    # The environment, the search, its training episodes and its generations.
    ("Acrobot-v1", NEAT, 2, 3),
    ("Pendulum-v1", NEAT, 2, 4),
    ("Hopper-v5", NEAT, 1, 3),
    ("Walker2d-v5", NEAT, 1, 3),
    ("HalfCheetah-v5", NEAT | {"population": 20}, 1, 3),
]
MEASURE = """
import csv, json, sys, time
import neuroevo

config = json.loads(sys.argv[1])
# A run with short episodes loads the kernels.
neuroevo.run(config, out="first", workers=1, settings={"scenarios.task.params.max_episode_steps": 2})
marks = []
run = neuroevo.run(config, workers=1, on_generation=lambda _: marks.append(time.process_time()))
history = list(csv.DictReader(open(run.folder / "history.csv")))
print(json.dumps({
    "seconds": (marks[-1] - marks[0]) / (len(marks) - 1),
    "scores": [[row[name] for name in ("best", "mean", "validation", "steps")] for row in history],
}))
"""


def _measured(source: Path, config: dict) -> dict:
    """The processor's seconds per generation after the first, and each one's scores."""
    return json.loads(output_of(source, "-c", MEASURE, json.dumps(config)).splitlines()[-1])


def _row(environment: str, search: dict, episodes: int, generations: int, repeats: int) -> list[object]:
    entry = {"use": f"gym:{environment}", "episodes": episodes, "validation_episodes": 4, "test_episodes": 1}
    config = search | {"scenarios": {"task": entry}, "generations": generations, "page": False}
    then = []
    now = []
    for seed in range(1, repeats + 1):
        then.append(_measured(source_of(RELEASE), config | {"seed": seed}))
        now.append(_measured(ROOT, config | {"seed": seed}))

    pairs = list(zip(then, now, strict=True))
    ratios = [before["seconds"] / after["seconds"] for before, after in pairs]
    same_scores = all(before["scores"] == after["scores"] for before, after in pairs)
    return [
        environment,
        ", ".join(map(str, search.values())),
        *(f"{1000 * median(run['seconds'] for run in runs):,.1f}" for runs in (then, now)),
        f"{median(ratios):.2f}x",
        f"{min(ratios):.2f} to {max(ratios):.2f}",
        "yes" if same_scores else "no",
    ]


def twins() -> None:
    header = ("task", "search", "release 2", "now", "ratio", "over seeds", "same scores")
    rows = (_row(*case, REPEATS) for case in CASES)
    print_table("Milliseconds of processor time per generation on Gymnasium's tasks, on one worker", header, rows)
