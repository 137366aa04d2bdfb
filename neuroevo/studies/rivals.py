"""The `comparators` of a config, loaded and checked before any work starts."""

import inspect
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from neuroevo.algorithms.comparator import COMPARATORS, DEFAULT_COMPARATORS, Comparator, Taught
from neuroevo.algorithms.contract import Algorithm
from neuroevo.algorithms.imitation.dagger import LABELS
from neuroevo.algorithms.practice import LearnsFromRewards
from neuroevo.algorithms.traits import traits_of
from neuroevo.compat.practice import warn_of_other_terms
from neuroevo.config.choices import AlgorithmChoice
from neuroevo.config.experiment import Experiment
from neuroevo.config.limits import refuse_oversized
from neuroevo.config.named import SCRIPTED, controller_for
from neuroevo.config.neat_section import without_cppn_defaults
from neuroevo.config.population_spec import PopulationSpec
from neuroevo.config.raw_config import RawConfig
from neuroevo.errors import InputError, suggest
from neuroevo.memory import refuse_beyond_memory
from neuroevo.networks.controller import Controller
from neuroevo.search.problem import Problem
from neuroevo.settings.model import Settings, validate
from neuroevo.settings.plugins import provenance_of
from neuroevo.studies.terms import NEW_TERMS, has_new_terms, revisions_of

CHAMPION = "neat"
"""As a teacher: the main algorithm's champion, whichever algorithm that is."""
BEST_SCRIPT = "scripted"
_RELEASE_1_SEARCHES = ("Constant", "RandomSearch", "Mutation", "CmaEs")


@dataclass(frozen=True)
class Rival:
    trainer: Comparator | AlgorithmChoice
    teacher: Controller | str | None
    """A controller, CHAMPION or BEST_SCRIPT."""
    identity: Any
    """All that decides its results, apart from the run that it is compared with."""
    spec: PopulationSpec | None = None
    """For an algorithm: the population that it evolves."""
    refusal: str = ""
    """Why it cannot play this scenario, if it cannot."""


def main_method(experiment: Experiment) -> str:
    """The name of the config's own algorithm, which the comparators face."""
    names = []
    for spec in experiment.populations:
        is_taken = spec.algorithm.method in experiment.config.comparators
        names.append(spec.algorithm.name if is_taken else spec.algorithm.method)
    return "/".join(dict.fromkeys(names))


def comparator_entries(experiment: Experiment) -> dict[str, dict[str, Any]]:
    if experiment.config.comparators:
        return experiment.config.comparators
    entries: dict[str, dict[str, Any]] = {name: {"use": name} for name in DEFAULT_COMPARATORS}
    # The config's population was not chosen with this rival in mind, so it follows its own rule.
    entries["cmaes"]["population"] = None
    if all(LABELS in problem.scenario.datasets for problem in experiment.problems):
        entries["trees"] = {"use": "trees"}
    entries.pop(main_method(experiment), None)
    return entries


def specialist_of(experiment: Experiment, problem: Problem) -> PopulationSpec:
    """The population that a rival evolves. It plays one scenario, also against a generalist, and it has no CPPN."""
    spec = next(spec for spec in experiment.populations if problem in spec.problems)
    return replace(
        spec,
        name=problem.label,
        problems=[problem],
        neat=without_cppn_defaults(spec.neat) if spec.substrate else spec.neat,
        inputs=list(problem.scenario.observations),
        outputs=list(problem.scenario.actions),
        wirings=[],
        substrate=None,
    )


def rivals_by_scenario(raw: RawConfig, experiment: Experiment) -> dict[str, dict[str, Rival]]:
    """Returns the rivals by scenario and then by method. It raises for one that can play none of the scenarios."""
    rivals = {problem.label: load_rivals(raw, experiment, problem) for problem in experiment.problems}
    for method in comparator_entries(experiment):
        refusals = [by_method[method].refusal for by_method in rivals.values()]
        if all(refusals):
            raise raw.error(f"comparators.{method}", refusals[0])
    return rivals


def load_rivals(raw: RawConfig, experiment: Experiment, problem: Problem) -> dict[str, Rival]:
    entries = comparator_entries(experiment)
    main = main_method(experiment)
    if main in entries:
        raise raw.error("comparators", f"'{main}' is the config's own algorithm. Leave it out, or give it another key.")
    own = problem.settings.comparators
    for label in own:
        if label not in entries and label not in COMPARATORS.built_in:
            message = f"'{label}' is not listed. {suggest(label, entries)}"
            raise raw.error(f"scenarios.{problem.label}.comparators", message)
    return {
        label: _rival(raw, label, entry | own.get(label, {}), experiment, problem) for label, entry in entries.items()
    }


def _rival(raw: RawConfig, label: str, entry: dict[str, Any], experiment: Experiment, problem: Problem) -> Rival:
    spec = specialist_of(experiment, problem)
    with raw.reporting_at(f"comparators.{label}"):
        use = COMPARATORS.resolve(str(entry["use"]), raw.folder)
        kind = COMPARATORS.load(use)
        if not (inspect.isclass(kind) and issubclass(kind, Comparator | Algorithm)):
            raise InputError(f"{entry['use']} must be a subclass of neuroevo.Algorithm or neuroevo.Comparator.")
        given = {key: value for key, value in entry.items() if key != "use"}
        if issubclass(kind, Algorithm):
            given = _from_config(kind, experiment, problem) | given
        params = validate(kind.Params, given, raw.source_of, ("comparators", label))
        identity = _identity(use, kind, params)
        if issubclass(kind, Algorithm):
            spec = replace(spec, algorithm=AlgorithmChoice(use, kind, params))
            algorithm = spec.build(seed=0, budget=experiment.config.budget)
            refuse_oversized(raw, spec, algorithm)
            refuse_beyond_memory(algorithm.memory(), "it", "Use a smaller population or network.")
            if experiment.config.encoding or has_new_terms(spec):
                identity.append(NEW_TERMS)
            identity += revisions_of([spec])
            return Rival(spec.algorithm, None, identity, spec)
        comparator = kind(params)
        try:
            comparator.check(problem.scenario)
        except InputError as error:
            if label in problem.settings.comparators:  # Settings that were written for this scenario must suit it.
                raise
            return Rival(comparator, None, identity, refusal=str(error))
        if isinstance(comparator, LearnsFromRewards):
            warn_of_other_terms(label, spec)
        if problem.stages and not isinstance(params, Taught):
            identity.append(NEW_TERMS)
    with raw.reporting_at(f"comparators.{label}.teacher"):
        return _taught(comparator, identity, raw.folder, problem)


def _from_config(kind: type[Algorithm], experiment: Experiment, problem: Problem) -> dict[str, int]:
    """A `population` that the user has set applies to a rival just as it would to the main algorithm."""
    if "population" not in traits_of(kind).from_config:
        return {}
    if problem.settings.population:
        return {"population": problem.settings.population}
    if "population" in experiment.chosen:
        return {"population": experiment.config.population}
    return {}


def _identity(use: str, kind: type, params: Settings) -> list[Any]:
    identity = [_home_of(kind), kind.__qualname__, params.model_dump(mode="json")]
    digests = provenance_of(COMPARATORS.target(use)).digests
    # The name of a file's module holds that one file's digest already.
    digests_in_name = 1 if kind.__module__.startswith("user_code_") else 0
    if len(digests) > digests_in_name:
        identity.append(digests)
    return identity


def _home_of(kind: type) -> str:
    """Finished trials are kept under a digest of this, so ours go by where release 1 had them."""
    if not kind.__module__.startswith("neuroevo."):
        return kind.__module__
    module = "search" if kind.__name__ in _RELEASE_1_SEARCHES else kind.__name__.lower()
    return f"neuroevo.comparators.{module}"


def _taught(comparator: Comparator, identity: list[Any], folder: Path, problem: Problem) -> Rival:
    teacher = getattr(comparator.params, "teacher", None)
    if teacher is None:
        return Rival(comparator, None, identity)
    if teacher.lower() in (CHAMPION, BEST_SCRIPT):
        return Rival(comparator, teacher.lower(), identity)
    if not teacher.lower().startswith(SCRIPTED):
        teacher = str(folder / Path(teacher).expanduser())
        if not Path(teacher).is_file():
            raise InputError(
                f"unknown teacher '{comparator.params.teacher}'. Give scripted, scripted:NAME, neat or a file."
            )
        identity = [*identity, Path(teacher).read_text("utf-8", "replace")]
    return Rival(comparator, controller_for(problem, teacher, problem.label), identity)
