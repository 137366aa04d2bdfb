"""Networks without loops, which remember nothing."""

from typing import Literal

from neuroevo.networks.kinds.kind import Graphs, Kind
from neuroevo.networks.packing import Programs, pack
from neuroevo.networks.steps.nodes import Graph, activated
from neuroevo.networks.steps.step import Step
from neuroevo.networks.steps.values import Value


class FeedForward(Kind):
    use: Literal["feed-forward"] = "feed-forward"

    remembers = False
    loops = False
    is_spelled_in_neat = True

    def programs(self, networks: Graphs) -> Programs:
        return pack(networks.genes, networks.wiring, recurrent=False, formulas=networks.formulas)

    def step(self, network: Graphs, observation: Value) -> Step:
        graph = Graph(network.genes, self.programs(network), network.formulas, observation)
        values = activated(graph.nodes, graph.inputs)
        return Step(observation, graph.outputs(values), nodes=graph.by_key(values))
