"""Refusing an experiment that is too large, or whose budget is too small, before any work starts."""

from neuroevo.algorithms.contract import Algorithm
from neuroevo.config.experiment import Experiment, PopulationSpec, prepare
from neuroevo.config.problem_setup import Functions
from neuroevo.config.raw_config import RawConfig
from neuroevo.config.schema import MAX_EPISODES_AT_ONCE, MAX_FIRST_LINKS
from neuroevo.errors import InputError
from neuroevo.memory import refuse_beyond_memory
from neuroevo.numerics.seeds import Split

BYTES_PER_RESULT = 32


def prepare_to_run(raw: RawConfig, functions: Functions | None = None) -> Experiment:
    experiment = prepare(raw, functions)
    config, episodes, memory = experiment.config, 0, 0.0
    for spec in experiment.populations:
        with raw.reporting_at("algorithm"):
            algorithm = spec.build(config.seed)
        training, validation = (
            sum(one.episodes(split) for one in spec.problems) for split in (Split.TRAIN, Split.VALIDATION)
        )
        validation *= spec.problems[0].evaluator_type.repeatable
        episodes += max(algorithm.population * training, config.candidates * validation)
        if episodes > MAX_EPISODES_AT_ONCE:
            raise InputError(
                f"{raw.source}: population x episodes is {episodes:,}, over the limit of {MAX_EPISODES_AT_ONCE:,}."
            )
        if config.budget and config.budget < (
            first := algorithm.population * training + config.candidates * validation
        ):
            raise raw.error(
                "budget", f"the first generation of {spec.name} takes {first:,} episodes, with its validation."
            )
        refuse_oversized(raw, spec, algorithm)
        memory += algorithm.memory() + algorithm.population * training * BYTES_PER_RESULT * 4
    refuse_beyond_memory(memory, f"{raw.source}: this run", "Use a smaller population or network.")
    return experiment


def refuse_oversized(raw: RawConfig, spec: PopulationSpec, algorithm: Algorithm) -> None:
    if not algorithm.uses_neat_section:
        return
    if spec.size * spec.neat.first_links(len(spec.inputs), len(spec.outputs)) > MAX_FIRST_LINKS:
        raise InputError(
            f"{raw.source}: population x links is over the limit of {MAX_FIRST_LINKS:,}. "
            "See neat.initial_connection and neat.num_hidden."
        )
    if spec.neat.population_elites(spec.size) >= spec.size:
        raise raw.error("neat.population_elitism", f"must be below the population, {spec.size}.")
