"""Continuous-time recurrent networks (Beer 1995), integrated as neat-python does it."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from neuroevo.networks.kinds.kind import Graphs, Kind
from neuroevo.networks.packing import Programs, pack
from neuroevo.networks.steps.nodes import Graph, activated, by_slot
from neuroevo.networks.steps.step import Memory, Step
from neuroevo.networks.steps.values import Value, constant, join


class Ctrnn(Kind):
    use: Literal["ctrnn"] = "ctrnn"
    time_step: float = Field(0.02, gt=0, le=1e6)
    """The time that passes with each action."""

    is_spelled_in_neat = True

    def neat_keys(self) -> dict[str, Any]:
        return super().neat_keys() | {"time_step": self.time_step}

    def programs(self, networks: Graphs) -> Programs:
        return pack(networks.genes, networks.wiring, True, networks.formulas, self.time_step)

    def step(self, network: Graphs, observation: Value) -> Step:
        """neat-python alternates between two buffers, so an Euler step starts from the value of two steps ago.

        The outputs are those of the step before.
        """
        graph = Graph(network.genes, self.programs(network), network.formulas, observation)
        nodes = sorted(graph.nodes, key=lambda node: node.key)
        time_constants = dict(network.genes.nodes[["key", "time_constant"]].tolist())
        with np.errstate(divide="ignore"):
            rates = self.time_step / np.array([time_constants[node.key] for node in nodes])

        memory = Memory()
        last = memory.state("last", np.zeros(len(nodes)))
        older = memory.state("older", np.zeros(len(nodes)))
        values = by_slot(nodes, last)
        targets = activated(nodes, graph.inputs | values)
        memory.update(last, older + constant(rates) * (join(targets[node.slot] for node in nodes) - older))
        memory.update(older, last)
        return Step(observation, graph.outputs(values), memory.states(), graph.by_key(values))
