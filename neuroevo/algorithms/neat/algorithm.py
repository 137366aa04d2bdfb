"""NEAT: speciate, share out the places, and breed."""

import logging
import math
from collections.abc import Collection, Mapping
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from neuroevo.algorithms.contract import Genealogy, Scores
from neuroevo.algorithms.neat.keys import ALL_KEYS
from neuroevo.algorithms.neat.selection import plan_generation
from neuroevo.algorithms.neat.species import Species, SpeciesSet
from neuroevo.algorithms.neat.step_size import adapted, draw_steps
from neuroevo.algorithms.neat.topologies import TopologySearch
from neuroevo.algorithms.traits import traits_of
from neuroevo.networks.genes import Genes

log = logging.getLogger(__name__)


class Neat(TopologySearch):
    """Topologies that grow from nothing, protected by species. Its settings are the config's `neat` section."""

    class Params(TopologySearch.Params):
        neat_keys: ClassVar[Collection[str]] = ALL_KEYS

    def start(self) -> None:
        super().start()
        self.species = SpeciesSet(self.setup.neat)
        self._centre = 0.0
        """The logarithm of the factor on mutations, around which the children's own `_steps` are drawn."""
        self._steps = np.zeros(0)
        self._elites = 0

    @cached_property
    def _adapts(self) -> bool:
        return bool(self.setup.neat.adapt_steps) and "adapt_steps" in traits_of(type(self)).neat_keys

    def ask(self) -> Genes:
        previous = self.generation
        if self.number < 0:
            self.begin()
        else:
            self._breed_by_species()
        with self.setup.watch("speciate"):
            self.species.speciate(previous.genes, self.generation.genes, self.number)
        return self.generation.genes

    def _breed_by_species(self) -> None:
        parents = self.generation
        plan = plan_generation(self.species, parents.fitness, self.population, self.number, self.setup, self.rng)
        if not self.species.species:
            log.info("Every species stagnated after generation %d. Starting afresh, beside the elites.", self.number)
        factors = None
        if self._adapts:
            self._steps = draw_steps(self._centre, self.population, self.rng)
            self._elites = len(plan.elites)
            factors = np.exp(self._steps)
        self.breed(parents, plan, factors)

    def tell(self, scores: Scores) -> None:
        super().tell(scores)
        self._centre = adapted(self._centre, self._steps[self._elites :], scores.fitness[self._elites :])

    def task_changed(self) -> None:
        self.species.species = [replace(one, best_fitness=None) for one in self.species.species]

    def genealogy(self) -> Genealogy:
        keys = np.array([species.key for species in self.species.species])
        return super().genealogy()._replace(species=keys[self.species.membership])

    def statistics(self) -> Mapping[str, float]:
        steps = {"step_size": math.exp(self._centre)} if self._adapts else {}
        return {"compatibility_threshold": self.species.threshold} | steps

    def state(self) -> dict[str, Any]:
        return super().state() | {
            "step_centre": self._centre,
            "membership": self.species.membership,
            "last_species": self.species.last_key,
            "species": [asdict(species) for species in self.species.species],
            "threshold": self.species.threshold,
            "threshold_setting": self.setup.neat.compatibility_threshold,
        }

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._centre = state.get("step_centre", 0.0)
        self.species.last_key = state["last_species"]
        self.species.membership = state["membership"]
        self.species.species = [Species(**species) for species in state["species"]]
        is_setting_unchanged = state["threshold_setting"] == self.setup.neat.compatibility_threshold
        if self.setup.neat.target_species and is_setting_unchanged:
            self.species.threshold = state["threshold"]
