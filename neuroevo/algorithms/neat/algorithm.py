"""NEAT: speciate, share out the places, and breed."""

import logging
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from neuroevo.algorithms.contract import Genealogy
from neuroevo.algorithms.neat.selection import plan_generation
from neuroevo.algorithms.neat.species import Species, SpeciesSet
from neuroevo.algorithms.neat.topologies import TopologySearch
from neuroevo.networks.genes import Genes

log = logging.getLogger(__name__)


class Neat(TopologySearch):
    """Topologies that grow from nothing, protected by species. Its settings are the config's `neat` section."""

    method = "neat"

    def start(self) -> None:
        super().start()
        self.species = SpeciesSet(self.setup.neat)

    def ask(self) -> Genes:
        previous = self.generation
        if self.number < 0:
            self.begin()
        else:
            plan = plan_generation(self.species, previous.fitness, self.population, self.number, self.setup, self.rng)
            if not self.species.species:
                log.info(
                    "Every species stagnated after generation %d. Starting afresh, beside the elites.", self.number
                )
            self.breed(previous, plan)
        with self.setup.watch("speciate"):
            self.species.speciate(previous.genes, self.generation.genes, self.number)
        return self.generation.genes

    def genealogy(self) -> Genealogy:
        keys = np.array([species.key for species in self.species.species])
        return super().genealogy()._replace(species=keys[self.species.membership])

    def statistics(self) -> Mapping[str, float]:
        return {"compatibility_threshold": self.species.threshold}

    def state(self) -> dict[str, Any]:
        return super().state() | {
            "membership": self.species.membership,
            "last_species": self.species.last_key,
            "species": [asdict(species) for species in self.species.species],
            "threshold": self.species.threshold,
            "threshold_setting": self.setup.neat.compatibility_threshold,
        }

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self.species.last_key, self.species.membership = state["last_species"], state["membership"]
        self.species.species = [Species(**species) for species in state["species"]]
        if self.setup.neat.target_species and state["threshold_setting"] == self.setup.neat.compatibility_threshold:
            self.species.threshold = state["threshold"]
