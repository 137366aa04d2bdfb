"""A config with its scenarios and algorithms loaded, and every default filled in."""

from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from neuroevo.algorithms.neat.topologies import genes_in
from neuroevo.algorithms.neat_python.conversion import to_genomes
from neuroevo.config.choices import AlgorithmChoice, choose_algorithm
from neuroevo.config.chosen import chosen_keys
from neuroevo.config.neat_section import load_own_functions, located, scenario_section, shared_section
from neuroevo.config.network_key import kind_of, with_network_resolved
from neuroevo.config.population_spec import PopulationSpec
from neuroevo.config.problem_setup import Functions, set_up_problem
from neuroevo.config.raw_config import GIVEN_GENOMES, RawConfig
from neuroevo.config.schema import GENERALIST, RELEASE_1_ALGORITHM, Config
from neuroevo.config.table_defaults import default_end, with_table_defaults
from neuroevo.engine.environment import environment
from neuroevo.errors import InputError, missing_extra
from neuroevo.memory import refuse_beyond_memory
from neuroevo.networks.hyperneat import MOST_WEIGHTS, Substrate
from neuroevo.networks.layered import parameter_count
from neuroevo.networks.wiring import generalist_wirings
from neuroevo.scenarios.registry import EVAL_GENOME, GYM_PREFIX
from neuroevo.search.function_scorer import ConfigRecipe
from neuroevo.search.problem import Problem
from neuroevo.settings.plugins import Provenance, provenance_of, provenance_of_object

BYTES_PER_SUBSTRATE_WEIGHT = 24.0


@dataclass(frozen=True)
class Experiment:
    config: Config
    populations: list[PopulationSpec]
    provenance: Provenance
    genomes: tuple[Any, ...] = ()
    """The neat-python genomes that were given for a warm start."""
    chosen: frozenset[str] = frozenset()
    """The dotted keys that the user has set."""

    @property
    def problems(self) -> list[Problem]:
        return [problem for spec in self.populations for problem in spec.problems]

    @cached_property
    def data(self) -> dict[str, Any]:
        return self.config.model_dump(mode="json")

    def environment(self) -> dict[str, str]:
        """The platform and the libraries' versions, with those that the user's code imports."""
        return environment() | self.provenance.versions

    def with_settings(self, **settings: Any) -> "Experiment":
        return replace(self, config=self.config.model_copy(update=settings))


def prepare(raw: RawConfig, functions: Functions | None = None) -> Experiment:
    functions = functions or Functions()
    raw = with_table_defaults(raw)
    raw = with_network_resolved(raw)
    config = raw.validated()
    _refuse_missing_extras(config)
    config = config.model_copy(update={"neat": shared_section(raw, config)})
    algorithm = choose_algorithm(raw, config.algorithm, ["algorithm"], _given_population(raw, config))

    specialists = [_specialist(raw, config, label, algorithm, functions) for label in config.scenarios]
    problems = [spec.problems[0] for spec in specialists]
    if functions.argument and all(problem.is_game for problem in problems):
        message = f"an {functions.argument} needs the scenario '{EVAL_GENOME}', as import-neat writes it."
        raise raw.error("scenarios", message)

    resolved = {
        "scenarios": {problem.label: problem.settings for problem in problems},
        "warm_start": _warm_sources(raw, config),
        "algorithm": algorithm.entry,
    }
    config = config.model_copy(update=resolved | default_end(config, problems))
    populations = [_generalist(raw, config, specialists)] if config.mode == GENERALIST else specialists
    provenance = Provenance()
    for spec in specialists:
        provenance |= _provenance(spec)
    return Experiment(config, populations, provenance, _given_genomes(raw, config), chosen_keys(raw, populations))


def _refuse_missing_extras(config: Config) -> None:
    if config.engine.backend_for(compiled=True) == "dask" and not find_spec("distributed"):
        raise missing_extra("The dask back end", "cluster")
    if config.tracking and not find_spec("tensorboardX"):
        raise missing_extra("`tracking: tensorboard`", "tensorboard")


def _given_population(raw: RawConfig, config: Config, own: int | None = None) -> dict[str, int]:
    """The `population` that the user has set, at the top or as a scenario's `own`. It is empty if they set none."""
    if own:
        return {"population": own}
    if "population" in raw.data:
        return {"population": config.population}
    return {}


def _warm_sources(raw: RawConfig, config: Config) -> list[str]:
    """The paths in `warm_start` as they work from any folder. Genomes that were passed as objects come last."""
    sources = []
    for source in config.warm_start:
        if source != GIVEN_GENOMES:
            sources.append(str((raw.folder / Path(source).expanduser()).resolve()))
        elif not raw.genomes:
            sources.append(source)
    if raw.genomes:
        sources.append(GIVEN_GENOMES)
    return sources


def _given_genomes(raw: RawConfig, config: Config) -> tuple[Any, ...]:
    """The genomes that were passed as objects: now, or when the run whose config this is was started."""
    if raw.genomes or GIVEN_GENOMES not in config.warm_start:
        return raw.genomes
    genes = genes_in(np.load(raw.folder / GIVEN_GENOMES))
    return tuple(to_genomes(genes, range(genes.size)))


def _provenance(spec: PopulationSpec) -> Provenance:
    (problem,) = spec.problems
    found = problem.scenario.provenance
    for stage in problem.stages:
        found |= stage.provenance
    found |= spec.algorithm.provenance | spec.own.provenance
    fitness = problem.settings.fitness
    if fitness:
        names_a_metric = ":" not in fitness
        return found if names_a_metric else found | provenance_of(fitness)
    if problem.function:
        return found | provenance_of_object(problem.function)
    return found


def _specialist(
    raw: RawConfig, config: Config, label: str, shared: AlgorithmChoice, functions: Functions
) -> PopulationSpec:
    settings = config.scenarios[label]
    own_neat = located(settings.neat, raw)
    neat = scenario_section(raw, config.neat, own_neat, label)
    own = load_own_functions(raw, neat, has_neat_config=functions.neat_config is not None)
    size = settings.population or config.population

    algorithm = _algorithm_of(raw, config, label, shared)
    own_algorithm = None if algorithm is shared else algorithm.entry
    settings = settings.model_copy(update={"neat": own_neat, "algorithm": own_algorithm})
    config = config.model_copy(update={"scenarios": {label: settings}})

    recipe = ConfigRecipe(neat, size, own.formulas)
    problem = set_up_problem(raw, config, label, functions, recipe, algorithm.traits.scenario_defaults)
    is_plain_gym = problem.scenario.name.startswith(GYM_PREFIX) and not settings.wrappers
    if is_plain_gym and algorithm.entry == RELEASE_1_ALGORITHM:
        # Release 1 recorded no interface, and its runs go on with the same bytes.
        problem = replace(problem, records_interface=False)

    spec = PopulationSpec(
        name=label,
        problems=[problem],
        size=size,
        algorithm=algorithm,
        neat=neat,
        own=own,
        inputs=list(problem.scenario.observations),
        outputs=list(problem.scenario.actions),
        single=(settings.precision or config.precision) == "single",
        kind=kind_of(raw, config, neat, label),
        dimensions=functions.dimensions,
    )
    if spec.is_built_by_neat_python and not spec.kind.is_in_neat_python:
        raise raw.error(
            "network", f"a fitness function builds neat-python's networks, which cannot be {spec.kind.use}."
        )
    if not config.encoding:
        return spec
    with raw.reporting_at("encoding"):
        substrate = _substrate(config, spec)
    return replace(spec, inputs=substrate.inputs, outputs=substrate.outputs, substrate=substrate)


def _algorithm_of(raw: RawConfig, config: Config, label: str, shared: AlgorithmChoice) -> AlgorithmChoice:
    """The shared algorithm, unless the scenario's entry changes it."""
    settings = config.scenarios[label]
    resizes_it = settings.population and "population" in shared.traits.from_config
    if not (settings.algorithm or resizes_it):
        return shared
    entry = settings.algorithm or {}
    if "use" not in entry:
        entry = config.algorithm | entry
    given = _given_population(raw, config, settings.population)
    return choose_algorithm(raw, entry, ("scenarios", label, "algorithm"), given)


def _substrate(config: Config, spec: PopulationSpec) -> Substrate:
    settings = config.encoding
    assert settings
    scenario = spec.problems[0].scenario
    if config.mode == GENERALIST or spec.kind.remembers:
        raise InputError("hyperneat needs `mode: specialists` and feed-forward genomes.")
    layers = settings.coordinates(scenario)
    substrate = Substrate(layers, settings.threshold, settings.most_weight, scenario.linear_outputs)
    weights = parameter_count(substrate.sizes)
    if weights > MOST_WEIGHTS:
        raise InputError(f"the substrate has {weights:,} weights, and the limit is {MOST_WEIGHTS:,}.")
    memory = BYTES_PER_SUBSTRATE_WEIGHT * weights * spec.size * len(layers)
    refuse_beyond_memory(memory, "it", "Use a smaller substrate or population.")
    return substrate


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
        inputs = [f"input_{index}" for index in range(max(len(spec.inputs) for spec in specialists))]
        inputs += [f"is_{problem.label}" for problem in problems]
        outputs = [f"output_{index}" for index in range(max(len(spec.outputs) for spec in specialists))]
    wirings = generalist_wirings(shapes, config.slots == "separate")
    return replace(specialists[0], name=GENERALIST, problems=problems, inputs=inputs, outputs=outputs, wirings=wirings)


def scale_needed(problem: Problem, reason: str, source: str) -> InputError:
    return InputError(
        f"{source}: scenarios.{problem.label}.scale: a generalist needs a common scale, and this scenario {reason}. "
        "Add `scale: [low, high]`, in fitness."
    )
