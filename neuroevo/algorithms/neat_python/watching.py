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
    """Yields a set, which collects the kinds of neat-python's networks that are made meanwhile.

    It patches neat-python's classes, so call it within `own_generators`, which holds a lock.
    """
    built: set[str] = set()
    if not watching:
        yield built
        return
    originals = {name: kind.__init__ for name, kind in _KINDS.items()}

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
    """What is special about how a genome was run: "own functions", or the kind of network that was `built`.

    It is None for a feed-forward network from a feed-forward config, and where no network was seen.
    """
    section = config.genome_config
    if not all(_has_standard_functions(node, section) for node in genome.nodes.values()):
        return "own functions"
    kind = next((name for name in _KINDS if name in built), None)
    if kind == "feed-forward" and section.feed_forward:
        return None
    return kind


def _has_standard_functions(node: Any, section: Any) -> bool:
    """Whether the config gives a node neat-python's own functions. Our formulas count as such."""
    aggregation = section.aggregation_function_defs.functions.get(node.aggregation)
    if aggregation is not _AGGREGATIONS.get(node.aggregation):
        return False
    activation = section.activation_defs.functions.get(node.activation)
    return activation is _ACTIVATIONS.get(node.activation) or isinstance(activation, PythonActivation)
