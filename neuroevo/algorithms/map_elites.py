"""MAP-Elites (Mouret and Clune 2015): the fittest genome for each kind of behaviour."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from neuroevo.algorithms.cells import Cells, CellSettings
from neuroevo.algorithms.contract import Archive, Genealogy, Scores, Setup
from neuroevo.algorithms.elites import Elites
from neuroevo.algorithms.neat.breeder import Plan
from neuroevo.algorithms.neat.topologies import TopologySearch
from neuroevo.algorithms.neat.variation import NO_MATE
from neuroevo.networks.genes import Genes
from neuroevo.settings.model import Settings

CROSSOVER_SHARE = 0.25


class MapElites(TopologySearch):
    """Keeps the fittest genome of each cell, and breeds from those."""

    class Params(TopologySearch.Params, CellSettings):
        pass

    def __init__(self, params: Settings, setup: Setup) -> None:
        super().__init__(params, setup)
        self.cells = Cells.of(self.params, setup)

    def start(self) -> None:
        super().start()
        self.elites = Elites(self.cells, self.generation)
        self._retested = np.zeros(0, np.int64)

    def ask(self) -> Genes:
        if not len(self.elites):
            self.begin()
            return self.generation.genes
        self._retested = self.elites.to_retest(self.population, self.rng)
        pairs = self.rng.integers(len(self.elites), size=(self.population - len(self._retested), 2))
        has_one_parent = self.rng.random(len(pairs)) >= CROSSOVER_SHARE
        pairs[has_one_parent, 1] = NO_MATE
        self.breed(self.elites.pool.genomes, Plan(self._retested, pairs=pairs))
        return self.generation.genes

    def tell(self, scores: Scores) -> None:
        super().tell(scores)
        behaviours = self.setup.columns("behaviour", self.cells.names, scores)
        self.elites.add(self.generation, behaviours, scores, self._retested)

    def task_changed(self) -> None:
        self.elites.forget_tests()

    def archive(self) -> Archive:
        return self.elites.archive()

    def genealogy(self) -> Genealogy:
        return super().genealogy()._replace(kept=self.elites.pool.genomes.keys)

    def statistics(self) -> Mapping[str, float]:
        return self.elites.statistics()

    def state(self) -> dict[str, Any]:
        return super().state() | self.elites.state()

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self.elites.restore(state)
