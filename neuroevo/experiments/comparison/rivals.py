"""The `comparators` of a config, loaded and checked before any work starts."""

import inspect
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from neuroevo.comparators.contract import COMPARATORS, Comparator
from neuroevo.engine.controllers import Controller
from neuroevo.errors import InputError, suggest
from neuroevo.experiments.casting import SCRIPTED, controller_for
from neuroevo.experiments.config_file import Draft
from neuroevo.experiments.experiment import Experiment, reported_at
from neuroevo.experiments.problem import Problem
from neuroevo.settings.model import validate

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


def load_rivals(draft: Draft, experiment: Experiment, problem: Problem) -> dict[str, Rival]:
    entries = comparator_entries(experiment)
    if NEAT in entries:
        raise InputError(f"{draft.source}: comparators: NEAT always takes part, so leave '{NEAT}' out.")
    for label in problem.settings.comparators.keys() - entries.keys() - COMPARATORS.built_in.keys():
        raise InputError(
            f"{draft.source}: scenarios.{problem.label}.comparators: '{label}' is not listed. {suggest(label, entries)}"
        )
    return {
        label: _rival(draft, label, entry | problem.settings.comparators.get(label, {}), problem)
        for label, entry in entries.items()
    }


def _rival(draft: Draft, label: str, entry: dict[str, Any], problem: Problem) -> Rival:
    params = {key: value for key, value in entry.items() if key != "use"}
    with reported_at(draft, f"comparators.{label}"):
        kind = COMPARATORS.load(COMPARATORS.resolve(str(entry["use"]), draft.folder))
        if not (inspect.isclass(kind) and issubclass(kind, Comparator)):
            raise InputError(f"{entry['use']} must be a subclass of neuroevo.Comparator.")
        comparator = kind(validate(kind.Params, params, draft.source, ("comparators", label)))
        comparator.check(problem.scenario)
    identity = [kind.__module__, kind.__qualname__, comparator.params.model_dump(mode="json")]
    teacher = getattr(comparator.params, "teacher", None)
    if teacher is None or teacher.lower() in (NEAT, BEST_SCRIPT):
        return Rival(comparator, teacher and teacher.lower(), identity)
    with reported_at(draft, f"comparators.{label}.teacher"):
        if not teacher.lower().startswith(SCRIPTED):
            teacher = str(draft.folder / Path(teacher).expanduser())
            if not Path(teacher).is_file():
                raise InputError(
                    f"unknown teacher '{comparator.params.teacher}'. Give scripted, scripted:NAME, neat or a file."
                )
            identity.append(Path(teacher).read_text("utf-8", "replace"))
        return Rival(comparator, controller_for(problem, teacher, problem.label), identity)
