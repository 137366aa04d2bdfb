"""Scoring networks with a neat-python fitness function, which is handed real genomes and may edit them."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.algorithms.neat_python.conversion import edited_genes, to_genomes
from neuroevo.algorithms.neat_python.neat_config import neat_config
from neuroevo.algorithms.neat_python.watching import built_as, networks_built
from neuroevo.engine.engine import Engine
from neuroevo.engine.episodes import Request, own_generators, seed_generators
from neuroevo.engine.faults.guard import failed_in, stand_ins
from neuroevo.errors import USER_FAULTS, ScenarioError
from neuroevo.networks.controller import Controller
from neuroevo.networks.formula import Formula
from neuroevo.networks.genes import Genes, concatenate
from neuroevo.networks.network import Networks
from neuroevo.numerics.arrays import Floats
from neuroevo.scenarios.contract import EpisodeCounts, Signature
from neuroevo.search.game_scorer import checked_fitness
from neuroevo.search.rollout import Played, Rollout
from neuroevo.search.scorer import Scorer, request_for
from neuroevo.settings.model import Settings
from neuroevo.settings.plugins import describe

log = logging.getLogger(__name__)


class ConfigRecipe(NamedTuple):
    """What the `neat.Config` for a fitness function is made from, beside the numbers of inputs and outputs."""

    neat: NeatSettings
    population: int
    formulas: Mapping[str, Formula]


class FunctionSignature(Signature):
    """Stands in for the scenario, where a user's function scores the networks."""

    class Params(Settings):
        num_inputs: int = Field(ge=1, le=100_000)
        num_outputs: int = Field(ge=1, le=100_000)

    metrics = ("fitness",)
    default_episodes = EpisodeCounts(1, 1, 1)

    def __init__(self, name: str, params: Settings, recipe: ConfigRecipe, config: Any = None) -> None:
        """`config` is a script's own `neat.Config`, which then takes the place of the recipe."""
        super().__init__(params)
        self.name = name
        self.observations = [f"input_{index}" for index in range(self.params.num_inputs)]
        self.actions = [f"output_{index}" for index in range(self.params.num_outputs)]
        self._recipe = recipe
        self._config = config

    @property
    def config(self) -> Any:
        """The `neat.Config` that the function is given."""
        if self._config is None:
            neat, population, formulas = self._recipe
            self._config = neat_config(neat, len(self.observations), len(self.actions), population, formulas)
        return self._config

    def __getstate__(self) -> dict[str, Any]:
        """Pickling a `neat.Config` changes it, so each worker makes its own."""
        return vars(self) | {"_config": None}


def _networks(controllers: Controller) -> Networks:
    networks: Networks | None = controllers.networks()
    if networks is None:
        raise ScenarioError("A neat-python fitness function can only score networks.")
    return networks


def _played(fitness: Floats, networks: Networks, edited: Genes | None, kinds: list[str | None]) -> Played:
    return Played(
        metrics={"fitness": fitness},
        fitness=fitness,
        overflowed=np.zeros(fitness.shape, bool),
        edited=replace(networks, genes=edited) if edited else None,
        built_as=kinds,
    )


class _Call(NamedTuple):
    """The outcome of one call of `eval_genome`."""

    fitness: float
    edited: Genes | None
    built_as: str | None


@dataclass(frozen=True, eq=False)
class _Calls(Request):
    """A request in which each episode is one call of the function, on a fresh copy of the genome."""

    function: Any = None
    watched: bool = False
    """Whether to note which kind of network the function builds."""

    def __call__(self) -> NDArray[Any]:
        genes = _networks(self.controllers).genes
        calls = np.empty((len(self.controllers), len(self.seeds)), object)
        with own_generators():
            for index, episode in np.ndindex(calls.shape):
                seed_generators(float(self.seeds[episode]))
                try:
                    calls[index, episode] = self._call(genes.between(index, index + 1), self.names[index])
                except USER_FAULTS as error:
                    log.info("The fitness function raised", exc_info=True)
                    raise self.fault(index, episode, describe(error)) from error
        return calls

    def _call(self, genes: Genes, name: Any) -> _Call:
        key = 0 if isinstance(name, str) else int(name)
        (genome,) = to_genomes(genes, [key])
        config = self.scenario.config
        with networks_built(self.watched) as built:
            returned = self.function(genome, config)
        fitness = checked_fitness(genome.fitness if returned is None else returned)
        own = _networks(self.controllers).kind.own_genes()
        kind = built_as(built, genome, config) if self.watched else None
        return _Call(fitness, edited_genes([genome], genes, config, own), kind)


class GenomeScorer(Scorer):
    """For `eval_genome(genome, config)`, which runs on the engine's workers."""

    def play(self, rollout: Rollout) -> Played:
        networks = _networks(rollout.controllers)
        watched = not rollout.episodes.is_training
        (results,) = self.engine.run([_Calls(**vars(request_for(rollout)), function=self.function, watched=watched)])
        failed = failed_in((len(networks), rollout.episodes.count), results.failures)
        # A genome whose calls all failed keeps its genes, and must not be given another's edits.
        calls = np.empty(failed.shape, object)
        calls.fill(_Call(-np.inf, None, None))
        if results.values is not None:
            has_finished = ~failed.all(axis=1)
            calls[has_finished] = results.values[stand_ins(failed)][has_finished]
        return replace(self._scored(networks, calls), failures=results.failures)

    def _scored(self, networks: Networks, calls: NDArray[Any]) -> Played:
        fitness = np.array([[call.fitness for call in row] for row in calls])
        kinds = [row[0].built_as for row in calls]
        if not any(call.edited for call in calls.flat):
            return _played(fitness, networks, None, kinds)

        # The first call's edits are kept. A call that ended with other genes scored another genome, and is left out.
        kept = []
        for index, row in enumerate(calls):
            agrees = np.array([_same(call.edited, row[0].edited) for call in row])
            fitness[index, ~agrees] = fitness[index, agrees].mean()
            kept.append(row[0].edited or networks.genes.between(index, index + 1))
        return _played(fitness, networks, concatenate(kept), kinds)


def _same(first: Genes | None, second: Genes | None) -> bool:
    if first is None or second is None:
        return first is second
    return all(map(np.array_equal, first, second))


class GenerationScorer(Scorer):
    """For `eval_genomes(genomes, config)`, which runs once a generation, in this process."""

    is_repeatable = False

    def __init__(self, engine: Engine, function: Callable[..., Any] | None) -> None:
        super().__init__(engine, function)
        self.last_fitness: dict[int, float] = {}
        """By key. As in neat-python, an elite arrives with the fitness that it had."""

    def play(self, rollout: Rollout) -> Played:
        request = request_for(rollout)
        networks = _networks(rollout.controllers)
        config = request.scenario.config
        generation = rollout.episodes.generation
        genomes = to_genomes(networks.genes, list(map(int, rollout.names)))
        for genome in genomes:
            genome.fitness = self.last_fitness.get(genome.key)

        with own_generators(), networks_built() as built:
            seed_generators(request.seeds[0])
            self._call(genomes, config, generation)

        try:
            fitness = [_fitness_of(genome) for genome in genomes]
            edited = edited_genes(genomes, networks.genes, config, networks.kind.own_genes())
        except ValueError as error:
            raise ScenarioError(f"eval_genomes, generation {generation}: {error}") from None
        self.last_fitness = {genome.key: value for genome, value in zip(genomes, fitness, strict=True)}
        kinds = [built_as(built, genome, config) for genome in genomes]
        return _played(np.array(fitness)[:, None], networks, edited, kinds)

    def _call(self, genomes: list[Any], config: Any, generation: int) -> None:
        assert self.function
        try:
            self.function([(genome.key, genome) for genome in genomes], config)
        except USER_FAULTS as error:
            raise ScenarioError(f"eval_genomes, generation {generation}: {describe(error)}") from error

    def state(self) -> dict[str, Any]:
        return {"keys": np.array(list(self.last_fitness)), "fitness": np.array(list(self.last_fitness.values()))}

    def restore(self, state: dict[str, Any]) -> None:
        self.last_fitness = dict(zip(state["keys"].tolist(), state["fitness"].tolist(), strict=True))


class ToldScorer(GenerationScorer):
    """For `Population`, whose script has scored its own genome objects. It is told the outcome, and calls nothing."""

    def tell(self, fitness: dict[int, float], kinds: list[str | None]) -> None:
        """Takes each genome's fitness by its key, and how its network was built, for the next `play`."""
        self.last_fitness = fitness
        self._kinds = kinds

    def play(self, rollout: Rollout) -> Played:
        # Scores are finite, and any that is not counts as culled. So infinity becomes the largest finite number.
        fitness = np.minimum(list(self.last_fitness.values()), np.finfo(float).max)
        return _played(fitness[:, None], _networks(rollout.controllers), None, self._kinds)


def _fitness_of(genome: Any) -> float:
    try:
        return checked_fitness(genome.fitness)
    except ValueError as error:
        raise ValueError(f"genome {genome.key}: {error}") from None
