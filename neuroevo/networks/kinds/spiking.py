"""Izhikevich neurons (Izhikevich 2003), integrated as neat-python's `iznn` does it.

For each action the neurons advance `steps` times, while the observations stay as they are. A neuron's current is
`base_current` + `gain` * (its bias + its weighted inputs), where a neuron that has just fired is `spike_size`.
An output's action rises from -1, for no spike in those steps, to 1 for `most_spikes` or more.
"""

from collections.abc import Callable, Iterator
from typing import Any, Literal

import numpy as np
from pydantic import Field

from neuroevo.networks.controller import Layout, Policy
from neuroevo.networks.genes import Genes
from neuroevo.networks.kinds.kind import Gene, Graphs, Kind
from neuroevo.networks.names import Activation, Aggregation
from neuroevo.networks.packing import Origins, Programs, pack_traced
from neuroevo.networks.stepping import Columns, shared_topology_layout, stepping_policy
from neuroevo.networks.steps import values as described
from neuroevo.networks.steps.nodes import Graph, by_slot, weighted_inputs
from neuroevo.networks.steps.step import Memory, Step, repeat
from neuroevo.networks.steps.values import Value, constant, join
from neuroevo.numerics.compiler import kernel
from neuroevo.numerics.records import Record, Rows, skip
from neuroevo.numerics.rows import Row, accumulate, minimum, where

PEAK = 30.0
"""A neuron fires when its potential, in millivolts, is above this."""
NEURON = ("a", "b", "c", "d")


class Constants(Record):
    time_step: float
    steps: float
    gain: float
    base_current: float
    spike_size: float
    most_spikes: float
    # The first row of each column in a network's memory.
    potential: float
    recovery: float
    fired: float
    spikes: float
    bias: float
    a: float
    b: float
    c: float
    d: float
    weight: float


@kernel
def advance(programs: Programs, network: int, values: Rows, constants: Constants) -> None:
    """While the neurons advance, a node's slot holds its latest spike. At the end it holds its action."""
    span = programs.spans[network]
    neurons = span.stop - span.first
    first_term = programs.instructions[span.first].first_term
    slots = skip(values, programs.first_result)
    fired = skip(values, int(constants.fired))
    spikes = skip(values, int(constants.spikes))
    weights = skip(values, int(constants.weight))
    for position in range(neurons):
        spikes[position] = 0.0

    for _ in range(int(constants.steps)):
        for position in range(neurons):
            slots[position] = constants.spike_size * fired[position]
        for position in range(neurons):
            node = programs.instructions[span.first + position]
            total = values[int(constants.bias) + position]
            for term in range(node.first_term, node.stop_term):
                total = accumulate(values[programs.terms[term].slot], weights[term - first_term], total)
            current = constants.base_current + constants.gain * total
            fired[position] = _integrate(skip(values, position), current, constants)
            spikes[position] += fired[position]

    for position in range(neurons):
        slots[position] = 2 * minimum(spikes[position] / constants.most_spikes, 1.0) - 1


@kernel
def _integrate(neuron: Rows, current: Row, constants: Constants) -> Row:
    """Advances one neuron, and returns whether it fires. `neuron` is the memory, shifted so that it comes first."""
    v = neuron[int(constants.potential)]
    u = neuron[int(constants.recovery)]
    b = neuron[int(constants.b)]
    c = neuron[int(constants.c)]

    # The potential takes two half steps, which is more stable.
    first_square = v * v
    v += 0.5 * constants.time_step * (0.04 * first_square + 5 * v + 140 - u + current)
    second_square = v * v
    v += 0.5 * constants.time_step * (0.04 * second_square + 5 * v + 140 - u + current)
    u += constants.time_step * neuron[int(constants.a)] * (b * v - u)

    # As in neat-python, a neuron whose numbers overflow starts afresh. x * 0 is NaN unless x is finite.
    has_overflowed = second_square * 0 != 0
    v = where(has_overflowed, c, v)
    u = where(has_overflowed, b * c, u)

    fires = v > PEAK
    neuron[int(constants.potential)] = where(fires, c, v)
    neuron[int(constants.recovery)] = where(fires, u + neuron[int(constants.d)], u)
    return where(fires, 1.0, 0.0)


class Spiking(Kind):
    use: Literal["spiking"] = "spiking"
    time_step: float = Field(0.5, gt=0, le=10)
    """The milliseconds by which the neurons advance at a time."""
    steps: int = Field(20, ge=1, le=10_000)
    """How often they advance for each action."""
    gain: float = Field(30.0, gt=0, le=1e6)
    """The current that a bias or a weighted input of 1 gives. In neat-python it is 1."""
    base_current: float = Field(15.0, ge=-1e6, le=1e6)
    """Added to every neuron's current, so that it can fire both less and more. In neat-python it is 0."""
    spike_size: float = Field(5.0, gt=0, le=1e6)
    """What a spike counts as, for the neurons that it reaches. In neat-python it is 1."""
    most_spikes: int = Field(4, ge=1, le=10_000)
    """An output that fires so often within one action gives 1. One that does not fire gives -1."""
    a: Gene = Gene(init_mean=0.1, mutate_rate=0.1, mutate_power=0.01, min_value=0.02, max_value=0.2)
    """How fast a neuron recovers. The four defaults are those of a fast-spiking neuron."""
    b: Gene = Gene(init_mean=0.2, mutate_rate=0.1, mutate_power=0.01, min_value=0.2, max_value=0.25)
    """How strongly its recovery follows its potential."""
    c: Gene = Gene(init_mean=-65, mutate_rate=0.1, mutate_power=1, min_value=-65, max_value=-50)
    """Its potential after a spike."""
    d: Gene = Gene(init_mean=2, mutate_rate=0.1, mutate_power=0.5, min_value=0.05, max_value=8)
    """What a spike adds to its recovery."""

    loops = None
    output_activation = Activation.clamped.name

    def node_genes(self) -> dict[str, Gene]:
        return {name: getattr(self, name) for name in NEURON}

    def idle_neat_keys(self) -> Iterator[tuple[str, str]]:
        for beginning in ("activation_", "output_activation", "aggregation_", "response_"):
            yield beginning, "a spiking neuron adds up its inputs, and has no activation or response"

    def _packed(self, networks: Graphs) -> tuple[Programs, Origins]:
        """Packed as if they had no loops, the programs keep the neurons without inputs, which can still fire."""
        return pack_traced(_as_neurons(networks.genes), networks.wiring, formulas={})

    def programs(self, networks: Graphs) -> Programs:
        return self._packed(networks)[0]

    def layout(self, networks: Graphs, episodes: int) -> tuple[bool, int]:
        return shared_topology_layout(networks.genes) or super().layout(networks, episodes)

    def policy(self, networks: Graphs, layout: Layout) -> Policy:
        programs, origins = self._packed(networks)
        neurons = networks.genes.nodes[origins.nodes]
        columns = Columns(programs, networks.genes)
        columns.add_for_nodes("potential", neurons["c"])
        columns.add_for_nodes("recovery", neurons["b"] * neurons["c"])
        columns.add_for_nodes("fired", np.zeros(len(neurons)))
        columns.end_state()
        columns.add_for_nodes("spikes", np.zeros(len(neurons)))
        for name in ("bias", *NEURON):
            columns.add_for_nodes(name, neurons[name])
        columns.add_for_terms("weight", programs.terms["weight"])
        actions = len(networks.wiring.outputs)
        return stepping_policy(advance, Constants, self.dynamics(), columns, actions, layout, networks.single)

    def step(self, network: Graphs, observation: Value) -> Step:
        programs, origins = self._packed(network)
        graph = Graph(_as_neurons(network.genes), programs, {}, observation)
        neurons = network.genes.nodes[origins.nodes[: len(graph.nodes)]]

        memory = Memory()
        states = {
            "potential": memory.state("potential", neurons["c"]),
            "recovery": memory.state("recovery", neurons["b"] * neurons["c"]),
            "fired": memory.state("fired", np.zeros(len(neurons))),
        }
        *last, spikes = repeat(self.steps, self._advance(graph, neurons), **states, spikes=np.zeros(len(neurons)))
        for state, value in zip(states.values(), last, strict=True):
            memory.update(state, value)
        levels = (2 * described.minimum(spikes / self.most_spikes, 1) - 1).named("levels")
        values = by_slot(graph.nodes, levels)
        return Step(observation, graph.outputs(values), memory.states(), graph.by_key(values))

    def _advance(self, graph: Graph, neurons: Any) -> Callable[..., list[Value]]:
        """Describes what `_integrate` does, for all neurons at once."""
        a, b, c, d = (constant(neurons[name]) for name in NEURON)

        def advance_once(v: Value, u: Value, fired: Value, spikes: Value) -> list[Value]:
            totals = weighted_inputs(graph.nodes, graph.inputs | by_slot(graph.nodes, self.spike_size * fired))
            current = (self.base_current + self.gain * join(totals[node.slot] for node in graph.nodes)).named("current")
            for _half in range(2):
                square = v * v
                v = v + 0.5 * self.time_step * (0.04 * square + 5 * v + 140 - u + current)
            u = u + self.time_step * a * (b * v - u)

            is_finite = described.apply("is_finite", square)
            v = described.where(is_finite, v, c)
            u = described.where(is_finite, u, b * c)
            fires = v > PEAK
            return [described.where(fires, c, v), described.where(fires, u + d, u), fires, spikes + fires]

        return advance_once


def _as_neurons(genes: Genes) -> Genes:
    """Returns the genes with neutral values for all that a neuron lacks."""
    nodes = genes.nodes.copy()
    nodes["activation"] = Activation.tanh
    nodes["aggregation"] = Aggregation.sum
    nodes["response"] = 1
    return genes._replace(nodes=nodes)
