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
STAYS_DISABLED = 0.75
"""The chance that a link which is disabled in either parent is disabled in the child outright."""
_new = object.__new__
"""Makes a gene without running its `__init__`, which is faster."""


class Node(DefaultNodeGene):
    bias: float
    response: float
    activation: str
    aggregation: str
    time_constant: float

    def crossed(self, other: "Node | None", random: Draw) -> "Node":
        """A node with each value from either parent. Without `other`, it is a copy."""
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


class Link(DefaultConnectionGene):
    weight: float
    enabled: bool

    def crossed(self, other: "Link | None", random: Draw) -> "Link":
        """A link with each value from either parent. Without `other`, it is a copy."""
        child = _new(Link)
        child.key = self.key
        child.innovation = self.innovation
        child.weight = self.weight if other is None or random() > 0.5 else other.weight
        child.enabled = self.enabled if other is None or random() > 0.5 else other.enabled
        if other is not None and not (self.enabled and other.enabled) and random() < STAYS_DISABLED:
            child.enabled = False
        return child

    def mutate(self, config: Any) -> None:
        self.weight = config.mutate_weight(self.weight)
        added = config.enabled_rate_to_false_add if self.enabled else config.enabled_rate_to_true_add
        rate = config.enabled_mutate_rate + added
        if rate > 0 and config.random() < rate:
            self.enabled = config.random() < 0.5


class Genome(DefaultGenome):
    connections: dict[tuple[int, int], Link]
    nodes: dict[int, Node]

    def configure_crossover(self, first: "Genome", second: "Genome", config: Any) -> None:
        fitter, weaker = (first, second) if first.fitness > second.fitness else (second, first)
        ours = {link.innovation: link for link in fitter.connections.values()}
        theirs = {link.innovation: link for link in weaker.connections.values()}
        random = config.random
        # The draws follow the order of this set, as neat-python's do.
        innovations = set(ours.keys()) | set(theirs.keys())
        links = [ours[key].crossed(theirs.get(key), random) for key in innovations if key in ours]
        self.connections = {link.key: link for link in links}
        self.nodes = {key: node.crossed(weaker.nodes.get(key), random) for key, node in fitter.nodes.items()}

    def configure_copy(self, parent: "Genome", config: Any) -> None:
        self.connections = {key: link.crossed(None, config.random) for key, link in parent.connections.items()}
        self.nodes = {key: node.crossed(None, config.random) for key, node in parent.nodes.items()}


def adopt(config: Any, rng: Random) -> None:
    """Makes a genome config build these genes, and gives it the functions that they mutate with."""
    config.node_gene_type = Node
    config.connection_gene_type = Link
    config.random = rng.random
    for attribute in (*Node._gene_attributes, *Link._gene_attributes):
        setattr(config, f"mutate_{attribute.name}", _mutator(attribute, config, rng))


def _mutator(attribute: Any, config: Any, rng: Random) -> Callable[[Any], Any]:
    """The function that mutates one attribute's values. For a number, its settings are looked up only once."""
    if not isinstance(attribute, FloatAttribute):
        return lambda value: attribute.mutate_value(value, config)

    nudge_rate = getattr(config, f"{attribute.name}_mutate_rate")
    change_rate = getattr(config, f"{attribute.name}_replace_rate") + nudge_rate
    power = getattr(config, f"{attribute.name}_mutate_power")
    lowest = getattr(config, f"{attribute.name}_min_value")
    highest = getattr(config, f"{attribute.name}_max_value")
    random = rng.random
    gauss = rng.gauss

    def mutate(value: float) -> Any:
        draw = random()
        if draw < nudge_rate:
            value += gauss(0.0, power)
            if value > highest:
                return highest
            if value < lowest:
                return lowest
            return value
        if draw < change_rate:
            return attribute.init_value(config)
        return value

    return mutate
