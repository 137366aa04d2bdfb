import numpy as np

from neuroevo.algorithms.neat_python.conversion import to_genes
from neuroevo.networks.batch import NetworkBatch
from neuroevo.networks.network import Networks
from neuroevo.networks.wiring import Wiring
from tests.support import mutated_genome


def random_networks(kind, seeds, inputs=3, outputs=2, mutations=20):
    """Networks of various topologies, whose own genes are spread over their usual range."""
    nodes = outputs + len(kind.own_outputs)
    genomes = [mutated_genome(seed, kind.loops is not False, inputs, nodes, mutations)[0] for seed in seeds]
    genes = to_genes(genomes, kind.own_genes())
    rng = np.random.default_rng(0)
    for name, gene in kind.node_genes().items():
        genes.nodes[name] = rng.uniform(gene.min_value, gene.max_value, len(genes.nodes))
    for name in kind.link_genes():
        genes.links[name] = rng.normal(0, 0.3, len(genes.links))
    wiring = Wiring(tuple(range(inputs)), tuple(range(outputs)), raw=True)
    return Networks(genes, wiring, kind, own_outputs=tuple(range(outputs, nodes)))


def outputs_over(networks, observations):
    """[network, step, output], for observations of [step, input]."""
    batch = NetworkBatch(networks, observations.shape[1], len(networks.wiring.outputs), networks.remembers)
    return np.stack([batch.activate(row[None])[:, 0] for row in observations], axis=1)
