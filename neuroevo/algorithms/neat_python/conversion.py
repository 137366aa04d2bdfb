"""Between neat-python's genomes and arrays of genes. Nothing is lost either way."""

import json
from collections.abc import Sequence
from typing import Any

import neat
import numpy as np
from neat.export import export_network_json

from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.algorithms.neat_python.neat_config import neat_config
from neuroevo.networks.genes import LINK, NODE, Genes, starts
from neuroevo.networks.names import Activation, Aggregation

NEAT_TYPES = (neat.DefaultGenome, neat.DefaultNodeGene, neat.DefaultConnectionGene)
_ACTIVATIONS = {member.name: member.value for member in Activation}
_AGGREGATIONS = {member.name: member.value for member in Aggregation}


def to_genes(genomes: Sequence[Any]) -> Genes:
    node_starts = starts([len(genome.nodes) for genome in genomes])
    link_starts = starts([len(genome.connections) for genome in genomes])
    nodes = (
        (
            key,
            node.bias,
            node.response,
            node.time_constant,
            _ACTIVATIONS[node.activation],
            _AGGREGATIONS[node.aggregation],
        )
        for genome in genomes
        for key, node in genome.nodes.items()
    )
    links = (
        (source, target, link.weight, link.enabled, link.innovation)
        for genome in genomes
        for (source, target), link in genome.connections.items()
    )
    return Genes(
        np.fromiter(nodes, NODE, node_starts[-1]),
        np.fromiter(links, LINK, link_starts[-1]),
        node_starts,
        link_starts,
    )


def to_genomes(genes: Genes, keys: Sequence[int], types: tuple[Any, Any, Any] = NEAT_TYPES) -> list[Any]:
    genome_type, node_type, link_type = types
    genomes = [genome_type(key) for key in keys]
    for index, genome in enumerate(genomes):
        own = genes.between(index, index + 1)
        for key, bias, response, time_constant, activation, aggregation in own.nodes.tolist():
            node = genome.nodes[key] = node_type(key)
            node.bias, node.response = bias, response
            node.activation, node.aggregation = Activation(activation).name, Aggregation(aggregation).name
            node.time_constant = time_constant
        for source, target, weight, enabled, innovation in own.links.tolist():
            link = genome.connections[source, target] = link_type((source, target), innovation)
            link.weight, link.enabled = weight, bool(enabled)
    return genomes


def to_neat(genes: Genes, key: int, inputs: int, outputs: int, recurrent: bool) -> tuple[Any, Any]:
    """One genome, and a config with which neat-python can build its network."""
    return to_genomes(genes, [key])[0], neat_config(
        NeatSettings.model_validate({"feed_forward": not recurrent}), inputs, outputs, 1
    )


def neat_network(genome: Any, config: Any) -> Any:
    kind = neat.nn.FeedForwardNetwork if config.genome_config.feed_forward else neat.nn.RecurrentNetwork
    return kind.create(genome, config)


def neat_json(genome: Any, config: Any, metadata: dict[str, Any]) -> dict[str, Any]:
    """The network in neat-python's JSON format."""
    return dict(json.loads(export_network_json(neat_network(genome, config), metadata=metadata)))
