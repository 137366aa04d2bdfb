"""Scoring networks with a neat-python fitness function, which is handed real genomes and may edit them."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.algorithms.neat_python.conversion import edited_genes, to_genomes
from neuroevo.algorithms.neat_python.neat_config import neat_config
from neuroevo.algorithms.neat_python.watching import built_as, networks_built
from neuroevo.engine.episodes import Request, own_generators, seed_generators
from neuroevo.errors import USER_FAULTS, ScenarioError
from neuroevo.networks.controller import Controller
from neuroevo.networks.formula import Formula
from neuroevo.networks.genes import Genes, concatenate
from neuroevo.networks.network import Networks
from neuroevo.numerics.seeds import Split
from neuroevo.scenarios.contract import EpisodeCounts, Signature
from neuroevo.search.game_scorer import checked_fitness
from neuroevo.search.problem import Problem
from neuroevo.search.task import Evaluator, Names, Played
from neuroevo.settings.model import Settings
from neuroevo.settings.plugins import describe

log = logging.getLogger(__name__)


class FunctionSignature(Signature):
    class Params(Settings):
        num_inputs: int = Field(ge=1, le=100_000)
        num_outputs: int = Field(ge=1, le=100_000)

    metrics = ("fitness",)
    default_episodes = EpisodeCounts(1, 1, 1)

    def __init__(
        self, name: str, params: Settings, neat: NeatSettings, population: int, formulas: Mapping[str, Formula]
    ) -> None:
        super().__init__(params)
        self.name, self._recipe = name, (neat, self.params.num_inputs, self.params.num_outputs, population, formulas)
        self.observations = [f"input_{index}" for index in range(self.params.num_inputs)]
        self.actions = [f"output_{index}" for index in range(self.params.num_outputs)]

    @cached_property
    def config(self) -> Any:
        """The `neat.Config` that the function is given."""
        return neat_config(*self._recipe)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "config"}


def _networks(controllers: Controller) -> Networks:
    networks = controllers.networks()
    if networks is None:
        raise ScenarioError("A neat-python fitness function can only score networks.")
    return networks


def _played(fitness: Any, networks: Networks, edited: Genes | None, kinds: list[str | None]) -> Played:
    changed = edited and replace(networks, genes=edited)
    return Played({"fitness": fitness}, fitness, np.zeros(fitness.shape, bool), 0, (), changed, kinds)


class _Call(NamedTuple):
    fitness: float
    edited: Genes | None
    built_as: str | None


@dataclass(frozen=True, eq=False)
class _Calls(Request):
    """Each episode is one call of the function, on a genome of its own."""

    function: Any = None
    watched: bool = False

    def __call__(self) -> NDArray[Any]:
        networks, calls = _networks(self.controllers), np.empty((len(self.controllers), len(self.seeds)), object)
        with own_generators():
            for index, episode in np.ndindex(calls.shape):
                seed_generators(float(self.seeds[episode]))
                try:
                    calls[index, episode] = self._call(networks.genes.between(index, index + 1), self.names[index])
                except USER_FAULTS as error:
                    log.info("The fitness function raised", exc_info=True)
                    raise self.fault(index, episode, describe(error)) from error
        return calls

    def _call(self, genes: Genes, name: Any) -> _Call:
        (genome,), config = to_genomes(genes, [0 if isinstance(name, str) else int(name)]), self.scenario.config
        with networks_built(self.watched) as built:
            returned = self.function(genome, config)
        fitness = checked_fitness(genome.fitness if returned is None else returned)
        kind = built_as(built, genome, config) if self.watched else None
        return _Call(fitness, edited_genes([genome], genes, config), kind)


class GenomeEvaluator(Evaluator):
    """For `eval_genome(genome, config)`, which runs on the engine's workers."""

    def play(
        self, problem: Problem, controllers: Controller, names: Names, split: Split, generation: int = 0
    ) -> Played:
        networks, request = _networks(controllers), problem.request(controllers, names, split, generation)
        (calls,) = self.engine.run(
            [_Calls(**vars(request), function=problem.function, watched=split is not Split.TRAIN)]
        )
        fitness, edited = np.array([[call.fitness for call in row] for row in calls]), None
        if any(call.edited for call in calls.flat):
            # The first call's edits are kept. A call that ended with other genes scored another genome.
            for index, row in enumerate(calls):
                same = np.array([_same(call.edited, row[0].edited) for call in row])
                fitness[index, ~same] = fitness[index, same].mean()
            edited = concatenate([row[0].edited or networks.genes.between(i, i + 1) for i, row in enumerate(calls)])
        return _played(fitness, networks, edited, [row[0].built_as for row in calls])


def _same(first: Genes | None, second: Genes | None) -> bool:
    return all(map(np.array_equal, first, second)) if first and second else first is second


class GenerationEvaluator(Evaluator):
    """For `eval_genomes(genomes, config)`, which runs once a generation, in this process."""

    repeatable = False

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.last_fitness: dict[int, float] = {}
        """As in neat-python, an elite arrives with the fitness that it had."""

    def play(
        self, problem: Problem, controllers: Controller, names: Names, split: Split, generation: int = 0
    ) -> Played:
        networks, config = _networks(controllers), problem.scenario.config  # type: ignore[attr-defined]
        genomes, request = (
            to_genomes(networks.genes, list(map(int, names))),
            problem.request(networks, names, split, generation),
        )
        for genome in genomes:
            genome.fitness = self.last_fitness.get(genome.key)
        with own_generators(), networks_built() as built:
            seed_generators(request.seeds[0])
            self.call(problem, [(genome.key, genome) for genome in genomes], config, generation)
        try:
            fitness = [_fitness_of(genome) for genome in genomes]
            edited = edited_genes(genomes, networks.genes, config)
        except ValueError as error:
            raise ScenarioError(f"eval_genomes, generation {generation}: {error}") from None
        self.last_fitness = {genome.key: value for genome, value in zip(genomes, fitness, strict=True)}
        kinds = [built_as(built, genome, config) for genome in genomes]
        return _played(np.array(fitness)[:, None], networks, edited, kinds)

    def call(self, problem: Any, genomes: list[Any], config: Any, generation: int) -> None:
        try:
            problem.function(genomes, config)
        except USER_FAULTS as error:
            raise ScenarioError(f"eval_genomes, generation {generation}: {describe(error)}") from error

    def state(self) -> dict[str, Any]:
        return super().state() | {
            "keys": np.array(list(self.last_fitness)),
            "fitness": np.array(list(self.last_fitness.values())),
        }

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self.last_fitness = dict(zip(state["keys"].tolist(), state["fitness"].tolist(), strict=True))


def _fitness_of(genome: Any) -> float:
    try:
        return checked_fitness(genome.fitness)
    except ValueError as error:
        raise ValueError(f"genome {genome.key}: {error}") from None
