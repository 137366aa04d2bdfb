"""The `comparators` of a config, loaded and checked before any work starts."""

import inspect
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from neuroevo.algorithms.comparator import COMPARATORS, DEFAULT_COMPARATORS, Comparator
from neuroevo.algorithms.contract import Algorithm
from neuroevo.config.choices import AlgorithmChoice
from neuroevo.config.experiment import Experiment
from neuroevo.config.limits import refuse_oversized
from neuroevo.config.named import SCRIPTED, controller_for
from neuroevo.config.population_spec import PopulationSpec
from neuroevo.config.raw_config import RawConfig
from neuroevo.errors import InputError, suggest
from neuroevo.memory import refuse_beyond_memory
from neuroevo.networks.controller import Controller
from neuroevo.search.problem import Problem
from neuroevo.settings.model import validate
from neuroevo.settings.plugins import provenance_of

CHAMPION, BEST_SCRIPT = "neat", "scripted"
"""As teachers: the main algorithm's champion, whichever algorithm that is, and the best scripted controller."""
_RELEASE_1_SEARCHES = ("Constant", "RandomSearch", "Mutation", "CmaEs")


@dataclass(frozen=True)
class Rival:
    trainer: Comparator | AlgorithmChoice
    teacher: Controller | str | None
    """A controller, CHAMPION or BEST_SCRIPT."""
    identity: Any
    """All that decides its results, apart from the run that it is compared with."""


def main_method(experiment: Experiment) -> str:
    """The name of the config's own algorithm, which the comparators face."""
    choices = [spec.algorithm for spec in experiment.populations]
    names = (one.name if one.method in experiment.config.comparators else one.method for one in choices)
    return "/".join(dict.fromkeys(names))


def comparator_entries(experiment: Experiment) -> dict[str, dict[str, Any]]:
    defaults = {name: {"use": name} for name in DEFAULT_COMPARATORS if name != main_method(experiment)}
    return experiment.config.comparators or defaults


def specialist_of(experiment: Experiment, problem: Problem) -> PopulationSpec:
    """Against a generalist too, each rival plays one scenario."""
    spec, scenario = next(spec for spec in experiment.populations if problem in spec.problems), problem.scenario
    shape = {"inputs": list(scenario.observations), "outputs": list(scenario.actions), "wirings": [], "substrate": None}
    return replace(spec, name=problem.label, problems=[problem], **shape)  # type: ignore[arg-type]


def load_rivals(raw: RawConfig, experiment: Experiment, problem: Problem) -> dict[str, Rival]:
    entries, own = comparator_entries(experiment), problem.settings.comparators
    if (main := main_method(experiment)) in entries:
        raise raw.error("comparators", f"'{main}' is the config's own algorithm. Leave it out, or give it another key.")
    for label in own.keys() - entries.keys() - COMPARATORS.built_in.keys():
        raise raw.error(f"scenarios.{problem.label}.comparators", f"'{label}' is not listed. {suggest(label, entries)}")
    spec = specialist_of(experiment, problem)
    return {label: _rival(raw, label, entry | own.get(label, {}), spec) for label, entry in entries.items()}


def _rival(raw: RawConfig, label: str, entry: dict[str, Any], spec: PopulationSpec) -> Rival:
    with raw.reporting_at(f"comparators.{label}"):
        use = COMPARATORS.resolve(str(entry["use"]), raw.folder)
        kind = COMPARATORS.load(use)
        if not (inspect.isclass(kind) and issubclass(kind, Comparator | Algorithm)):
            raise InputError(f"{entry['use']} must be a subclass of neuroevo.Algorithm or neuroevo.Comparator.")
        given = {key: value for key, value in entry.items() if key != "use"}
        params = validate(kind.Params, given, raw.source_of, ("comparators", label))
        identity = [_home_of(kind), kind.__qualname__, params.model_dump(mode="json")]
        code = provenance_of(COMPARATORS.target(use)).digests
        # The name of a file's module holds that one file's digest already.
        identity += [code] if len(code) > kind.__module__.startswith("user_code_") else []
        if issubclass(kind, Algorithm):
            choice = AlgorithmChoice(use, kind, params)
            algorithm = replace(spec, algorithm=choice).build(0)
            refuse_oversized(raw, spec, algorithm)
            refuse_beyond_memory(algorithm.memory(), "it", "Use a smaller population or network.")
            return Rival(choice, None, identity)
        comparator = kind(params)
        comparator.check(spec.problems[0].scenario)
    with raw.reporting_at(f"comparators.{label}.teacher"):
        return _taught(comparator, identity, raw.folder, spec.problems[0])


def _home_of(kind: type) -> str:
    """Finished trials are kept under a digest of this, so ours go by where release 1 had them."""
    if not kind.__module__.startswith("neuroevo."):
        return kind.__module__
    return f"neuroevo.comparators.{'search' if kind.__name__ in _RELEASE_1_SEARCHES else kind.__name__.lower()}"


def _taught(comparator: Comparator, identity: list[Any], folder: Path, problem: Problem) -> Rival:
    teacher = getattr(comparator.params, "teacher", None)
    if teacher is None or teacher.lower() in (CHAMPION, BEST_SCRIPT):
        return Rival(comparator, teacher and teacher.lower(), identity)
    if not teacher.lower().startswith(SCRIPTED):
        teacher = str(folder / Path(teacher).expanduser())
        if not Path(teacher).is_file():
            raise InputError(
                f"unknown teacher '{comparator.params.teacher}'. Give scripted, scripted:NAME, neat or a file."
            )
        identity = [*identity, Path(teacher).read_text("utf-8", "replace")]
    return Rival(comparator, controller_for(problem, teacher, problem.label), identity)
