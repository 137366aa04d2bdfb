"""The generation loop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from neuroevo.engine.backends.remote import environment
from neuroevo.engine.engine import Engine, Outcome
from neuroevo.engine.episodes import Request
from neuroevo.numerics.arrays import Floats
from neuroevo.stopwatch import Stopwatch
from neuroevo.storage.writer import Finished, Writer
from neuroevo.training.experiment import Experiment
from neuroevo.training.population import Population


@dataclass(frozen=True)
class Generation:
    """What a run's callback sees. The dicts are by population, and leave out those that have stopped."""

    number: int
    """Counts from 0."""
    total: int
    seconds: float
    """Spent on the run so far."""
    time_limit: float | None
    fitness: dict[str, Floats]
    """Every genome's."""
    validation: dict[str, float]
    """The champion's fitness on the validation episodes."""


OnGeneration = Callable[[Generation], bool | None]
"""Return True to stop the run."""


def evolve(
    experiment: Experiment,
    populations: Sequence[Population],
    engine: Engine,
    writer: Writer,
    watch: Stopwatch,
    first: int,
    seconds: float,
    on_generation: OnGeneration | None,
) -> str:
    """Runs generations from `first` on, with `seconds` spent already. Returns why it stopped."""
    config = experiment.config
    for number in range(first, config.generations):
        active = [population for population in populations if not population.on_target]
        if not active:
            break
        if config.time_limit and seconds >= config.time_limit:
            return "time_limit"

        requests = [population.ask() for population in active]
        with watch("evaluate"):
            for population, asked, outcomes in zip(active, requests, _play(engine, requests), strict=True):
                population.tell(asked, outcomes)
        with watch("validate"):
            requests = [population.challenge() for population in active]
            results = zip(active, requests, _play(engine, requests), strict=True)
            crowned = [population for population, asked, outcomes in results if population.crown(asked, outcomes)]
        with watch("checkpoint"):
            history = [row | {"generation": number} for population in active for row in population.history()]
            snapshots = {population.name: population.snapshot() for population in populations}
            checkpoint = {
                "generation": number,
                "environment": environment(),
                "config": experiment.data,
                "populations": snapshots,
            }
            writer.make_room()
        timing = watch.lap()
        timing["generation"] = number
        writer.save(Finished(history, timing, checkpoint, {one.name: one.champion.saved for one in crowned}))

        seconds += timing["seconds"]
        fitness = {population.name: population.scores.overall.copy() for population in active}
        validation = {population.name: population.champion.validation.overall for population in active}
        if on_generation and on_generation(
            Generation(number, config.generations, seconds, config.time_limit, fitness, validation)
        ):
            return "callback"
    return "target" if all(population.on_target for population in populations) else "generations"


def _play(engine: Engine, groups: list[list[Request]]) -> list[list[Outcome]]:
    """All populations' requests in one go, so that workers are shared."""
    outcomes = iter(engine.evaluate([request for group in groups for request in group]))
    return [[next(outcomes) for _ in group] for group in groups]
