"""A config with its scenarios and algorithms loaded, and every default filled in."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from importlib.util import find_spec
from operator import or_
from pathlib import Path
from typing import Any

import numpy as np

from neuroevo.algorithms.contract import ALGORITHMS, Algorithm, Setup
from neuroevo.algorithms.neat.settings import FROM_NEAT_CONFIG, STEP_KEYS, NeatSettings
from neuroevo.algorithms.neat.topologies import genes_in
from neuroevo.algorithms.neat_python.conversion import to_genomes
from neuroevo.config.choices import (
    AlgorithmChoice,
    OwnParts,
    choose_algorithm,
    load_own_parts,
    located,
)
from neuroevo.config.problem_setup import Functions, set_up_problem
from neuroevo.config.raw_config import GIVEN_GENOMES, RawConfig
from neuroevo.config.schema import RELEASE_1_ALGORITHM, Config, homes
from neuroevo.errors import USER_FAULTS, InputError, missing_extra
from neuroevo.memory import refuse_beyond_memory
from neuroevo.networks.formula import Formula
from neuroevo.networks.hyperneat import MOST_WEIGHTS, Substrate
from neuroevo.networks.layered import parameter_count
from neuroevo.networks.wiring import Wiring, generalist_wirings
from neuroevo.scenarios.registry import (
    EVAL_GENOME,
    GYM_PREFIX,
    is_outside_code,
    outside_wrappers,
)
from neuroevo.search.game_scorer import SIZES
from neuroevo.search.problem import Problem
from neuroevo.settings.model import validate
from neuroevo.settings.plugins import Provenance, describe, provenance_of, provenance_of_object
from neuroevo.stopwatch import Stopwatch

log = logging.getLogger(__name__)
GENERALIST = "generalist"
NETWORK_KEYS = ("feed_forward", "time_step", "activation_default", "output_activation")
"""The keys of the `neat` section that do not concern breeding."""
CPPN_DEFAULTS = {
    "activation_default": "random",
    "activation_options": ["gauss", "sin", "tanh", "abs", "identity"],
    "activation_mutate_rate": 0.02,
    "output_activation": "tanh",
    "weight_init_stdev": 0.5,
    "node_add_prob": 0.15,
}
"""A pattern needs functions that are symmetric or repeat."""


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
    substrate: Substrate | None = None
    """With one, the inputs and outputs are the CPPN's."""

    @property
    def formulas(self) -> Mapping[str, Formula]:
        return self.own.formulas

    def _metrics(self) -> dict[str, tuple[float, float]] | None:
        if not self.problems[0].evaluator_type.knows_its_metrics:
            return None
        return dict.fromkeys(SIZES, (0, math.inf)) | {
            f"{problem.label}." * bool(self.wirings) + name: problem.scenario.limits(name)
            for problem in self.problems
            for name in getattr(problem.scenario, "measures", problem.scenario.metrics)
        }

    def build(self, seed: int, watch: Stopwatch | None = None) -> Algorithm:
        shape = len(self.inputs), len(self.outputs)
        linear = not self.substrate and all(problem.scenario.linear_outputs for problem in self.problems)
        own = self.formulas, self.own.operators
        setup = Setup(
            self.name, *shape, self.size, seed, self.neat, *own, watch or Stopwatch(), linear, self._metrics()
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
    named = (
        [entry.use for entry in entries if is_outside_code(entry.use)]
        + [use for entry in entries for use in outside_wrappers(entry.wrappers)]
        + [use for entry in entries for stage in entry.stages for use in outside_wrappers(stage.wrappers)]
        + [entry.fitness or "" for entry in entries]
    )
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
    if config.tracking and not find_spec("tensorboardX"):
        raise missing_extra("`tracking: tensorboard`", "tensorboard")
    config = config.model_copy(update={"neat": _neat_section(raw, config)})
    given_size = config.population if "population" in raw.data else None
    algorithm = choose_algorithm(raw, config.algorithm, ["algorithm"], given_size)
    specialists = [_specialist(raw, config, label, algorithm, functions) for label in config.scenarios]
    problems = [spec.problems[0] for spec in specialists]
    if not config.comparators and not any(spec.algorithm.kind.uses_neat_section for spec in specialists):
        for key in raw.overrides:
            if (
                key.startswith("neat.")
                and key.removeprefix("neat.") not in NETWORK_KEYS
                and algorithm.use in ALGORITHMS.built_in
            ):
                log.warning("%s has no effect on %s. For NEAT, add --set algorithm=neat.", key, algorithm.name)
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
    found = reduce(or_, (game.provenance for game in (problem.scenario, *problem.stages)))
    found |= spec.algorithm.provenance | spec.own.provenance
    if problem.settings.fitness:
        return found | provenance_of(problem.settings.fitness)
    return found | provenance_of_object(problem.function) if problem.function else found


def _specialist(
    raw: RawConfig, config: Config, label: str, shared: AlgorithmChoice, functions: Functions
) -> PopulationSpec:
    settings, at, algorithm = config.scenarios[label], ("scenarios", label), shared
    own_neat, size = located(settings.neat, raw), settings.population or config.population
    shared_neat = config.neat.model_dump(exclude_defaults="time_step" in own_neat)
    shared_neat |= {} if own_neat.keys().isdisjoint(STEP_KEYS) else {"adapt_steps": None}
    neat = validate(NeatSettings, shared_neat | own_neat, raw.source_of, (*at, "neat"), homes())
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
    problem = set_up_problem(raw, config, label, functions, (neat, size, own.formulas), algorithm.kind.chooses_episodes)
    if (
        algorithm.entry == RELEASE_1_ALGORITHM
        and problem.scenario.name.startswith(GYM_PREFIX)
        and not settings.wrappers
    ):
        problem = replace(problem, records_interface=False)  # A stored run goes on with the same bytes.
    inputs, outputs = list(problem.scenario.observations), list(problem.scenario.actions)
    spec = PopulationSpec(label, [problem], size, algorithm, neat, own, inputs, outputs)
    if not config.encoding:
        return spec
    with raw.reporting_at("encoding"):
        substrate = _substrate(config, spec)
    return replace(spec, inputs=substrate.inputs, outputs=substrate.outputs, substrate=substrate)


def _substrate(config: Config, spec: PopulationSpec) -> Substrate:
    settings, scenario = config.encoding, spec.problems[0].scenario
    assert settings
    if config.mode == GENERALIST or not spec.neat.feed_forward:
        raise InputError("hyperneat needs `mode: specialists` and feed-forward genomes.")
    substrate = Substrate(
        settings.coordinates(scenario), settings.threshold, settings.most_weight, scenario.linear_outputs
    )
    if (weights := parameter_count(substrate.sizes)) > MOST_WEIGHTS:
        raise InputError(f"the substrate has {weights:,} weights, and the limit is {MOST_WEIGHTS:,}.")
    refuse_beyond_memory(
        24.0 * weights * spec.size * len(substrate.layers), "it", "Use a smaller substrate or population."
    )
    return substrate


def _neat_section(raw: RawConfig, config: Config) -> NeatSettings:
    """With the defaults that follow from other keys."""
    given, section = raw.data.get("neat") or {}, located(config.neat.model_dump(), raw)
    if config.encoding:
        section |= {key: value for key, value in CPPN_DEFAULTS.items() if key not in given}
    set_now = [key.removeprefix("neat.") for key in raw.overrides]
    if "adapt_steps" not in set_now and not {*STEP_KEYS}.isdisjoint(set_now):
        section.pop("adapt_steps", None)
    elif "adapt_steps" not in given and given.keys().isdisjoint(STEP_KEYS) and config.algorithm != RELEASE_1_ALGORITHM:
        section["adapt_steps"] = True
    return NeatSettings.model_validate(section)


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
