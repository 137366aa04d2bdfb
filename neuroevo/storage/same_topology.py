"""Many genomes that differ only in their numbers, in a fifth of the memory that their genes would take."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuroevo.networks.genes import Genes, repeated
from neuroevo.numerics.arrays import Floats, Ints, Structs


@dataclass(frozen=True, eq=False)
class SameTopology:
    """The first genome whole, and of all genomes the fields in which any differs from it, each as [genome, gene]."""

    first: Genes
    size: int
    nodes: dict[str, Floats]
    links: dict[str, Floats]

    @classmethod
    def of(cls, parts: Iterable[Genes], size: int) -> "SameTopology":
        """Takes `size` genomes, a few at a time, so that they never exist as genes all at once."""
        first = None
        nodes: dict[str, Floats] = {}
        links: dict[str, Floats] = {}
        start = 0
        for part in parts:
            first = first or part.take([0])
            rows = slice(start, start + part.size)
            _note_differences(nodes, first.nodes, part.nodes.reshape(part.size, len(first.nodes)), rows, size)
            _note_differences(links, first.links, part.links.reshape(part.size, len(first.links)), rows, size)
            start += part.size
        assert first
        return cls(first, size, nodes, links)

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> "SameTopology":
        return cls(Genes(*stored["first"]), stored["size"], stored["nodes"], stored["links"])

    def stored(self) -> dict[str, Any]:
        return vars(self)

    def between(self, start: int, stop: int) -> Genes:
        genes = repeated(self.first, stop - start)
        for name, values in self.nodes.items():
            genes.nodes[name] = values[start:stop].ravel()
        for name, values in self.links.items():
            genes.links[name] = values[start:stop].ravel()
        return genes

    def sizes(self) -> tuple[Ints, Ints]:
        """Each genome's number of nodes, and its number of enabled links."""
        nodes, links = self.first.sizes()
        return np.repeat(nodes, self.size), np.repeat(links, self.size)


def _note_differences(fields: dict[str, Floats], first: Structs, genes: Structs, rows: slice, size: int) -> None:
    """Writes `genes`, which are [genome, gene], into those `rows` of the fields that differ from `first` anywhere."""
    for name in first.dtype.names or ():
        if name not in fields and (genes[name] != first[name]).any():
            fields[name] = np.tile(first[name], (size, 1))
        if name in fields:
            fields[name][rows] = genes[name]
