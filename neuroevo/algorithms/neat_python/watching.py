"""Noticing what a user's fitness function builds from a genome, which the genome itself does not tell."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import neat

from neuroevo.networks.formula import PythonActivation

_KINDS = {"ctrnn": neat.ctrnn.CTRNN, "recurrent": neat.nn.RecurrentNetwork, "feed-forward": neat.nn.FeedForwardNetwork}
_ACTIVATIONS = neat.activations.ActivationFunctionSet().functions
_AGGREGATIONS = neat.aggregations.AggregationFunctionSet().functions


@contextmanager
def networks_built(watching: bool = True) -> Iterator[set[str]]:
    """The kinds of neat-python's networks that are made meanwhile. Call it within `own_generators`, for its lock."""
    built: set[str] = set()
    originals = {name: kind.__init__ for name, kind in _KINDS.items() if watching}

    def noting(name: str) -> Any:
        def initialise(*arguments: Any, **keywords: Any) -> None:
            built.add(name)
            originals[name](*arguments, **keywords)

        return initialise

    try:
        for name in originals:
            _KINDS[name].__init__ = noting(name)
        yield built
    finally:
        for name, original in originals.items():
            _KINDS[name].__init__ = original


def built_as(built: set[str], genome: Any, config: Any) -> str | None:
    """None for a feed-forward network from a feed-forward config, and where nothing was seen."""
    section = config.genome_config
    for node in genome.nodes.values():
        activation = section.activation_defs.functions.get(node.activation)
        is_standard = activation is _ACTIVATIONS.get(node.activation) or isinstance(activation, PythonActivation)
        aggregation = section.aggregation_function_defs.functions.get(node.aggregation)
        if not is_standard or aggregation is not _AGGREGATIONS.get(node.aggregation):
            return "own functions"
    kind = next((name for name in _KINDS if name in built), None)
    return None if kind == "feed-forward" and section.feed_forward else kind
