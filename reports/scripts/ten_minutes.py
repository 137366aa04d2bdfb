"""neat-cma with ten minutes on two cores. The seeds take turns, since a sweep would give each of them one core."""

import tempfile
from pathlib import Path
from statistics import median

import neuroevo
from neuroevo.storage.run_folder import RunFolder
from reports.scripts.pages import markdown, publish, spread

SEEDS = (11, 12, 13)
"""Lower seeds had been seen when the defaults of neat-cma were chosen."""


def _table(runs: list[neuroevo.RunResult], scenario: str, metric: str, heading: str) -> str:
    scores = [run.scores[scenario][0].metrics[metric].mean for run in runs]
    steps = median(RunFolder(run.folder).history.read()[-1]["steps"] for run in runs)
    row = ["600 seconds on two cores", spread(scores), f"{steps:,.0f}"]
    return markdown(("neat-cma gets", f"{heading}: median (range)", "steps"), [row])


def _measured(scenario: str, metric: str, heading: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        runs = [neuroevo.run(f"{scenario}-ten-minutes", seed=seed, out=Path(scratch, str(seed))) for seed in SEEDS]
        return _table(runs, scenario, metric, heading)


def make() -> None:
    publish("search", "ten-minutes", _measured("pong", "won", "points won"))
    publish("results", "ten-minutes", _measured("herding", "penned", "share penned"))
