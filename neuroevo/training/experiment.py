"""A config with its scenarios loaded and every default filled in."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.errors import InputError, missing_extra
from neuroevo.networks.network import Wiring, generalist_wirings
from neuroevo.numerics.seeds import Split
from neuroevo.scenarios.contract import Scenario
from neuroevo.scenarios.registry import EVAL_GENOME, is_outside_code, load_scenario, resolve_scenario
from neuroevo.settings.model import validate
from neuroevo.settings.plugins import file_of, load_object, locate
from neuroevo.training.config import MAX_EPISODES_AT_ONCE, MAX_FIRST_LINKS, Config, ScenarioSettings, homes
from neuroevo.training.config_file import RawConfig
from neuroevo.training.eval_genome import EvalGenome, EvalGenomeFunction
from neuroevo.training.problem import Problem

GENERALIST = "generalist"


@dataclass(frozen=True)
class PopulationSpec:
    """One population: the games that its genomes play, and their inputs and outputs."""

    name: str
    problems: list[Problem]
    size: int
    neat: NeatSettings
    wirings: list[Wiring]
    inputs: list[str]
    outputs: list[str]


@dataclass(frozen=True)
class Experiment:
    config: Config
    populations: list[PopulationSpec]
    input_files: dict[str, bytes]
    """Copies of the data files that parameters name, by file name."""
    code_hashes: dict[str, str]
    """The SHA-256 of each user's file that the config names."""

    @property
    def problems(self) -> list[Problem]:
        return [problem for spec in self.populations for problem in spec.problems]

    @cached_property
    def data(self) -> dict[str, Any]:
        return self.config.model_dump(mode="json")


def outside_code(config: Config) -> list[str]:
    """What preparing a resolved config would import, other than this package."""
    scenarios = [settings.use for settings in config.scenarios.values() if is_outside_code(settings.use)]
    return scenarios + [settings.fitness for settings in config.scenarios.values() if settings.fitness]


def prepare(raw: RawConfig, eval_genome: EvalGenomeFunction | None = None) -> Experiment:
    config = raw.validated()
    if config.engine.backend_for(compiled=True) == "dask" and not find_spec("distributed"):
        raise missing_extra("The dask back end", "cluster")
    problems = [_problem(raw, config, label, eval_genome) for label in config.scenarios]
    if eval_genome and not any(isinstance(problem.scenario, EvalGenome) for problem in problems):
        raise InputError(f"{raw.source}: an eval_genome needs the scenario '{EVAL_GENOME}', as import-neat writes it.")
    input_files = _input_files(config, raw.folder)
    warm_start = [str((raw.folder / Path(source).expanduser()).resolve()) for source in config.warm_start]
    scenarios = {problem.label: problem.settings for problem in problems}
    config = config.model_copy(update={"scenarios": scenarios, "warm_start": warm_start})
    if config.mode == GENERALIST:
        populations = [_generalist(raw, config, problems)]
    else:
        populations = [_specialist(raw, config, problem) for problem in problems]
    _refuse_oversized(raw, config, populations)
    files = [file for reference in outside_code(config) if (file := file_of(reference))]
    code_hashes = {str(file): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
    return Experiment(config, populations, input_files, code_hashes)


def _input_files(config: Config, folder: Path) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for label, settings in config.scenarios.items():
        named = settings.params.get("course")
        if isinstance(named, str | Path) and (course := folder / Path(named).expanduser()).is_file():
            files[f"{label}-{course.name}" if course.name in files else course.name] = course.read_bytes()
    return files


@contextmanager
def reported_at(raw: RawConfig, key: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if str(error).startswith(raw.source):
            raise
        raise InputError(f"{raw.source}: {key}: {error}") from error.__cause__


def _problem(raw: RawConfig, config: Config, label: str, eval_genome: EvalGenomeFunction | None) -> Problem:
    settings, at = config.scenarios[label], ("scenarios", label, "params")
    with reported_at(raw, f"scenarios.{label}.fitness"):
        fitness_reference, fitness = _own_fitness(settings, raw.folder)
    with reported_at(raw, f"scenarios.{label}"):
        use = resolve_scenario(settings.use, raw.folder)
        if use == EVAL_GENOME:
            if not (eval_genome or fitness):
                raise InputError(
                    "name your function with `fitness: script.py:eval_genome`, or pass `eval_genome=` in Python."
                )
            params = validate(EvalGenome.Params, settings.params, raw.source, at)
            neat, size = _neat_of(raw, config, label), settings.population or config.population
            scenario: Scenario = EvalGenome(params, eval_genome or fitness, neat, size)
            fitness = None
        else:
            scenario = load_scenario(use, settings.params, raw.source, at, raw.folder)
    target = settings.target if settings.target is not None else config.target
    if isinstance(target, dict) and list(target) != [scenario.headline]:
        raise InputError(f"{raw.source}: target: {label} takes a fitness, or {{{scenario.headline}: value}}.")
    counts = zip(("episodes", "validation_episodes", "test_episodes"), scenario.default_episodes, strict=True)
    resolved = {key: getattr(settings, key) or default for key, default in counts}
    resolved |= {"use": use, "fitness": fitness_reference, "params": scenario.params.model_dump(mode="json")}
    return Problem(label, scenario, settings.model_copy(update=resolved), fitness, config.seed, config.fixed_episodes)


def _own_fitness(settings: ScenarioSettings, folder: Path) -> tuple[str | None, Any]:
    if settings.fitness is None:
        return None, None
    if ":" not in settings.fitness:
        raise InputError(
            "name a function as file.py:function. A scenario's own `fitness` parameter goes under `params`."
        )
    reference = locate(settings.fitness, folder)
    function = load_object(reference)
    if not callable(function):
        raise InputError(f"{reference} is not a function.")
    return reference, function


def _neat_of(raw: RawConfig, config: Config, label: str) -> NeatSettings:
    merged = config.neat.model_dump() | config.scenarios[label].neat
    return validate(NeatSettings, merged, raw.source, ("scenarios", label, "neat"), homes())


def _specialist(raw: RawConfig, config: Config, problem: Problem) -> PopulationSpec:
    inputs, outputs = list(problem.scenario.observations), list(problem.scenario.actions)
    size, neat = problem.settings.population or config.population, _neat_of(raw, config, problem.label)
    return PopulationSpec(
        problem.label, [problem], size, neat, [Wiring.direct(len(inputs), len(outputs))], inputs, outputs
    )


def _generalist(raw: RawConfig, config: Config, problems: list[Problem]) -> PopulationSpec:
    for problem in problems:
        if isinstance(problem.scenario, EvalGenome):
            raise InputError(f"{raw.source}: mode: an eval_genome builds its own network, so it needs `specialists`.")
        if not problem.scenario.scripted and not problem.settings.scale:
            raise scale_needed(problem, "has no scripted controller but idle", raw.source)
    shapes = [(len(problem.scenario.observations), len(problem.scenario.actions)) for problem in problems]
    if config.slots == "separate":
        inputs = [f"{problem.label}.{name}" for problem in problems for name in problem.scenario.observations]
        outputs = [f"{problem.label}.{name}" for problem in problems for name in problem.scenario.actions]
    else:
        widest, most_actions = map(max, zip(*shapes, strict=True))
        inputs = [
            *(f"input_{index}" for index in range(widest)),
            *(f"is_{problem.label}" for problem in problems),
        ]
        outputs = [f"output_{index}" for index in range(most_actions)]
    wirings = generalist_wirings(shapes, config.slots == "separate")
    return PopulationSpec(GENERALIST, problems, config.population, config.neat, wirings, inputs, outputs)


def scale_needed(problem: Problem, reason: str, source: str) -> InputError:
    return InputError(
        f"{source}: scenarios.{problem.label}.scale: a generalist needs a common scale, and this scenario {reason}. "
        "Add `scale: [low, high]`, in fitness."
    )


def _refuse_oversized(raw: RawConfig, config: Config, populations: list[PopulationSpec]) -> None:
    episodes = sum(
        max(
            spec.size * problem.episodes(Split.TRAIN),
            config.candidates * problem.episodes(Split.VALIDATION),
        )
        for spec in populations
        for problem in spec.problems
    )
    if episodes > MAX_EPISODES_AT_ONCE:
        raise InputError(
            f"{raw.source}: population x episodes is {episodes:,}, over the limit of {MAX_EPISODES_AT_ONCE:,}."
        )
    for spec in populations:
        inputs, hidden, outputs = len(spec.inputs), spec.neat.num_hidden, len(spec.outputs)
        if spec.size * ((inputs + outputs) * hidden + inputs * outputs) > MAX_FIRST_LINKS:
            raise InputError(
                f"{raw.source}: population x links is over the limit of {MAX_FIRST_LINKS:,}. See num_hidden."
            )
        if spec.neat.population_elites(spec.size) >= spec.size:
            raise InputError(f"{raw.source}: neat.population_elitism: must be below the population, {spec.size}.")
