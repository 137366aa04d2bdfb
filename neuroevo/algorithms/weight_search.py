"""What the searches over the weights of a fixed network share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from neuroevo.algorithms.contract import Algorithm, Setup
from neuroevo.errors import InputError
from neuroevo.networks.encodings import FixedTopology, Layered, Stacked
from neuroevo.networks.genes import Genes, own_names
from neuroevo.networks.kinds.recurrent_layers import RecurrentLayers
from neuroevo.numerics.arrays import Floats
from neuroevo.settings.model import Settings

PopulationSetting = Annotated[int | None, Field(ge=4, le=100_000)]
Spread = Annotated[float, Field(gt=0, le=1000)]


class WeightSearch(Algorithm):
    class Params(Algorithm.Params):
        population: PopulationSetting = None
        """Networks per generation. By default the config's `population`."""
        spread: Spread = 1.0
        """The standard deviation of the first weights."""

    encoding: Layered | Stacked | FixedTopology

    def __init__(self, params: Settings, setup: Setup) -> None:
        super().__init__(params, setup)
        self.population = self.params.population or setup.population
        self.given: Floats | None = None
        """The weights of a warm start."""
        self.template: list[Any] | None = None
        """The genes of a warm start whose topology is kept."""

    def start_from(self, sources: Sequence[Genes]) -> None:
        """Without `layers`, any network will do: the first source's topology is kept, and its weights are searched."""
        genomes = [genes.between(rank, rank + 1) for genes in sources for rank in range(genes.size)]
        if self.encoding.encode(genomes[0]) is None:
            if self.params.layers:
                raise InputError(
                    f"warm_start: the network does not have the layers {list(self.params.layers)}, or it has other "
                    "activations. Leave `layers` out to tune its own weights."
                )
            self._keep_topology(list(genomes[0]))
        rows = [self.encoding.encode(genes) for genes in genomes]
        self.given = self.within_bounds(np.array([row for row in rows if row is not None]))

    def _keep_topology(self, template: list[Any]) -> None:
        self.template = template
        genes = Genes(*template)
        direct = self.setup.direct
        if "delayed" in own_names(genes.links):
            direct = replace(direct, kind=RecurrentLayers())
        self.encoding = FixedTopology(genes, direct)

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        if self.template:
            self._keep_topology(self.template)

    def within_bounds(self, weights: Floats) -> Floats:
        lowest, highest = self.encoding.bounds(self.setup.network)
        return np.clip(weights, lowest, highest)

    def random_weights(self) -> Floats:
        return self.within_bounds(self.rng.normal(0, self.params.spread, (self.population, self.dimensions)))
