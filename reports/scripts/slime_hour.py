"""The longest run on slime, whose champion is populations/slime.json."""

import shutil
import tempfile
from pathlib import Path

import neuroevo
from neuroevo.reporting.tables import with_interval
from neuroevo.storage.run_folder import RunFolder
from reports.scripts.pages import markdown, publish


def _table(run: neuroevo.RunResult) -> str:
    folder = RunFolder(run.folder)
    steps = folder.history.read()[-1]["steps"]
    seconds = sum(row["seconds"] for row in folder.timing.read())
    champion = run.scores["slime"][0]
    row = [f"{steps:,.0f}", f"{seconds:,.0f}", with_interval(champion.metrics["score"])]
    return markdown(("steps", "seconds", "score [95%]"), [row])


def make() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        run = neuroevo.run("slime-hour", seed=1, out=Path(scratch, "slime-hour"))
        shutil.copy(run.champions["slime"], "populations/slime.json")
        publish("results", "slime-hour", _table(run))
