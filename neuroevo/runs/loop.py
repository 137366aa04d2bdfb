"""The one loop, for every algorithm."""

from collections.abc import Sequence

from neuroevo.config.schema import Config
from neuroevo.numerics.seeds import Split
from neuroevo.runs.generation import OnGeneration, report
from neuroevo.runs.recorder import Recorder
from neuroevo.search.trainer import Population


def play_generation(population: Population) -> bool:
    """Returns False, having played nothing, if the budget does not cover it."""
    asked = population.ask()
    if population.generation >= 0 and not population.affords(len(asked.keys)):
        population.out_of_budget = True
        return False
    with population.watch("evaluate"):
        results = population.evaluator.evaluate(asked.networks, asked.keys, Split.TRAIN, population.generation + 1)
    population.tell(results)
    with population.watch("validate"):
        if due := population.validation_due():
            population.validate()
        population.advance_stages(due)
    return True


def evolve(config: Config, populations: Sequence[Population], recorder: Recorder, callback: OnGeneration | None) -> str:
    """Runs generations until there is a reason to stop, and returns it."""
    for number in range(recorder.generations, config.generations):
        active = [population for population in populations if not population.finished]
        if active and config.time_limit and recorder.seconds >= config.time_limit:
            return "time_limit"
        played = [population for population in active if play_generation(population)]
        if not played:
            break
        recorder.record(played)
        if callback and callback(report(number, played, config, recorder.seconds)):
            return "callback"
    if not all(population.finished for population in populations):
        return "generations"
    return "budget" if any(population.out_of_budget for population in populations) else "target"
