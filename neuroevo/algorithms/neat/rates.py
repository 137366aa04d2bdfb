"""The `neat` section as compiled code reads it, and how a gene's single values are drawn and mutated."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from neuroevo.algorithms.neat.settings import CHOICES, NUMBER_DEFAULTS, NUMBER_KEYS, NeatSettings
from neuroevo.networks.names import code_of
from neuroevo.numerics.arrays import Ints, Structs
from neuroevo.numerics.compiler import compiled, kernel

RANDOM = -1


class Number(NamedTuple):
    init_mean: float
    init_stdev: float
    uniform: bool
    mutate_rate: float
    mutate_power: float
    replace_rate: float
    min_value: float
    max_value: float


class Choice(NamedTuple):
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
    node_add: float
    node_delete: float
    link_add: float
    link_delete: float
    single_structural: bool
    surer: bool
    feed_forward: bool
    inputs: int
    outputs: int


def rates_of(neat: NeatSettings, inputs: int, outputs: int) -> Rates:
    def number(attribute: str) -> Number:
        values = {key: getattr(neat, f"{attribute}_{key}") for key in NUMBER_KEYS}
        return Number(uniform=values.pop("init_type") == "uniform", **{key: float(one) for key, one in values.items()})

    def choice(attribute: str) -> Choice:
        default, kind = str(neat.own_name(f"{attribute}_default")), CHOICES[attribute]
        options = np.array([code_of(name, kind) for name in neat.options(attribute)])
        rate = float(getattr(neat, f"{attribute}_mutate_rate"))
        return Choice(RANDOM if default == "random" else code_of(default, kind), options, rate)

    surer = neat.structural_mutation_surer
    rules: dict[str, Any] = {**{one: number(one) for one in NUMBER_DEFAULTS}, **{one: choice(one) for one in CHOICES}}
    return Rates(
        **rules,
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
    return chance > 0 and rng.random() < chance


@kernel
def one_of(count: int, rng: Generator) -> int:
    return int(rng.random() * count)


@kernel
def new_number(rule: Number, rng: Generator) -> float:
    if rule.uniform:
        low = max(rule.min_value, rule.init_mean - 2 * rule.init_stdev)
        return low + rng.random() * (min(rule.max_value, rule.init_mean + 2 * rule.init_stdev) - low)
    return min(max(rule.init_mean + rule.init_stdev * rng.standard_normal(), rule.min_value), rule.max_value)


@kernel
def mutated_number(value: float, rule: Number, step: float, rng: Generator) -> float:
    """A step below 1 also makes a new value rarer, in proportion to the nudges' variance."""
    draw = rng.random() if rule.mutate_rate + rule.replace_rate else 1.0
    if draw < rule.mutate_rate:
        return min(max(value + step * rule.mutate_power * rng.standard_normal(), rule.min_value), rule.max_value)
    return new_number(rule, rng) if draw < rule.mutate_rate + rule.replace_rate * min(step * step, 1.0) else value


@kernel
def chosen(value: int, rule: Choice, rng: Generator) -> int:
    return int(rule.options[one_of(len(rule.options), rng)]) if value == RANDOM else value


@kernel
def initialise_node(node: np.void, rates: Rates, rng: Generator) -> None:
    node["bias"], node["response"] = new_number(rates.bias, rng), new_number(rates.response, rng)
    node["time_constant"] = new_number(rates.time_constant, rng)
    node["activation"] = chosen(rates.activation.default, rates.activation, rng)
    node["aggregation"] = chosen(rates.aggregation.default, rates.aggregation, rng)


@compiled
def initialise(nodes: Structs, links: Structs, rates: Rates, rng: Generator) -> None:
    for index in range(len(nodes)):
        initialise_node(nodes[index], rates, rng)
    for index in range(len(links)):
        links[index].weight, links[index].enabled = new_number(rates.weight, rng), happens(rates.enabled_chance, rng)
