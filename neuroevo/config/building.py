"""Builds a population's task, selector and trainer from a config, which none of them sees."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from neuroevo.config.experiment import scale_needed
from neuroevo.config.population_spec import PopulationSpec
from neuroevo.config.schema import MAX_GENERATIONS, Config
from neuroevo.engine.engine import Engine
from neuroevo.networks.wiring import Wiring
from neuroevo.search.baselines import Baselines
from neuroevo.search.decoding import Decoder
from neuroevo.search.describing import Describer
from neuroevo.search.hall_of_fame import HallOfFame
from neuroevo.search.objective import Objective
from neuroevo.search.parts.episode_count import AUTO
from neuroevo.search.scenario_task import ScenarioTask
from neuroevo.search.schedule import ByCost, ByGenomes
from neuroevo.search.selector import Rules, Selector
from neuroevo.search.task import Task
from neuroevo.search.trainer import Trainer
from neuroevo.stopwatch import Stopwatch

BETTER_HALF = 0.5


def new_trainer(
    spec: PopulationSpec,
    config: Config,
    engine: Engine,
    watch: Stopwatch | None = None,
    baselines: Mapping[str, Baselines] | None = None,
) -> Trainer:
    """A trainer that has not been started. Only a generalist needs the `baselines`."""
    # A breeder's noise is estimated from its better half only: broken mutants inflate the variance between genomes.
    contenders = 1 if spec.algorithm.traits.has_favourite else BETTER_HALF
    task = new_task(spec, config, engine, baselines, contenders)
    selector = new_selector(spec, task, spec.algorithm.method, config.keep_best, _rules(spec, config))
    algorithm = spec.build(config.seed, watch, config.budget)
    decoder = Decoder(algorithm, spec.substrate)
    return Trainer(algorithm, decoder, task, selector, spec.algorithm.name, config.candidates)


def new_task(
    spec: PopulationSpec,
    config: Config,
    engine: Engine,
    baselines: Mapping[str, Baselines] | None = None,
    contenders: float = 1,
) -> Task:
    objective = Objective(spec.problems, config.target)
    if spec.wirings:
        objective = replace(objective, combine=config.combine, scales=_scales(spec, baselines or {}))
    wirings: Sequence[Wiring | None] = spec.wirings or [None]
    scenarios = [
        ScenarioTask(problem, engine, wiring, contenders)
        for problem, wiring in zip(spec.problems, wirings, strict=True)
    ]
    return Task(objective, scenarios, config.budget, spec.algorithm.traits.wanted_generations)


def _scales(spec: PopulationSpec, baselines: Mapping[str, Baselines]) -> dict[str, tuple[float, float]]:
    scales = {}
    for problem in spec.problems:
        scale = problem.settings.scale or baselines[problem.label].fitness_scale
        if not scale:
            raise scale_needed(problem, "has no scripted controller that beats idle", "the config")
        scales[problem.label] = scale
    return scales


def new_selector(spec: PopulationSpec, task: Task, method: str, keep_best: int, rules: Rules) -> Selector:
    describer = Describer(task.objective, method, spec.inputs, spec.outputs)
    return Selector(task, HallOfFame(describer, keep_best), rules)


def charges_by_length(config: Config) -> bool:
    """Whether the budget charges episodes by their length. A champion's may cost far more than those of training."""
    return config.budget is not None and config.budget.unit != "episodes"


def _rules(spec: PopulationSpec, config: Config) -> Rules:
    traits = spec.algorithm.traits
    is_noisy = any(problem.settings.episodes == AUTO for problem in spec.problems)
    if not (is_noisy or charges_by_length(config)):
        return Rules(ByGenomes(spec.size), config.candidates, traits.prefers_newest, config.patience)
    # In a noisy game, a distribution's best sample is mostly lucky, so only its mean is validated.
    candidates = 1 if is_noisy and traits.has_favourite else config.candidates
    has_stages = any(problem.stages for problem in spec.problems)
    may_end_early = config.generations < MAX_GENERATIONS or bool(config.time_limit or config.patience) or has_stages
    return Rules(ByCost(candidates, may_end_early), candidates, traits.prefers_newest, config.patience)
