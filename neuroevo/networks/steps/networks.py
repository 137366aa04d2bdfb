"""The step of each kind of network."""

import numpy as np

from neuroevo.networks.network import Networks
from neuroevo.networks.steps.nodes import Graph, activated, by_slot
from neuroevo.networks.steps.step import Memory, Step
from neuroevo.networks.steps.values import Value, constant, join


def network_step(network: Networks, observation: Value) -> Step:
    """Describes the step of one network, from its normalised observation to its outputs before any clipping."""
    graph = Graph(network.genes, network.programs(), network.formulas, observation)
    if network.time_step:
        return _ctrnn(graph, observation, network)
    if network.recurrent:
        return _recurrent(graph, observation)
    return _feed_forward(graph, observation)


def _feed_forward(graph: Graph, observation: Value) -> Step:
    values = activated(graph.nodes, graph.inputs)
    return Step(observation, graph.outputs(values), nodes=graph.by_key(values))


def _recurrent(graph: Graph, observation: Value) -> Step:
    """All nodes read the values that the last step left."""
    nodes = sorted(graph.nodes, key=lambda node: node.key)
    memory = Memory()
    last = memory.state("last", np.zeros(len(nodes)))
    values = activated(nodes, graph.inputs | by_slot(nodes, last))
    memory.update(last, join(values[node.slot] for node in nodes))
    return Step(observation, graph.outputs(values), memory.states(), graph.by_key(values))


def _ctrnn(graph: Graph, observation: Value, network: Networks) -> Step:
    """neat-python alternates between two buffers, so an Euler step starts from the value of two steps ago.

    The outputs are those of the step before.
    """
    nodes = sorted(graph.nodes, key=lambda node: node.key)
    time_constants = dict(network.genes.nodes[["key", "time_constant"]].tolist())
    with np.errstate(divide="ignore"):
        rates = network.time_step / np.array([time_constants[node.key] for node in nodes])

    memory = Memory()
    last = memory.state("last", np.zeros(len(nodes)))
    older = memory.state("older", np.zeros(len(nodes)))
    values = by_slot(nodes, last)
    targets = activated(nodes, graph.inputs | values)
    memory.update(last, older + constant(rates) * (join(targets[node.slot] for node in nodes) - older))
    memory.update(older, last)
    return Step(observation, graph.outputs(values), memory.states(), graph.by_key(values))
