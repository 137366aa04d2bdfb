"""Refusing an experiment that is too large, or whose budget is too small, before any work starts."""

from neuroevo.algorithms.contract import Algorithm
from neuroevo.algorithms.neat.topologies import TopologySearch
from neuroevo.config.experiment import Experiment, prepare
from neuroevo.config.population_spec import PopulationSpec
from neuroevo.config.problem_setup import Functions
from neuroevo.config.raw_config import RawConfig
from neuroevo.errors import InputError
from neuroevo.memory import refuse_beyond_memory
from neuroevo.numerics.seeds import Split
from neuroevo.settings.budget import Budget, Cost

MAX_EPISODES_AT_ONCE = 10_000_000
"""Population times episodes, over all scenarios."""
MAX_FIRST_LINKS = 20_000_000
BYTES_PER_EPISODE = 128


def prepare_to_run(raw: RawConfig, functions: Functions | None = None) -> Experiment:
    experiment = prepare(raw, functions)
    config = experiment.config
    episodes = 0
    memory = 0.0
    for spec in experiment.populations:
        with raw.reporting_at("algorithm"):
            algorithm = spec.build(config.seed, budget=config.budget)
        training = algorithm.population * episodes_each(spec, Split.TRAIN)
        validation = config.candidates * episodes_each(spec, Split.VALIDATION)
        episodes += max(training, validation)
        if episodes > MAX_EPISODES_AT_ONCE:
            raise InputError(
                f"{raw.source}: population x episodes is {episodes:,}, over the limit of {MAX_EPISODES_AT_ONCE:,}."
            )
        if config.budget:
            _refuse_unfit_budget(raw, config.budget, spec, training + validation)
        refuse_oversized(raw, spec, algorithm)
        memory += algorithm.memory() + training * BYTES_PER_EPISODE
    refuse_beyond_memory(memory, f"{raw.source}: this run", "Use a smaller population or network.")
    return experiment


def _refuse_unfit_budget(raw: RawConfig, budget: Budget, spec: PopulationSpec, first_episodes: int) -> None:
    """An episode takes at least one step. The trainer says so if the first generation turns out to take too much."""
    if budget.steps and spec.is_built_by_neat_python:
        raise raw.error("budget", "a fitness function plays its own games, so only episodes or seconds can be counted.")
    if budget.share(Cost(episodes=first_episodes, steps=first_episodes)) > 1:
        message = f"the first generation of {spec.name} takes {first_episodes:,} episodes"
        raise raw.error("budget", f"{message}, with its validation. That is more than {budget}.")


def episodes_each(spec: PopulationSpec, split: Split) -> int:
    """The episodes that one controller plays in a split, at the start of a run."""
    return sum(problem.episodes(split) for problem in spec.problems if split is Split.TRAIN or problem.is_repeatable)


def refuse_oversized(raw: RawConfig, spec: PopulationSpec, algorithm: Algorithm) -> None:
    """Refuses a first generation of NEAT's genomes that is too large, or that leaves no room to breed."""
    if not isinstance(algorithm, TopologySearch):
        return
    if spec.size * spec.neat.first_links(len(spec.inputs), spec.output_nodes) > MAX_FIRST_LINKS:
        raise InputError(
            f"{raw.source}: population x links is over the limit of {MAX_FIRST_LINKS:,}. "
            "See neat.initial_connection and neat.num_hidden."
        )
    if spec.neat.population_elites(spec.size) >= spec.size:
        raise raw.error("neat.population_elitism", f"must be below the population, {spec.size}.")
