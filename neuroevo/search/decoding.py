"""From what an algorithm proposes to networks that can play."""

from typing import Any

import numpy as np

from neuroevo.algorithms.contract import Algorithm
from neuroevo.algorithms.neat_python.conversion import checked_genes
from neuroevo.algorithms.neat_python.neat_config import neat_config
from neuroevo.networks.controller import Controller
from neuroevo.networks.genes import Genes
from neuroevo.networks.hyperneat import Substrate


class Decoder:
    def __init__(self, algorithm: Algorithm, substrate: Substrate | None) -> None:
        """With a substrate, the algorithm's networks are CPPNs, which draw the networks that play."""
        self._algorithm = algorithm
        self._substrate = substrate

    def decode(self, genomes: Any) -> Controller:
        """Takes what `ask` or `favourite` returned: genes, rows of weights, or a list of neat-python genomes."""
        networks = self._own_networks(genomes)
        if self._substrate:
            networks = self._substrate.decode(networks)
        return networks.in_precision(self._algorithm.setup.network.single)

    def _own_networks(self, genomes: Any) -> Controller:
        setup = self._algorithm.setup
        if isinstance(genomes, list) and genomes and hasattr(genomes[0], "connections"):
            config = neat_config(setup.neat, setup.inputs, setup.outputs, setup.population, setup.formulas)
            return setup.direct.decode(checked_genes(genomes, config))
        if not isinstance(genomes, Genes) and not np.isfinite(np.asarray(genomes, float)).all():
            raise ValueError("`ask` must return an array of finite weights")
        return self._algorithm.encoding.decode(genomes)
