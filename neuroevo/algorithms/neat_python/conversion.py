"""Conversions between neat-python's genomes and arrays of genes. Nothing is lost either way."""

import json
from collections.abc import Mapping, Sequence
from functools import cache, partial
from graphlib import CycleError, TopologicalSorter
from typing import Any

import neat
import numpy as np
from neat.export import export_network_json

from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.algorithms.neat_python.neat_config import neat_config
from neuroevo.networks.formula import Formula
from neuroevo.networks.genes import LINK, NODE, Genes, OwnGenes, own_names, starts, with_own_genes, without_own_genes
from neuroevo.networks.names import Aggregation, code_of, name_of
from neuroevo.numerics.arrays import Structs

NO_OWN_GENES = OwnGenes()
NEAT_TYPES = (neat.DefaultGenome, neat.DefaultNodeGene, neat.DefaultConnectionGene)
_activation_code = cache(code_of)
_aggregation_code = cache(partial(code_of, kind=Aggregation))
_activation_name = cache(name_of)
_aggregation_name = cache(partial(name_of, kind=Aggregation))


def to_genes(genomes: Sequence[Any], own: OwnGenes = NO_OWN_GENES) -> Genes:
    """A kind's `own` genes are further attributes of the nodes and links. A missing one has its usual value."""
    node_starts = starts([len(genome.nodes) for genome in genomes])
    link_starts = starts([len(genome.connections) for genome in genomes])
    nodes = (
        (
            key,
            node.bias,
            node.response,
            node.time_constant,
            _activation_code(node.activation),
            _aggregation_code(node.aggregation),
        )
        for genome in genomes
        for key, node in genome.nodes.items()
    )
    links = (
        (source, target, link.weight, link.enabled, link.innovation)
        for genome in genomes
        for (source, target), link in genome.connections.items()
    )
    genes = Genes(
        np.fromiter(nodes, NODE, node_starts[-1]),
        np.fromiter(links, LINK, link_starts[-1]),
        node_starts,
        link_starts,
    )
    genes = with_own_genes(genes, own)
    for name, usual in own.nodes.items():
        genes.nodes[name] = [getattr(node, name, usual) for genome in genomes for node in genome.nodes.values()]
    for name, usual in own.links.items():
        genes.links[name] = [getattr(link, name, usual) for genome in genomes for link in genome.connections.values()]
    return genes


def checked_genes(genomes: Sequence[Any], config: Any, own: OwnGenes = NO_OWN_GENES) -> Genes:
    """`to_genes` for genomes that users' code has made or changed.

    Kernels check no bounds, so this raises ValueError for any genome that they could not run.
    """
    for genome in genomes:
        if not isinstance(genome, neat.DefaultGenome):
            raise ValueError(f"a genome must be a neat.DefaultGenome, not a {type(genome).__name__}")
        _check_nodes(genome, config.genome_config)
        _check_links(genome, config.genome_config)

    genes = to_genes(genomes, own)
    numbers = [genes.links["weight"], genes.nodes["bias"], genes.nodes["response"], genes.nodes["time_constant"]]
    numbers += [genes.nodes[name] for name in own.nodes] + [genes.links[name] for name in own.links]
    if not all(np.isfinite(values).all() for values in numbers):
        raise ValueError("a genome holds a number that is not finite")
    return genes


def _check_nodes(genome: Any, section: Any) -> None:
    has_outputs = genome.nodes.keys() >= set(section.output_keys)
    if not has_outputs or min(genome.nodes) < 0:
        raise ValueError(f"a genome's nodes must be the outputs {section.output_keys}, and hidden ones after those")
    for node in genome.nodes.values():
        if node.activation not in section.activation_defs.functions:
            raise ValueError(f"a node has the activation '{node.activation}', which the config does not")
        if node.aggregation not in section.aggregation_function_defs.functions:
            raise ValueError(f"a node has the aggregation '{node.aggregation}', which the config does not")


def _check_links(genome: Any, section: Any) -> None:
    order: TopologicalSorter[int] = TopologicalSorter()
    for source, target in genome.connections:
        if target not in genome.nodes or not (source in genome.nodes or -section.num_inputs <= source < 0):
            raise ValueError(f"the link from {source} to {target} names a node that does not exist")
        if section.feed_forward:
            order.add(target, source)
    try:
        order.prepare()
    except CycleError:
        raise ValueError("a genome has a loop, which needs `feed_forward: false`") from None


def edited_genes(genomes: Sequence[Any], original: Genes, config: Any, own: OwnGenes) -> Genes | None:
    """The genomes' checked genes, or None if they are still the original ones."""
    arrays = zip(to_genes(genomes, own), original, strict=True)
    if all(now.tobytes() == before.tobytes() for now, before in arrays):
        return None
    return checked_genes(genomes, config, own)


def to_genomes(genes: Genes, keys: Sequence[int], types: tuple[Any, Any, Any] = NEAT_TYPES) -> list[Any]:
    """Builds neat-python's genomes, with these keys. `types` are the classes of genome, node and link."""
    genome_type, node_type, link_type = types
    genomes = [genome_type(key) for key in keys]
    plain = without_own_genes(genes)
    for index, genome in enumerate(genomes):
        own = plain.between(index, index + 1)
        for key, bias, response, time_constant, activation, aggregation in own.nodes.tolist():
            node = node_type(key)
            node.bias = bias
            node.response = response
            node.activation = _activation_name(activation)
            node.aggregation = _aggregation_name(aggregation)
            node.time_constant = time_constant
            genome.nodes[key] = node
        for source, target, weight, enabled, innovation in own.links.tolist():
            link = link_type((source, target), innovation)
            link.weight = weight
            link.enabled = bool(enabled)
            genome.connections[source, target] = link
    if plain is not genes:
        _set_own_genes([node for genome in genomes for node in genome.nodes.values()], genes.nodes)
        _set_own_genes([link for genome in genomes for link in genome.connections.values()], genes.links)
    return genomes


def _set_own_genes(objects: Sequence[Any], records: Structs) -> None:
    for name in own_names(records):
        for gene, value in zip(objects, records[name].tolist(), strict=False):
            setattr(gene, name, value)


def to_neat(
    genes: Genes, key: int, inputs: int, outputs: int, recurrent: bool, formulas: Mapping[str, Formula]
) -> tuple[Any, Any]:
    """One genome, and a config with which neat-python can build its network."""
    (genome,) = to_genomes(genes, [key])
    settings = NeatSettings.model_validate({"feed_forward": not recurrent})
    return genome, neat_config(settings, inputs, outputs, population=1, formulas=formulas)


def neat_network(genome: Any, config: Any) -> Any:
    kind = neat.nn.FeedForwardNetwork if config.genome_config.feed_forward else neat.nn.RecurrentNetwork
    return kind.create(genome, config)


def neat_json(genome: Any, config: Any, metadata: dict[str, Any]) -> dict[str, Any]:
    """The network in neat-python's JSON format."""
    return dict(json.loads(export_network_json(neat_network(genome, config), metadata=metadata)))
