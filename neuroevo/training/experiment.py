"""A config with its scenarios and algorithms loaded, and every default filled in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from importlib.util import find_spec
from operator import or_
from pathlib import Path
from typing import Any

import numpy as np

from neuroevo.algorithms.contract import ALGORITHMS, Algorithm, Setup
from neuroevo.algorithms.neat.settings import FROM_NEAT_CONFIG, NeatSettings
from neuroevo.algorithms.neat.topologies import genes_in
from neuroevo.algorithms.neat_python.conversion import to_genomes
from neuroevo.errors import USER_FAULTS, InputError, missing_extra
from neuroevo.networks.formula import Formula
from neuroevo.networks.wiring import Wiring, generalist_wirings
from neuroevo.scenarios.contract import Signature
from neuroevo.scenarios.registry import (
    EVAL_GENOME,
    EVAL_GENOMES,
    FUNCTIONS,
    is_outside_code,
    load_scenario,
    resolve_scenario,
)
from neuroevo.settings.model import validate
from neuroevo.settings.plugins import Provenance, describe, locate, provenance_of, provenance_of_object
from neuroevo.stopwatch import Stopwatch
from neuroevo.training.choices import (
    AlgorithmChoice,
    OwnParts,
    choose_algorithm,
    load_function,
    load_own_parts,
    located,
)
from neuroevo.training.config import Config, homes
from neuroevo.training.config_file import GIVEN_GENOMES, RawConfig
from neuroevo.training.evaluator import Evaluator
from neuroevo.training.function_evaluator import FunctionSignature, GenerationEvaluator, GenomeEvaluator
from neuroevo.training.game_evaluator import GameEvaluator
from neuroevo.training.problem import Problem

GENERALIST = "generalist"


@dataclass(frozen=True)
class Functions:
    """A neat-python fitness function that is passed from Python, since a config cannot hold one."""

    eval_genome: Callable[..., Any] | None = None
    eval_genomes: Callable[..., Any] | None = None
    evaluator_type: type[Evaluator] | None = None
    neat_config: Any = None
    """For `Population` and `Search`, which call the user in their own way."""

    @property
    def argument(self) -> str:
        return "eval_genome" if self.eval_genome else "eval_genomes" if self.eval_genomes or self.evaluator_type else ""


@dataclass(frozen=True)
class PopulationSpec:
    """One population: the games that its genomes play, their inputs and outputs, and how they are searched."""

    name: str
    problems: list[Problem]
    size: int
    algorithm: AlgorithmChoice
    neat: NeatSettings
    own: OwnParts
    inputs: list[str]
    outputs: list[str]
    wirings: list[Wiring] = field(default_factory=list)
    """A generalist's."""

    @property
    def formulas(self) -> Mapping[str, Formula]:
        return self.own.formulas

    def build(self, seed: int, watch: Stopwatch | None = None) -> Algorithm:
        shape = len(self.inputs), len(self.outputs)
        setup = Setup(
            self.name, *shape, self.size, seed, self.neat, self.formulas, self.own.operators, watch or Stopwatch()
        )
        try:
            return self.algorithm.kind(self.algorithm.params, setup)
        except InputError:
            raise
        except USER_FAULTS as error:
            raise InputError(f"The algorithm {self.algorithm.name} could not be built: {describe(error)}") from error


@dataclass(frozen=True)
class Experiment:
    config: Config
    populations: list[PopulationSpec]
    provenance: Provenance
    genomes: tuple[Any, ...] = ()
    """neat-python's, which were given for a warm start."""

    @property
    def problems(self) -> list[Problem]:
        return [problem for spec in self.populations for problem in spec.problems]

    @cached_property
    def data(self) -> dict[str, Any]:
        return self.config.model_dump(mode="json")

    def with_settings(self, **settings: Any) -> "Experiment":
        return replace(self, config=self.config.model_copy(update=settings))


def outside_code(config: Config) -> list[str]:
    """What preparing a resolved config would import, other than this package."""
    entries = config.scenarios.values()
    named = [entry.use for entry in entries if is_outside_code(entry.use)] + [entry.fitness or "" for entry in entries]
    algorithms = [str((one or {}).get("use", "neat")) for one in (config.algorithm, *(e.algorithm for e in entries))]
    parts = [
        str(one)
        for section in (dict(config.neat), *(entry.neat for entry in entries))
        for value in section.values()
        for one in np.ravel(value)
    ]
    named += [use for use in algorithms if use.lower() not in ALGORITHMS.built_in]
    named += [part for part in parts if ":" in part and not part.startswith(FROM_NEAT_CONFIG)]
    return list(dict.fromkeys(filter(None, named)))


def prepare(raw: RawConfig, functions: Functions | None = None) -> Experiment:
    config, functions = raw.validated(), functions or Functions()
    if config.engine.backend_for(compiled=True) == "dask" and not find_spec("distributed"):
        raise missing_extra("The dask back end", "cluster")
    config = config.model_copy(update={"neat": NeatSettings.model_validate(located(config.neat.model_dump(), raw))})
    given_size = config.population if "population" in raw.data else None
    algorithm = choose_algorithm(raw, config.algorithm, ["algorithm"], given_size)
    specialists = [_specialist(raw, config, label, algorithm, functions) for label in config.scenarios]
    problems = [spec.problems[0] for spec in specialists]
    if functions.argument and all(problem.is_game for problem in problems):
        raise raw.error(
            "scenarios", f"an {functions.argument} needs the scenario '{EVAL_GENOME}', as import-neat writes it."
        )
    warm_start = [
        source if source == GIVEN_GENOMES else str((raw.folder / Path(source).expanduser()).resolve())
        for source in config.warm_start
        if source != GIVEN_GENOMES or not raw.genomes
    ] + [GIVEN_GENOMES] * bool(raw.genomes)
    scenarios = {problem.label: problem.settings for problem in problems}
    config = config.model_copy(update={"scenarios": scenarios, "warm_start": warm_start, "algorithm": algorithm.entry})
    populations = [_generalist(raw, config, specialists)] if config.mode == GENERALIST else specialists
    return Experiment(config, populations, reduce(or_, map(_provenance, specialists)), _given_genomes(raw, config))


def _given_genomes(raw: RawConfig, config: Config) -> tuple[Any, ...]:
    if raw.genomes or GIVEN_GENOMES not in config.warm_start:
        return raw.genomes
    genes = genes_in(np.load(raw.folder / GIVEN_GENOMES))
    return tuple(to_genomes(genes, range(genes.size)))


def _provenance(spec: PopulationSpec) -> Provenance:
    (problem,) = spec.problems
    found = problem.scenario.provenance | spec.algorithm.provenance | spec.own.provenance
    if problem.settings.fitness:
        return found | provenance_of(problem.settings.fitness)
    return found | provenance_of_object(problem.function) if problem.function else found


def _specialist(
    raw: RawConfig, config: Config, label: str, shared: AlgorithmChoice, functions: Functions
) -> PopulationSpec:
    settings, at, algorithm = config.scenarios[label], ("scenarios", label), shared
    own_neat, size = located(settings.neat, raw), settings.population or config.population
    neat = validate(NeatSettings, config.neat.model_dump() | own_neat, raw.source_of, (*at, "neat"), homes())
    own = load_own_parts(raw, neat, functions.neat_config is not None)
    if settings.algorithm or (settings.population and shared.kind.sizes_its_population):
        entry = settings.algorithm or {}
        given_size = size if settings.population or "population" in raw.data else None
        algorithm = choose_algorithm(
            raw, entry if "use" in entry else config.algorithm | entry, (*at, "algorithm"), given_size
        )
    settings = settings.model_copy(
        update={"neat": own_neat, "algorithm": None if algorithm is shared else algorithm.entry}
    )
    config = config.model_copy(update={"scenarios": {label: settings}})
    problem = _problem(raw, config, label, functions, (neat, size, own.formulas))
    inputs, outputs = list(problem.scenario.observations), list(problem.scenario.actions)
    return PopulationSpec(label, [problem], size, algorithm, neat, own, inputs, outputs)


def _problem(raw: RawConfig, config: Config, label: str, functions: Functions, recipe: tuple[Any, ...]) -> Problem:
    """`recipe` is what a fitness function's neat.Config is made from."""
    settings, at = config.scenarios[label], ("scenarios", label, "params")
    with raw.reporting_at(f"scenarios.{label}.fitness"):
        if settings.fitness and ":" not in settings.fitness:
            raise InputError(
                "name a function as file.py:function. A scenario's own `fitness` parameter goes under `params`."
            )
        reference = settings.fitness and locate(settings.fitness, raw.folder)
        function = load_function(reference) if reference else None
    with raw.reporting_at(f"scenarios.{label}"):
        use, evaluator_type = resolve_scenario(settings.use, raw.folder), GameEvaluator
        if use in FUNCTIONS:
            use = functions.argument.replace("_", "-") or use
            function, evaluator_type = _function(use, function, functions, config)  # type: ignore[assignment]
            params = validate(FunctionSignature.Params, settings.params, raw.source_of, at)
            scenario: Signature = FunctionSignature(use, params, *recipe)
            vars(scenario).update({"config": functions.neat_config} if functions.neat_config else {})
        else:
            scenario = load_scenario(use, settings.params, raw.source_of, at, raw.folder)
    target = settings.target if settings.target is not None else config.target
    if isinstance(target, dict) and list(target) != [scenario.headline]:
        raise raw.error("target", f"{label} takes a fitness, or {{{scenario.headline}: value}}.")
    counts = zip(("episodes", "validation_episodes", "test_episodes"), scenario.default_episodes, strict=True)
    resolved = {key: getattr(settings, key) or default for key, default in counts}
    resolved |= {"use": use, "fitness": reference, "params": scenario.params.model_dump(mode="json")}
    settings = settings.model_copy(update=resolved)
    return Problem(label, scenario, settings, evaluator_type, function, config.seed, config.fixed_episodes)


def _function(use: str, named: Any, functions: Functions, config: Config) -> tuple[Any, type[Evaluator]]:
    function, argument = functions.eval_genome or functions.eval_genomes or named, use.replace("-", "_")
    (settings,) = config.scenarios.values()
    if not (function or functions.evaluator_type):
        raise InputError(f"name your function with `fitness: script.py:{argument}`, or pass `{argument}=` in Python.")
    if functions.eval_genome and functions.eval_genomes:
        raise InputError("pass either eval_genome or eval_genomes.")
    if config.precision != "double" and function:
        raise InputError(f"an {argument} builds its own networks, so `precision` must be double.")
    if use == EVAL_GENOMES and (settings.episodes or 1) > 1:
        raise InputError("eval_genomes is called once a generation, so `episodes` must be 1.")
    return function, functions.evaluator_type or (GenerationEvaluator if use == EVAL_GENOMES else GenomeEvaluator)


def _generalist(raw: RawConfig, config: Config, specialists: list[PopulationSpec]) -> PopulationSpec:
    problems = [spec.problems[0] for spec in specialists]
    for problem in problems:
        if not problem.is_game:
            raise raw.error("mode", "an eval_genome builds its own network, so it needs `specialists`.")
        if not problem.game.scripted and not problem.settings.scale:
            raise scale_needed(problem, "has no scripted controller but idle", raw.source)
    shapes = [(len(spec.inputs), len(spec.outputs)) for spec in specialists]
    if config.slots == "separate":
        inputs = [f"{spec.name}.{name}" for spec in specialists for name in spec.inputs]
        outputs = [f"{spec.name}.{name}" for spec in specialists for name in spec.outputs]
    else:
        widest, most_actions = map(max, zip(*shapes, strict=True))
        inputs = [*(f"input_{index}" for index in range(widest)), *(f"is_{problem.label}" for problem in problems)]
        outputs = [f"output_{index}" for index in range(most_actions)]
    wirings = generalist_wirings(shapes, config.slots == "separate")
    return replace(specialists[0], name=GENERALIST, problems=problems, inputs=inputs, outputs=outputs, wirings=wirings)


def scale_needed(problem: Problem, reason: str, source: str) -> InputError:
    return InputError(
        f"{source}: scenarios.{problem.label}.scale: a generalist needs a common scale, and this scenario {reason}. "
        "Add `scale: [low, high]`, in fitness."
    )
