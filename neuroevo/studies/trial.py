"""One method's result on one scenario and seed, and the folder where finished ones are kept."""

import hashlib
import json
import math
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from neuroevo.engine.engine import Engine
from neuroevo.errors import ScenarioError
from neuroevo.networks.controller import Controller
from neuroevo.search.evaluation import evaluate_one
from neuroevo.search.problem import Problem
from neuroevo.settings.budget import Budget, Cost, Unit
from neuroevo.storage.files import refuse_newer, write_atomically
from neuroevo.storage.run_folder import RunFolder
from neuroevo.storage.saved_controller import SavedController
from neuroevo.studies.archive_trial import ArchiveTrial

VERSION = 1
_LONGEST_READABLE_NAME = 80


@dataclass(frozen=True)
class Trial:
    """One method's result on one scenario and seed."""

    controller: str
    """The controller's file, or `scripted:NAME`."""
    test: dict[str, list[float]]
    """Each metric on each test episode."""
    parameters: int
    privileged: bool
    episodes: int = 0
    """The episodes played to make the controller: training, validation and a teacher's."""
    seconds: float = 0.0
    """The time spent on making it, without compiling."""
    curve: list[tuple[int, float]] = field(default_factory=list)
    """Pairs of the episodes used so far, and the best controller's headline metric on validation by then."""
    remark: str = ""
    on_target: bool | None = None
    """Whether it reached the config's target on validation. None without a target."""
    steps: int = 0
    """The steps of its `episodes`."""
    curve_steps: list[int] = field(default_factory=list)
    curve_seconds: list[float] = field(default_factory=list)
    """The steps and the seconds used at each point of `curve`. Rivals of releases up to 1.1 have neither."""
    archive: ArchiveTrial | None = None
    """For a search that keeps the fittest genome of each cell."""

    def curve_against(self, unit: Unit) -> list[tuple[float, float]]:
        """`curve` with episodes, steps or seconds first in each pair. It is empty if those were not recorded."""
        spent: dict[Unit, Sequence[float]] = {
            "episodes": [episodes for episodes, _ in self.curve],
            "steps": self.curve_steps,
            "seconds": self.curve_seconds,
        }
        return [(amount, headline) for amount, (_, headline) in zip(spent[unit], self.curve, strict=False)]


Curve = list[tuple[Cost, float]]
"""Pairs of what had been spent, and the best controller's headline metric on validation by then."""


def cost_fields(total: Cost, curve: Curve) -> dict[str, Any]:
    """The fields of a `Trial` that say what it took."""
    return asdict(total) | {
        "curve": [(spent.episodes, headline) for spent, headline in curve],
        "curve_steps": [spent.steps for spent, _ in curve],
        "curve_seconds": [spent.seconds for spent, _ in curve],
    }


def budget_remarks(budget: Budget | None, curve: Curve) -> list[str]:
    """A remark for a search whose first generation alone took more than the budget, and otherwise none."""
    first_cost, _ = curve[0]
    if budget and budget.share(first_cost) > 1:
        return [f"its first generation took {budget.share(first_cost):.3g} times the budget"]
    return []


_TRIALS = TypeAdapter(Trial)


def tested(
    problem: Problem, controller: Controller, reference: str, engine: Engine, recorded: float = math.nan, **cost: Any
) -> Trial:
    """Plays the test episodes with a controller, and returns its trial. `cost` holds the trial's other fields."""
    evaluation = evaluate_one(problem, reference, controller, engine, recorded)
    if evaluation.failed and evaluation.failed == evaluation.episodes:
        raise ScenarioError(f"{problem.label}: all test episodes of {reference} failed, so it has no score to compare.")
    test = {}
    for metric, values in evaluation.per_episode.items():
        # Methods are paired episode by episode, so a failed one cannot be left out. The mean leaves the mean as it is.
        test[metric] = np.where(np.isnan(values), evaluation.metrics[metric].mean, values).tolist()
    if evaluation.failed:
        remarks = [cost.get("remark"), f"{evaluation.failed:,} of its test episodes failed"]
        cost["remark"] = ", ".join(filter(None, remarks))
    return Trial(reference, test, controller.parameters(), evaluation.privileged, **cost)


def trial_name(*words: object, settings: Any) -> str:
    """Returns a trial's file name: the words, and a digest of the settings that decide its result.

    With other settings the name differs, so a stale result is never reused.
    """
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:10]
    joined = "-".join(str(word) for word in words)
    readable = re.sub(r"[^\w-]+", "_", joined, flags=re.ASCII)[:_LONGEST_READABLE_NAME].lstrip("-")
    return f"{readable}-{digest}"


class TrialStore:
    """The folder in which a study keeps its finished trials, so that it can continue after a stop."""

    def __init__(self, out: Path) -> None:
        self.path = out / "trials"

    def controller_file(self, name: str) -> Path:
        return self.path / f"{name}.json"

    def read(self, name: str) -> Trial | None:
        """Reads a trial. It returns None for one that is unfinished or damaged, which is then made again."""
        path = self.path / f"{name}.result.json"
        try:
            stored = json.loads(path.read_bytes())
            refuse_newer(path, stored["version"], VERSION)
            trial = _TRIALS.validate_python(stored["trial"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None
        if trial.controller:
            return trial
        file = self.controller_file(name)
        if not file.exists():
            return None
        return replace(trial, controller=str(file))

    def runs(self) -> list[RunFolder]:
        return [RunFolder(config.parent) for config in sorted(self.path.glob("*/config.yaml"))]

    def write(self, name: str, trial: Trial, saved: SavedController | None) -> None:
        stored = {key: value for key, value in asdict(trial).items() if value is not None}
        if saved:
            saved.write(self.controller_file(name))
            stored["controller"] = ""  # `read` fills in the path, so the folder can be moved.
        write_atomically(self.path / f"{name}.result.json", json.dumps({"version": VERSION, "trial": stored}))
