"""neat-python's genome, with its inner loops unrolled.

From the same generator these classes make the same draws and the same children as neat-python's own.
They skip its attribute look-ups by name, and its cycle checks in crossover: a child's links are those
of its fitter parent, which has no cycle.
"""

from collections.abc import Callable
from random import Random
from typing import Any

from neat import DefaultConnectionGene, DefaultGenome, DefaultNodeGene
from neat.attributes import FloatAttribute

Draw = Callable[[], float]
_new = object.__new__


class Node(DefaultNodeGene):
    def crossed(self, other: "Node | None", random: Draw) -> "Node":
        child = _new(Node)
        child.key = self.key
        child.bias = self.bias if other is None or random() > 0.5 else other.bias
        child.response = self.response if other is None or random() > 0.5 else other.response
        child.activation = self.activation if other is None or random() > 0.5 else other.activation
        child.aggregation = self.aggregation if other is None or random() > 0.5 else other.aggregation
        child.time_constant = self.time_constant if other is None or random() > 0.5 else other.time_constant
        return child

    def mutate(self, config: Any) -> None:
        self.bias = config.mutate_bias(self.bias)
        self.response = config.mutate_response(self.response)
        if config.activation_mutate_rate:
            self.activation = config.mutate_activation(self.activation)
        if config.aggregation_mutate_rate:
            self.aggregation = config.mutate_aggregation(self.aggregation)
        self.time_constant = config.mutate_time_constant(self.time_constant)

    bias: float
    response: float
    activation: str
    aggregation: str
    time_constant: float


class Link(DefaultConnectionGene):
    def crossed(self, other: "Link | None", random: Draw) -> "Link":
        child = _new(Link)
        child.key, child.innovation = self.key, self.innovation
        child.weight = self.weight if other is None or random() > 0.5 else other.weight
        child.enabled = self.enabled if other is None or random() > 0.5 else other.enabled
        if other is not None and not (self.enabled and other.enabled) and random() < 0.75:
            child.enabled = False
        return child

    def mutate(self, config: Any) -> None:
        self.weight = config.mutate_weight(self.weight)
        added = config.enabled_rate_to_false_add if self.enabled else config.enabled_rate_to_true_add
        rate = config.enabled_mutate_rate + added
        if rate > 0 and config.random() < rate:
            self.enabled = config.random() < 0.5

    weight: float
    enabled: bool


class Genome(DefaultGenome):
    def configure_crossover(self, first: "Genome", second: "Genome", config: Any) -> None:
        fitter, weaker = (first, second) if first.fitness > second.fitness else (second, first)
        ours = {link.innovation: link for link in fitter.connections.values()}
        theirs = {link.innovation: link for link in weaker.connections.values()}
        random = config.random
        # In the set's order, as neat-python goes.
        links = [
            ours[key].crossed(theirs.get(key), random) for key in set(ours.keys()) | set(theirs.keys()) if key in ours
        ]
        self.connections = {link.key: link for link in links}
        self.nodes = {key: node.crossed(weaker.nodes.get(key), random) for key, node in fitter.nodes.items()}

    def configure_copy(self, parent: "Genome", config: Any) -> None:
        self.connections = {key: link.crossed(None, config.random) for key, link in parent.connections.items()}
        self.nodes = {key: node.crossed(None, config.random) for key, node in parent.nodes.items()}

    connections: dict[tuple[int, int], Link]
    nodes: dict[int, Node]


def adopt(config: Any, rng: Random) -> None:
    """Makes a genome config build these genes, and gives it the functions that they mutate with."""
    config.node_gene_type, config.connection_gene_type, config.random = Node, Link, rng.random
    for attribute in (*Node._gene_attributes, *Link._gene_attributes):
        setattr(config, f"mutate_{attribute.name}", _mutator(attribute, config, rng))


def _mutator(attribute: Any, config: Any, rng: Random) -> Callable[[Any], Any]:
    if not isinstance(attribute, FloatAttribute):
        return lambda value: attribute.mutate_value(value, config)
    keys = ("mutate_rate", "replace_rate", "mutate_power", "min_value", "max_value")
    nudge_rate, replace_rate, power, lowest, highest = (getattr(config, f"{attribute.name}_{key}") for key in keys)
    change_rate, random, gauss = replace_rate + nudge_rate, rng.random, rng.gauss

    def mutate(value: float) -> Any:
        draw = random()
        if draw < nudge_rate:
            value += gauss(0.0, power)
            return highest if value > highest else lowest if value < lowest else value
        return attribute.init_value(config) if draw < change_rate else value

    return mutate
