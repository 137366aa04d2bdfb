"""The longest run on slime, whose champion is populations/slime.json."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import neuroevo
from neuroevo.reporting.tables import with_interval
from neuroevo.storage.run_folder import RunFolder
from reports.scripts.pages import markdown, publish

LATER_PARTS: tuple[dict[str, Any], ...] = (
    {
        "budget": {"steps": 36_000_000_000},
        "scenarios.slime.episodes": 8,
        "algorithm.max_speed": 0.12,
        "algorithm.deviation_rate": 0.03,
    },
    {"budget": {"steps": 51_000_000_000}, "algorithm.max_speed": 0.04},
    {"budget": {"steps": 55_000_000_000}, "algorithm.max_speed": 0.015},
)
"""What each resume changes. `pgpe` does not settle by itself, so its speed is lowered by hand."""


def _row(run: neuroevo.RunResult) -> list[str]:
    folder = RunFolder(run.folder)
    steps = folder.history.read()[-1]["steps"]
    seconds = sum(row["seconds"] for row in folder.timing.read())
    champion = run.scores["slime"][0]
    return [f"{steps:,.0f}", f"{seconds:,.0f}", with_interval(champion.metrics["score"])]


def make() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        run = neuroevo.run("slime-hour", seed=1, out=Path(scratch, "slime-hour"), workers=2)
        rows = [_row(run)]
        for settings in LATER_PARTS:
            run = neuroevo.resume(run.folder, settings=settings, workers=2)
            rows.append(_row(run))
        shutil.copy(run.champions["slime"], "populations/slime.json")
    publish("results", "slime-hour", markdown(("steps so far", "seconds so far", "score [95%]"), rows))
