"""The `neat` section as compiled code reads it, and how a gene's single values are drawn and mutated."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from neuroevo.algorithms.neat.settings import CHOICES, NUMBER_KEYS, NeatSettings
from neuroevo.networks.names import code_of
from neuroevo.numerics.arrays import Ints, Structs
from neuroevo.numerics.compiler import compiled, kernel

RANDOM = -1
"""In place of a choice's code: any of its options."""


class Number(NamedTuple):
    """How one of a gene's numbers, such as its weight, is drawn and mutated."""

    init_mean: float
    init_stdev: float
    uniform: bool
    mutate_rate: float
    mutate_power: float
    replace_rate: float
    min_value: float
    max_value: float


class Choice(NamedTuple):
    """How a node's activation or aggregation is drawn and mutated. Functions are given by their codes."""

    default: int
    options: Ints
    mutate_rate: float


class Rates(NamedTuple):
    weight: Number
    bias: Number
    response: Number
    time_constant: Number
    activation: Choice
    aggregation: Choice
    enabled_chance: float
    toss_if_enabled: float
    toss_if_disabled: float
    """These two are the chances that a coin is tossed anew for whether a link is enabled."""
    node_add: float
    node_delete: float
    link_add: float
    link_delete: float
    single_structural: bool
    surer: bool
    feed_forward: bool
    inputs: int
    outputs: int


def _number_rule(neat: NeatSettings, attribute: str) -> Number:
    values = {key: getattr(neat, f"{attribute}_{key}") for key in NUMBER_KEYS}
    init_type = values.pop("init_type")
    numbers = {key: float(value) for key, value in values.items()}
    return Number(uniform=init_type == "uniform", **numbers)


def _choice_rule(neat: NeatSettings, attribute: str) -> Choice:
    kind = CHOICES[attribute]
    default = str(neat.own_name(f"{attribute}_default"))
    options = np.array([code_of(name, kind) for name in neat.options(attribute)])
    return Choice(
        default=RANDOM if default == "random" else code_of(default, kind),
        options=options,
        mutate_rate=float(getattr(neat, f"{attribute}_mutate_rate")),
    )


def rates_of(neat: NeatSettings, inputs: int, outputs: int) -> Rates:
    surer = neat.structural_mutation_surer
    return Rates(
        weight=_number_rule(neat, "weight"),
        bias=_number_rule(neat, "bias"),
        response=_number_rule(neat, "response"),
        time_constant=_number_rule(neat, "time_constant"),
        activation=_choice_rule(neat, "activation"),
        aggregation=_choice_rule(neat, "aggregation"),
        enabled_chance=0.5 if neat.enabled_default == "random" else float(neat.enabled_default),
        toss_if_enabled=float(neat.enabled_mutate_rate + neat.enabled_rate_to_false_add),
        toss_if_disabled=float(neat.enabled_mutate_rate + neat.enabled_rate_to_true_add),
        node_add=float(neat.node_add_prob),
        node_delete=float(neat.node_delete_prob),
        link_add=float(neat.conn_add_prob),
        link_delete=float(neat.conn_delete_prob),
        single_structural=neat.single_structural_mutation,
        surer=neat.single_structural_mutation if surer == "default" else surer,
        feed_forward=neat.feed_forward,
        inputs=inputs,
        outputs=outputs,
    )


@kernel
def happens(chance: float, rng: Generator) -> bool:
    """Whether something with this chance happens. A chance of 0 draws no number."""
    return chance > 0 and rng.random() < chance


@kernel
def one_of(count: int, rng: Generator) -> int:
    """A random whole number from 0 up to, but not including, `count`."""
    return int(rng.random() * count)


@kernel
def _within_limits(value: float, rule: Number) -> float:
    return min(max(value, rule.min_value), rule.max_value)


@kernel
def new_number(rule: Number, rng: Generator) -> float:
    if rule.uniform:
        low = max(rule.min_value, rule.init_mean - 2 * rule.init_stdev)
        high = min(rule.max_value, rule.init_mean + 2 * rule.init_stdev)
        return low + rng.random() * (high - low)
    return _within_limits(rule.init_mean + rule.init_stdev * rng.standard_normal(), rule)


@kernel
def mutated_number(value: float, rule: Number, step: float, rng: Generator) -> float:
    """Nudges a value, replaces it, or leaves it alone.

    `step` scales the nudges. A step below 1 also makes a new value rarer, in proportion to the nudges' variance.
    """
    if rule.mutate_rate + rule.replace_rate == 0:
        return value
    draw = rng.random()
    if draw < rule.mutate_rate:
        return _within_limits(value + step * rule.mutate_power * rng.standard_normal(), rule)
    if draw < rule.mutate_rate + rule.replace_rate * min(step * step, 1.0):
        return new_number(rule, rng)
    return value


@kernel
def chosen(value: int, rule: Choice, rng: Generator) -> int:
    """The code itself or, if it is RANDOM, one of the rule's options."""
    if value == RANDOM:
        return int(rule.options[one_of(len(rule.options), rng)])
    return value


@kernel
def initialise_node(node: np.void, rates: Rates, rng: Generator) -> None:
    node["bias"] = new_number(rates.bias, rng)
    node["response"] = new_number(rates.response, rng)
    node["time_constant"] = new_number(rates.time_constant, rng)
    node["activation"] = chosen(rates.activation.default, rates.activation, rng)
    node["aggregation"] = chosen(rates.aggregation.default, rates.aggregation, rng)


@compiled
def initialise(nodes: Structs, links: Structs, rates: Rates, rng: Generator) -> None:
    for index in range(len(nodes)):
        initialise_node(nodes[index], rates, rng)
    for index in range(len(links)):
        links[index].weight = new_number(rates.weight, rng)
        links[index].enabled = happens(rates.enabled_chance, rng)
