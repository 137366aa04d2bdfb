"""From what an algorithm proposes to networks that can play."""

from typing import Any

import numpy as np

from neuroevo.algorithms.contract import Algorithm
from neuroevo.algorithms.neat_python.conversion import checked_genes
from neuroevo.algorithms.neat_python.neat_config import neat_config
from neuroevo.algorithms.weight_search import WeightSearch
from neuroevo.errors import InputError
from neuroevo.networks.controller import Controller
from neuroevo.networks.genes import Genes
from neuroevo.networks.hyperneat import Substrate
from neuroevo.numerics.arrays import Floats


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
            return setup.direct.decode(checked_genes(genomes, config, setup.network.kind.own_genes()))
        if isinstance(genomes, Genes):
            return self._algorithm.encoding.decode(genomes)
        return self._algorithm.encoding.decode(self._checked(np.asarray(genomes, float)))

    def _checked(self, weights: Floats) -> Floats:
        """A user's algorithm need not know of bounds, so those that the config sets are applied here."""
        if not np.isfinite(weights).all():
            raise ValueError("`ask` must return an array of finite weights")
        algorithm = self._algorithm
        if weights.ndim != 2 or weights.shape[1] != algorithm.dimensions or not len(weights):
            raise InputError(
                f"`ask` must return an array of shape (networks, {algorithm.dimensions}), not {weights.shape}."
            )
        if isinstance(algorithm, WeightSearch) or not algorithm.setup.neat.sets_bounds:
            return weights
        lowest, highest = algorithm.encoding.bounds(algorithm.setup.network)  # type: ignore[attr-defined]
        return np.clip(weights, lowest, highest)
