"""One method's result on one scenario and seed, and the folder where finished ones are kept."""

import hashlib
import json
import math
import re
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from neuroevo.engine.engine import Engine
from neuroevo.networks.controller import Controller
from neuroevo.search.evaluation import evaluate_one
from neuroevo.search.problem import Problem
from neuroevo.storage.files import refuse_newer, write_atomically
from neuroevo.storage.run_folder import RunFolder
from neuroevo.storage.saved_controller import SavedController

VERSION = 1


@dataclass(frozen=True)
class Trial:
    controller: str
    """Its file, or `scripted:NAME`."""
    test: dict[str, list[float]]
    """Each metric on each test episode."""
    parameters: int
    privileged: bool
    episodes: int = 0
    """Played to make the controller: training, validation and a teacher's."""
    seconds: float = 0.0
    curve: list[tuple[int, float]] = field(default_factory=list)
    """Episodes used so far, and the headline metric on validation of the best controller by then."""
    remark: str = ""
    on_target: bool | None = None
    """Whether it reached the config's target on validation. None without a target."""


_TRIALS = TypeAdapter(Trial)


def tested(
    problem: Problem, controller: Controller, reference: str, engine: Engine, recorded: float = math.nan, **cost: Any
) -> Trial:
    evaluation = evaluate_one(problem, reference, controller, engine, recorded)
    test = {metric: values.tolist() for metric, values in evaluation.per_episode.items()}
    return Trial(reference, test, controller.parameters(), evaluation.privileged, **cost)


def trial_name(*words: object, settings: Any) -> str:
    """Readable, and with a digest of all that decides the result, so that changed settings reuse nothing stale."""
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:10]
    return re.sub(r"[^\w-]+", "_", "-".join(map(str, words)), flags=re.ASCII)[:80].lstrip("-") + f"-{digest}"


class TrialStore:
    def __init__(self, out: Path) -> None:
        self.path = out / "trials"

    def controller_file(self, name: str) -> Path:
        return self.path / f"{name}.json"

    def read(self, name: str) -> Trial | None:
        """None for one that is unfinished or damaged, which is then made again."""
        path = self.path / f"{name}.result.json"
        try:
            stored = json.loads(path.read_bytes())
            refuse_newer(path, stored["version"], VERSION)
            trial = _TRIALS.validate_python(stored["trial"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None
        if trial.controller:
            return trial
        return (
            replace(trial, controller=str(self.controller_file(name))) if self.controller_file(name).exists() else None
        )

    def runs(self) -> list[RunFolder]:
        return [RunFolder(config.parent) for config in sorted(self.path.glob("*/config.yaml"))]

    def write(self, name: str, trial: Trial, saved: SavedController | None) -> None:
        if saved:
            saved.write(self.controller_file(name))
        stored = {key: value for key, value in asdict(trial).items() if value is not None} | (
            {"controller": ""} if saved else {}
        )
        write_atomically(self.path / f"{name}.result.json", json.dumps({"version": VERSION, "trial": stored}))
