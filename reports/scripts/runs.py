"""Seeds of a config, kept under a report's folder so that an interrupted report continues."""

import os
from pathlib import Path
from typing import Any

import neuroevo
from neuroevo.reporting.sweep import Sweep
from neuroevo.storage.run_folder import RunFolder
from reports.scripts.pages import REPORTS


def seeds_of(report: str, name: str, config: Any, seeds: int, settings: dict[str, Any] | None = None) -> Sweep:
    """Several processes can work on one report, each on its own names. WORKERS sets their workers."""
    out, workers = REPORTS / report / "trials" / name, int(os.environ.get("WORKERS", 0)) or None
    return neuroevo.sweep(config, vary={"page": [False]}, seeds=seeds, settings=settings, out=out, workers=workers)


def run_folders(sweep: Sweep) -> list[RunFolder]:
    """In the order of the seeds."""
    trials = sweep.folder / "trials"
    newest = (max(trials.glob(f"*-run-{row.seed}-*"), key=os.path.getmtime) for row in sweep.rows)
    return list(map(RunFolder, newest))


def middle_champion(sweep: Sweep) -> Path:
    return Path(sorted(sweep.rows, key=lambda row: row.validation)[len(sweep.rows) // 2].controller)
