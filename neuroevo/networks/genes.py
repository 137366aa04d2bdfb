"""Genomes as arrays: the form that is packed, speciated, sent to workers and stored."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from neuroevo.numerics.arrays import Ints, Structs

NODE = np.dtype(
    [
        ("key", "<i8"),
        ("bias", "<f8"),
        ("response", "<f8"),
        ("time_constant", "<f8"),
        ("activation", "<i8"),
        ("aggregation", "<i8"),
    ]
)
LINK = np.dtype([("source", "<i8"), ("target", "<i8"), ("weight", "<f8"), ("enabled", "<i8"), ("innovation", "<i8")])
_USUAL_FIELDS = {*(NODE.names or ()), *(LINK.names or ())}


class OwnGenes(NamedTuple):
    """The numbers that a kind of network adds to each node and link, as further fields, with their usual values."""

    nodes: Mapping[str, float] = {}
    links: Mapping[str, float] = {}


class Genes(NamedTuple):
    """Genomes end to end. Genome g has nodes[node_starts[g]:node_starts[g + 1]], and links likewise.

    Keys are neat-python's: input i is -(i + 1), output i is i, and hidden nodes follow. Genes keep
    their order, which decides the order of sums and of random draws.
    """

    nodes: Structs
    links: Structs
    node_starts: Ints
    link_starts: Ints

    @property
    def size(self) -> int:
        return len(self.node_starts) - 1

    def between(self, start: int, stop: int) -> "Genes":
        node_starts = self.node_starts[start : stop + 1]
        link_starts = self.link_starts[start : stop + 1]
        return Genes(
            self.nodes[node_starts[0] : node_starts[-1]],
            self.links[link_starts[0] : link_starts[-1]],
            node_starts - node_starts[0],
            link_starts - link_starts[0],
        )

    def take(self, indices: Iterable[int]) -> "Genes":
        if isinstance(indices, range) and indices.step == 1:
            return self.between(indices.start, indices.stop)
        chosen = np.fromiter(indices, np.int64)
        nodes, node_starts = _gathered(self.nodes, self.node_starts, chosen)
        links, link_starts = _gathered(self.links, self.link_starts, chosen)
        return Genes(nodes, links, node_starts, link_starts)

    def sizes(self) -> tuple[Ints, Ints]:
        """Returns each genome's number of nodes, and its number of enabled links."""
        enabled_before = starts(self.links["enabled"])
        return np.diff(self.node_starts), np.diff(enabled_before[self.link_starts])


def _gathered(genes: Structs, offsets: Ints, chosen: Ints) -> tuple[Structs, Ints]:
    """Returns the nodes or links of the chosen genomes end to end, and where each genome's now start."""
    lengths = offsets[chosen + 1] - offsets[chosen]
    new_offsets = starts(lengths)
    shifts = np.repeat(offsets[chosen] - new_offsets[:-1], lengths)
    return genes.take(np.arange(new_offsets[-1]) + shifts), new_offsets


def starts(lengths: Sequence[int] | Ints) -> Ints:
    """Returns where each of these lengths starts when they are laid end to end, followed by their total."""
    result = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=result[1:])
    return result


def single(nodes: Structs, links: Structs) -> Genes:
    """Returns the genes of one genome."""
    return Genes(nodes, links, starts([len(nodes)]), starts([len(links)]))


def repeated(genes: Genes, count: int) -> Genes:
    """Returns so many copies of one genome. numpy copies bytes faster than it does records."""
    nodes, links = (np.tile(part.view(np.uint8), count).view(part.dtype) for part in (genes.nodes, genes.links))
    return Genes(nodes, links, starts([len(genes.nodes)] * count), starts([len(genes.links)] * count))


def own_names(records: Structs) -> list[str]:
    """Returns the names of the fields that a kind of network has added to these nodes or links."""
    return [name for name in records.dtype.names or () if name not in _USUAL_FIELDS]


def with_own_genes(genes: Genes, own: OwnGenes) -> Genes:
    """Returns the genes with a kind's further fields. Any that they lacked have their usual values."""
    return genes._replace(nodes=_widened(genes.nodes, own.nodes), links=_widened(genes.links, own.links))


def _widened(records: Structs, usual: Mapping[str, float]) -> Structs:
    names = list(records.dtype.names or ())
    missing = [name for name in usual if name not in names]
    if not missing:
        return records
    wide = np.empty(len(records), records.dtype.descr + [(name, "<f8") for name in missing])
    wide[names] = records
    for name in missing:
        wide[name] = usual[name]
    return wide


def without_own_genes(genes: Genes) -> Genes:
    """Returns the genes with only the fields that all kinds have, which is what compiled code takes."""
    if genes.nodes.dtype == NODE and genes.links.dtype == LINK:
        return genes
    nodes = genes.nodes[list(NODE.names or ())].astype(NODE)
    links = genes.links[list(LINK.names or ())].astype(LINK)
    return genes._replace(nodes=nodes, links=links)


def concatenate(parts: Sequence[Genes]) -> Genes:
    """Joins genomes of one kind of network."""
    parts = [part for part in parts if part.size]

    def joined(arrays: list[Structs], dtype: np.dtype) -> Structs:
        # They are joined as bytes, because numpy's own concatenate compares structured dtypes slowly, part by part.
        return np.concatenate([np.zeros(0, np.uint8), *(array.view(np.uint8) for array in arrays)]).view(dtype)

    def offsets(arrays: list[Ints]) -> Ints:
        return starts(np.concatenate([np.zeros(0, np.int64), *map(np.diff, arrays)]))

    return Genes(
        joined([part.nodes for part in parts], parts[0].nodes.dtype if parts else NODE),
        joined([part.links for part in parts], parts[0].links.dtype if parts else LINK),
        offsets([part.node_starts for part in parts]),
        offsets([part.link_starts for part in parts]),
    )
