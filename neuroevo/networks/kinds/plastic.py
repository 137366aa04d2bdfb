"""Feed-forward networks whose weights change within an episode (after Soltoggio et al. 2008).

After each step, a link's weight gains m (A pre post + B pre + C post + D), and is clipped. A to D are the link's own
genes, `pre` and `post` are the values at its two ends, and m is the value of one more output, the modulating node.
"""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from neuroevo.networks.activations import activate
from neuroevo.networks.controller import Layout, Policy
from neuroevo.networks.kinds.kind import Gene, Graphs, Kind
from neuroevo.networks.names import Aggregation
from neuroevo.networks.packing import FIRST_OBSERVATION, TERM, Origins, Programs, pack_traced
from neuroevo.networks.stepping import Columns, shared_topology_layout, stepping_policy
from neuroevo.networks.steps import values as described
from neuroevo.networks.steps.nodes import Graph, activated
from neuroevo.networks.steps.step import Memory, Step
from neuroevo.networks.steps.values import Value, constant, join
from neuroevo.numerics.compiler import call_for, kernel
from neuroevo.numerics.maths import clip
from neuroevo.numerics.records import Record, Rows, skip
from neuroevo.numerics.rows import Row, accumulate, like

RULE = ("A", "B", "C", "D")


class Constants(Record):
    most_weight: float
    first_plain_term: float
    """From here on, the programs' terms read one `product` after another, with a weight of 1."""
    # The first row of each column in a network's memory.
    weight: float
    product: float
    A: float
    B: float
    C: float
    D: float
    bias: float
    response: float


@kernel
def advance(programs: Programs, network: int, values: Rows, constants: Constants) -> None:
    span = programs.spans[network]
    first_term = programs.instructions[span.first].first_term
    for position in range(span.stop - span.first):
        node = programs.instructions[span.first + position]
        total = _aggregated(programs, node, first_term, values, constants)
        z = accumulate(total, values[int(constants.response) + position], values[int(constants.bias) + position])
        values[programs.first_result + position] = activate(node.activation, z, programs.rare)
    _learn(programs, network, values, constants)


@kernel
def _aggregated(programs: Programs, node: np.void, first_term: int, values: Rows, constants: Constants) -> Row:
    """Combines a node's inputs, each times its present weight."""
    weights = skip(values, int(constants.weight) + node["first_term"] - first_term)
    own_first = node["first_term"]
    count = node["stop_term"] - own_first
    total = like(values[0], -0.0)
    if node["aggregation"] == Aggregation.sum:
        for index in range(count):
            total = accumulate(values[programs.terms[own_first + index].slot], weights[index], total)
        return total

    products = skip(values, int(constants.product))
    for index in range(count):
        products[index] = values[programs.terms[own_first + index].slot] * weights[index]
    first = int(constants.first_plain_term)
    arguments = (node["aggregation"], programs.terms, first, first + count, products)
    return call_for(total, programs.aggregate_address, arguments)


@kernel
def _learn(programs: Programs, network: int, values: Rows, constants: Constants) -> None:
    """Changes each link's weight, given the nodes' new values."""
    span = programs.spans[network]
    first_term = programs.instructions[span.first].first_term
    modulation = values[programs.outputs[network, programs.outputs.shape[1] - 1].slot]
    most = like(modulation, constants.most_weight)
    weights = skip(values, int(constants.weight))
    a = skip(values, int(constants.A))
    b = skip(values, int(constants.B))
    c = skip(values, int(constants.C))
    d = skip(values, int(constants.D))
    for position in range(span.stop - span.first):
        node = programs.instructions[span.first + position]
        post = values[programs.first_result + position]
        for link in range(node.first_term - first_term, node.stop_term - first_term):
            pre = values[programs.terms[first_term + link].slot]
            change = modulation * (a[link] * pre * post + b[link] * pre + c[link] * post + d[link])
            weights[link] = clip(weights[link] + change, -most, most)


class Plastic(Kind):
    use: Literal["plastic"] = "plastic"
    most_weight: float = Field(1.0, gt=0, le=1e6)
    """After each change, a weight is clipped to this size."""
    rule: Gene = Gene(init_stdev=0.1, mutate_rate=0.2, mutate_power=0.3, replace_rate=0.01)
    """How each link's A, B, C and D evolve."""

    loops = False
    is_in_neat_python = False
    own_outputs = ("modulation",)

    def link_genes(self) -> dict[str, Gene]:
        return dict.fromkeys(RULE, self.rule)

    def _packed(self, networks: Graphs) -> tuple[Programs, Origins]:
        wiring = replace(networks.wiring, outputs=(*networks.wiring.outputs, *networks.own_outputs))
        return pack_traced(networks.genes, wiring, networks.formulas)

    def programs(self, networks: Graphs) -> Programs:
        """The modulating node is the last output."""
        return self._packed(networks)[0]

    def layout(self, networks: Graphs, episodes: int) -> tuple[bool, int]:
        return shared_topology_layout(networks.genes) or super().layout(networks, episodes)

    def _columns(self, networks: Graphs) -> Columns:
        programs, origins = self._packed(networks)
        links = networks.genes.links
        columns = Columns(programs, networks.genes)
        columns.add_for_terms("weight", programs.terms["weight"])
        columns.end_state()
        columns.add_for_terms("product", np.zeros(len(links)))
        for name in RULE:
            columns.add_for_terms(name, links[name][origins.links])
        columns.add_for_nodes("bias", programs.instructions["bias"])
        columns.add_for_nodes("response", programs.instructions["response"])
        return columns

    def policy(self, networks: Graphs, layout: Layout) -> Policy:
        columns = self._columns(networks)
        terms = columns.programs.terms
        plain_terms = np.ones(columns.most_terms, TERM)
        plain_terms["slot"] = np.arange(columns.most_terms)
        columns.programs = columns.programs._replace(terms=np.concatenate([terms, plain_terms]))
        constants = {"most_weight": self.most_weight, "first_plain_term": len(terms)}
        actions = len(networks.wiring.outputs)
        return stepping_policy(advance, Constants, constants, columns, actions, layout, networks.single)

    def changing_weights(self, networks: Graphs) -> slice:
        columns = self._columns(networks)
        return slice(columns.first_rows["weight"], columns.first_rows["weight"] + columns.most_terms)

    def step(self, network: Graphs, observation: Value) -> Step:
        programs, origins = self._packed(network)
        graph = Graph(network.genes, programs, network.formulas, observation)
        instructions = programs.instructions[: len(graph.nodes)]
        links = network.genes.links[origins.links[: instructions["stop_term"][-1]]]

        memory = Memory()
        weights = memory.state("weights", links["weight"])
        nodes = [
            replace(node, weights=weights[int(instruction["first_term"]) : int(instruction["stop_term"])])
            for node, instruction in zip(graph.nodes, instructions, strict=True)
        ]
        values = activated(nodes, graph.inputs)

        known = graph.inputs | values
        slots = join(known[slot] for slot in range(FIRST_OBSERVATION + programs.observations + len(nodes))).named(
            "slots"
        )
        pre = slots[[slot for node in nodes for slot in node.sources]]
        post = slots[[node.slot for node in nodes for _ in node.sources]]
        modulation = values[int(programs.outputs["slot"][0, -1])]
        a, b, c, d = (constant(links[name]) for name in RULE)
        changed = weights + modulation * (a * pre * post + b * pre + c * post + d)
        memory.update(weights, described.clip(changed, -self.most_weight, self.most_weight))
        actions = graph.outputs(values)[: len(network.wiring.outputs)]
        return Step(observation, actions, memory.states(), graph.by_key(values))
