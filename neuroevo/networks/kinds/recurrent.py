"""Networks with loops, as in neat-python: all nodes read the values that the last step left."""

from typing import Literal

import numpy as np

from neuroevo.networks.kinds.kind import Graphs, Kind
from neuroevo.networks.packing import Programs, pack
from neuroevo.networks.steps.nodes import Graph, activated, by_slot
from neuroevo.networks.steps.step import Memory, Step
from neuroevo.networks.steps.values import Value, join


class Recurrent(Kind):
    use: Literal["recurrent"] = "recurrent"

    is_spelled_in_neat = True

    def programs(self, networks: Graphs) -> Programs:
        return pack(networks.genes, networks.wiring, recurrent=True, formulas=networks.formulas)

    def step(self, network: Graphs, observation: Value) -> Step:
        graph = Graph(network.genes, self.programs(network), network.formulas, observation)
        nodes = sorted(graph.nodes, key=lambda node: node.key)
        memory = Memory()
        last = memory.state("last", np.zeros(len(nodes)))
        values = activated(nodes, graph.inputs | by_slot(nodes, last))
        memory.update(last, join(values[node.slot] for node in nodes))
        return Step(observation, graph.outputs(values), memory.states(), graph.by_key(values))
