"""Searches over the weights of a fixed network."""

from abc import abstractmethod
from collections.abc import Generator
from dataclasses import replace

import numpy as np
from pydantic import Field

from neuroevo.algorithms.comparator import Comparator, Task
from neuroevo.networks.layered import Layers, layered, parameter_count
from neuroevo.networks.network import Networks
from neuroevo.numerics.arrays import Floats
from neuroevo.settings.model import Probability, Settings

Proposals = Generator[tuple[Floats, Floats | None], Floats, None]
"""Yields a generation's parameters and perhaps a favourite that is not among them. Is sent their fitness."""


class SearchParams(Settings):
    layers: Layers = ()
    """The hidden layers' sizes. Every node is tanh."""
    population: int | None = Field(None, ge=4, le=100_000)
    """Networks per generation. By default NEAT's, or for `cmaes` its own rule."""
    spread: float = Field(1.0, gt=0, le=1000)
    """The standard deviation of the first weights."""


class Search(Comparator):
    Params = SearchParams

    @abstractmethod
    def proposals(self, task: Task, dimensions: int) -> Proposals: ...

    def sizes(self, task: Task) -> list[int]:
        return [len(task.scenario.observations), *self.params.layers, len(task.scenario.actions)]

    def networks(self, task: Task, parameters: Floats) -> Networks:
        return layered(self.sizes(task), parameters)

    def first_generation(self, task: Task, dimensions: int) -> Floats:
        return task.rng.normal(0, self.params.spread, (self.params.population or task.population, dimensions))

    def train(self, task: Task) -> None:
        proposals = self.proposals(task, parameter_count(self.sizes(task)))
        parameters, _ = next(proposals)
        while True:
            fitness = task.fitness(self.networks(task, parameters))
            best = parameters[np.argsort(-fitness, kind="stable")[: task.candidates]]
            parameters, favourite = proposals.send(fitness)
            if task.validation_due() or not task.affords(len(parameters)):
                chosen = best if favourite is None else np.vstack([favourite, best])[: task.candidates]
                task.submit(self.networks(task, chosen))
                if not task.affords(len(parameters)):
                    return


class RandomSearch(Search):
    """Fresh random weights in every generation."""

    def proposals(self, task: Task, dimensions: int) -> Proposals:
        while True:
            yield self.first_generation(task, dimensions), None


class Mutation(Search):
    """The articles' genetic algorithm: keep the better half, and refill with mutated copies of it."""

    class Params(SearchParams):
        rate: Probability = 0.3
        """The chance that a weight is nudged."""
        power: float = Field(0.5, gt=0, le=1000)
        """The standard deviation of a nudge."""

    def proposals(self, task: Task, dimensions: int) -> Proposals:
        parameters = self.first_generation(task, dimensions)
        while True:
            fitness = yield parameters, None
            kept = parameters[np.argsort(-fitness, kind="stable")[: (len(parameters) + 1) // 2]]
            copies = kept[: len(parameters) - len(kept)]
            nudged = task.rng.random(copies.shape) < self.params.rate
            parameters = np.vstack([kept, copies + nudged * task.rng.normal(0, self.params.power, copies.shape)])


class Constant(Mutation):
    """The best action that ignores the observations, found as `mutation` finds weights."""

    def sizes(self, task: Task) -> list[int]:
        return [0, len(task.scenario.actions)]

    def networks(self, task: Task, parameters: Floats) -> Networks:
        blind = layered(self.sizes(task), parameters, linear_output=True)
        return replace(blind, wiring=replace(blind.wiring, inputs=tuple(range(len(task.scenario.observations)))))


class CmaEs(Search):
    """CMA-ES. Its mean is the first that is validated, and it restarts with twice the population if it converges."""

    def proposals(self, task: Task, dimensions: int) -> Proposals:
        from cmaes import CMA

        population = self.params.population
        while True:
            seed = int(task.rng.integers(2**32))
            strategy = CMA(np.zeros(dimensions), self.params.spread, seed=seed, population_size=population)
            while not strategy.generation or not strategy.should_stop():
                parameters = np.array([strategy.ask() for _ in range(strategy.population_size)])
                fitness = yield parameters, strategy.mean
                strategy.tell(list(zip(parameters, -fitness, strict=True)))
            population = 2 * strategy.population_size
