"""Crossover and mutation of the genes that a kind of network adds to nodes and links.

Breeders know only the genes that all kinds have. Once a generation is bred, the others are looked up in its parents.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from neuroevo.algorithms.neat.variation import NO_MATE
from neuroevo.networks.genes import Genes, with_own_genes
from neuroevo.networks.kinds.kind import Gene, Kind
from neuroevo.numerics.arrays import Floats, Ints, Structs

ABSENT = -1


class _Part(NamedTuple):
    """The nodes, or the links, of some genomes."""

    records: Structs
    identities: Ints
    """Genes of two genomes are the same gene if these are equal."""
    genomes: Ints


def _nodes(genes: Genes) -> _Part:
    return _Part(genes.nodes, genes.nodes["key"], np.repeat(np.arange(genes.size), np.diff(genes.node_starts)))


def _links(genes: Genes) -> _Part:
    identities = genes.links["source"] * 2**32 + genes.links["target"]
    return _Part(genes.links, identities, np.repeat(np.arange(genes.size), np.diff(genes.link_starts)))


def with_inherited_genes(
    bred: Genes, parents: Genes, elites: Ints, pairs: Ints, steps: Floats | None, kind: Kind, rng: np.random.Generator
) -> Genes:
    """Gives a generation its kind's own genes. `bred` holds the elites, a child of each pair, and any fresh genomes."""
    if not (kind.node_genes() or kind.link_genes()):
        return bred
    bred = with_own_genes(bred, kind.own_genes())
    parents = with_own_genes(parents, kind.own_genes())

    children = slice(len(elites), len(elites) + len(pairs))
    sources = np.full((bred.size, 2), NO_MATE)
    sources[: len(elites), 0] = elites
    sources[children] = pairs
    nudge_sizes = np.zeros(bred.size)  # Only children are mutated.
    nudge_sizes[children] = 1 if steps is None else steps[children]

    _inherit(_nodes(bred), _nodes(parents), sources, nudge_sizes, kind.node_genes(), rng)
    _inherit(_links(bred), _links(parents), sources, nudge_sizes, kind.link_genes(), rng)
    return bred


def _inherit(
    bred: _Part, parents: _Part, sources: Ints, steps: Floats, genes: Mapping[str, Gene], rng: np.random.Generator
) -> None:
    """Each value comes from either parent that has the gene. A gene that is new gets new values."""
    if not genes:
        return
    in_fitter, in_mate = _places(bred, parents, sources).T
    is_old = in_fitter != ABSENT
    in_fitter = in_fitter[is_old]
    in_mate = in_mate[is_old]
    for name, gene in genes.items():
        from_mate = (in_mate != ABSENT) & (rng.random(len(in_mate)) < 0.5)
        inherited = parents.records[name][np.where(from_mate, in_mate, in_fitter)]
        bred.records[name][is_old] = _mutated(inherited, gene, steps[bred.genomes[is_old]], rng)
        bred.records[name][~is_old] = _new_values(gene, int((~is_old).sum()), rng)


def _places(bred: _Part, parents: _Part, sources: Ints) -> Ints:
    """Returns where each of a gene's two parents has it, or ABSENT, as [gene, parent]."""
    if not len(parents.records):
        return np.full((len(bred.records), 2), ABSENT)
    distinct, numbers = np.unique(np.append(parents.identities, bred.identities), return_inverse=True)
    in_parents, in_bred = np.split(numbers, [len(parents.records)])
    known = parents.genomes * len(distinct) + in_parents
    wanted = sources[bred.genomes] * len(distinct) + in_bred[:, None]
    order = np.argsort(known)
    places = order.take(np.searchsorted(known, wanted, sorter=order), mode="clip")
    return np.where(known[places] == wanted, places, ABSENT)


def _new_values(gene: Gene, count: int, rng: np.random.Generator) -> Floats:
    if gene.init_type == "uniform":
        low = max(gene.min_value, gene.init_mean - 2 * gene.init_stdev)
        high = min(gene.max_value, gene.init_mean + 2 * gene.init_stdev)
        values = low + rng.random(count) * (high - low)
    else:
        values = rng.normal(gene.init_mean, gene.init_stdev, count)
    return np.clip(values, gene.min_value, gene.max_value)


def _mutated(values: Floats, gene: Gene, steps: Floats, rng: np.random.Generator) -> Floats:
    """Nudges each value, replaces it or leaves it alone, as is done with a weight. A step of 0 leaves it alone."""
    draws = rng.random(len(values))
    is_nudged = (draws < gene.mutate_rate) & (steps > 0)
    is_replaced = ~is_nudged & (steps > 0) & (draws < gene.mutate_rate + gene.replace_rate * np.minimum(steps**2, 1))
    result = values.copy()
    nudges = steps[is_nudged] * rng.normal(0, gene.mutate_power, np.count_nonzero(is_nudged))
    result[is_nudged] = np.clip(values[is_nudged] + nudges, gene.min_value, gene.max_value)
    result[is_replaced] = _new_values(gene, int(is_replaced.sum()), rng)
    return result
