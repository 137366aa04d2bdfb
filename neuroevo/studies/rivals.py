"""The `comparators` of a config, loaded and checked before any work starts."""

import inspect
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from neuroevo.algorithms.comparator import COMPARATORS, Comparator
from neuroevo.engine.controllers import Controller
from neuroevo.errors import InputError, suggest
from neuroevo.settings.model import validate
from neuroevo.training.config_file import RawConfig
from neuroevo.training.experiment import Experiment, reported_at
from neuroevo.training.named import SCRIPTED, controller_for
from neuroevo.training.problem import Problem

NEAT, BEST_SCRIPT = "neat", "scripted"


@dataclass(frozen=True)
class Rival:
    comparator: Comparator
    teacher: Controller | str | None
    """A controller, NEAT or BEST_SCRIPT."""
    identity: Any
    """All that decides its results, apart from the run that it is compared with."""


def comparator_entries(experiment: Experiment) -> dict[str, dict[str, Any]]:
    return experiment.config.comparators or {name: {"use": name} for name in COMPARATORS.built_in}


def load_rivals(raw: RawConfig, experiment: Experiment, problem: Problem) -> dict[str, Rival]:
    entries = comparator_entries(experiment)
    if NEAT in entries:
        raise InputError(f"{raw.source}: comparators: NEAT always takes part, so leave '{NEAT}' out.")
    for label in problem.settings.comparators.keys() - entries.keys() - COMPARATORS.built_in.keys():
        raise InputError(
            f"{raw.source}: scenarios.{problem.label}.comparators: '{label}' is not listed. {suggest(label, entries)}"
        )
    return {
        label: _rival(raw, label, entry | problem.settings.comparators.get(label, {}), problem)
        for label, entry in entries.items()
    }


def _rival(raw: RawConfig, label: str, entry: dict[str, Any], problem: Problem) -> Rival:
    params = {key: value for key, value in entry.items() if key != "use"}
    with reported_at(raw, f"comparators.{label}"):
        kind = COMPARATORS.load(COMPARATORS.resolve(str(entry["use"]), raw.folder))
        if not (inspect.isclass(kind) and issubclass(kind, Comparator)):
            raise InputError(f"{entry['use']} must be a subclass of neuroevo.Comparator.")
        comparator = kind(validate(kind.Params, params, raw.source, ("comparators", label)))
        comparator.check(problem.scenario)
    identity = [kind.__module__, kind.__qualname__, comparator.params.model_dump(mode="json")]
    teacher = getattr(comparator.params, "teacher", None)
    if teacher is None or teacher.lower() in (NEAT, BEST_SCRIPT):
        return Rival(comparator, teacher and teacher.lower(), identity)
    with reported_at(raw, f"comparators.{label}.teacher"):
        if not teacher.lower().startswith(SCRIPTED):
            teacher = str(raw.folder / Path(teacher).expanduser())
            if not Path(teacher).is_file():
                raise InputError(
                    f"unknown teacher '{comparator.params.teacher}'. Give scripted, scripted:NAME, neat or a file."
                )
            identity.append(Path(teacher).read_text("utf-8", "replace"))
        return Rival(comparator, controller_for(problem, teacher, problem.label), identity)
