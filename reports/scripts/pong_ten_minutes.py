"""neat-cma on pong with two cores. The seeds take turns, since a sweep would give each of them one core."""

import tempfile
from pathlib import Path
from statistics import median

import neuroevo
from neuroevo.storage.run_folder import RunFolder
from reports.scripts.pages import markdown, publish, spread

SEEDS = (11, 12, 13)
"""Seeds 1 to 10 had been seen when the luck at which neat-cma becomes bold was chosen."""


def _row(runs: list[neuroevo.RunResult]) -> list[str]:
    won = [run.scores["pong"][0].metrics["won"].mean for run in runs]
    steps = median(RunFolder(run.folder).history.read()[-1]["steps"] for run in runs)
    return ["600 seconds on two cores", spread(won), f"{steps:,.0f}"]


def make() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        runs = [neuroevo.run("pong-ten-minutes", seed=seed, out=Path(scratch, str(seed))) for seed in SEEDS]
        row = _row(runs)
    publish("search", "ten-minutes", markdown(("neat-cma gets", "points won: median (range)", "steps"), [row]))
