"""Noticing what a user's fitness function builds from a genome, which the genome itself does not tell."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import neat

from neuroevo.networks.formula import PythonActivation

_KINDS = {"ctrnn": neat.ctrnn.CTRNN, "recurrent": neat.nn.RecurrentNetwork, "feed-forward": neat.nn.FeedForwardNetwork}
_ACTIVATIONS = neat.activations.ActivationFunctionSet().functions
_AGGREGATIONS = neat.aggregations.AggregationFunctionSet().functions

_lock = threading.Lock()
_collecting: dict[int, set[str]] = {}
"""The sets that `networks_built` has yielded and is still filling, by their ids."""
_constructors: dict[str, Any] = {}
"""The classes' own `__init__`, while ours stand in for them."""


@contextmanager
def networks_built(watching: bool = True) -> Iterator[set[str]]:
    """Yields a set, which collects the kinds of neat-python's networks that are made meanwhile, in any thread.

    neat-python's classes are patched for as long as anyone watches.
    """
    built: set[str] = set()
    if not watching:
        yield built
        return
    with _lock:
        if not _collecting:
            _patch_constructors()
        _collecting[id(built)] = built
    try:
        yield built
    finally:
        with _lock:
            del _collecting[id(built)]
            if not _collecting:
                _restore_constructors()


def _patch_constructors() -> None:
    for name, kind in _KINDS.items():
        _constructors[name] = kind.__init__
        kind.__init__ = _noting(name, kind.__init__)


def _restore_constructors() -> None:
    for name, kind in _KINDS.items():
        kind.__init__ = _constructors.pop(name)


def _noting(name: str, constructor: Any) -> Any:
    def initialise(*arguments: Any, **keywords: Any) -> None:
        for built in list(_collecting.values()):
            built.add(name)
        constructor(*arguments, **keywords)

    return initialise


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
