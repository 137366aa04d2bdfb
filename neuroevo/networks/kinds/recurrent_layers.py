"""Recurrent layers as a graph, which is how they are saved, drawn and exported. They evolve as matrices.

A signal crosses all layers within one step. Only a link whose gene `delayed` is 1 reads its source's last value.
"""

from dataclasses import replace
from typing import Literal

import numpy as np

from neuroevo.networks.genes import OwnGenes
from neuroevo.networks.kinds.kind import Graphs, Kind
from neuroevo.networks.packing import Programs, pack_traced
from neuroevo.networks.steps.nodes import Graph, activated
from neuroevo.networks.steps.step import Memory, Step
from neuroevo.networks.steps.values import Value, join

FIRST_INPUT = -1


class RecurrentLayers(Kind):
    use: Literal["recurrent-layers"] = "recurrent-layers"

    is_in_neat_python = False

    def own_genes(self) -> OwnGenes:
        return OwnGenes(nodes={}, links={"delayed": 0.0})

    def programs(self, networks: Graphs) -> Programs:
        """Nodes' last values keep their usual slots, and their new values follow those."""
        genes = networks.genes
        is_delayed = (genes.links["delayed"] != 0) & (genes.links["source"] >= 0)
        remembered = np.unique(genes.links["source"][is_delayed])

        # Delayed links have no say in the order, so they are packed as from an input. Their sources count as outputs.
        links = genes.links.copy()
        links["source"][is_delayed] = FIRST_INPUT
        actions = len(networks.wiring.outputs)
        wiring = replace(networks.wiring, outputs=(*networks.wiring.outputs, *remembered.tolist()))
        programs, origins = pack_traced(genes._replace(links=links), wiring, networks.formulas)

        first_node = programs.first_result
        longest = programs.slots - first_node
        slots = programs.terms["slot"]
        slots[slots >= first_node] += longest
        delayed_terms = np.flatnonzero(is_delayed[origins.links])
        networks_of_terms = np.searchsorted(genes.link_starts, delayed_terms, side="right") - 1
        sources = np.searchsorted(remembered, genes.links["source"][origins.links[delayed_terms]])
        slots[delayed_terms] = programs.outputs["slot"][networks_of_terms, actions + sources]
        return programs._replace(
            outputs=programs.outputs[:, :actions].copy(),
            recurrent=True,
            first_result=first_node + longest,
            slots=first_node + 2 * longest,
        )

    def step(self, network: Graphs, observation: Value) -> Step:
        programs = self.programs(network)
        graph = Graph(network.genes, programs, network.formulas, observation)
        to_new_value = programs.slots - programs.first_result
        read = {slot for node in graph.nodes for slot in node.sources}
        remembered = sorted((node for node in graph.nodes if node.slot in read), key=lambda node: node.key)

        memory = Memory()
        last = memory.state("last", np.zeros(len(remembered)))
        known = graph.inputs | {node.slot: last[index] for index, node in enumerate(remembered)}
        new = activated([replace(node, slot=node.slot + to_new_value) for node in graph.nodes], known)
        values = {slot - to_new_value: value for slot, value in new.items()}
        memory.update(last, join(values[node.slot] for node in remembered))
        return Step(observation, graph.outputs(values), memory.states(), graph.by_key(values))
