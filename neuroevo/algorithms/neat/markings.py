"""Historical markings: the node keys and innovation numbers by which genes line up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from neuroevo.networks.genes import Genes

Ends: TypeAlias = tuple[int, int]
"""A link's source and target."""


@dataclass
class Markings:
    """The counters from which new nodes get their keys, and new links their innovation numbers."""

    next_node: int
    last_innovation: int = 0

    def __next__(self) -> int:
        """Hands out a node key. neat-python takes its keys from an iterator."""
        key = self.next_node
        self.next_node += 1
        return key

    def _innovations(self, links: list[Ends], known: dict[Ends, int]) -> list[int]:
        """Each link's innovation number. One that is not `known` gets the next number, and becomes known."""
        for link in links:
            if link not in known:
                self.last_innovation += 1
                known[link] = self.last_innovation
        return [known[link] for link in links]

    def renumbered(self, sources: Sequence[Genes], outputs: int) -> list[Genes]:
        """Gives other runs' genomes new hidden keys and innovation numbers, since theirs mean other genes here."""
        results = []
        known: dict[Ends, int] = {}
        for genes in sources:
            nodes = genes.nodes.copy()
            links = genes.links.copy()
            hidden = np.unique(nodes["key"][nodes["key"] >= outputs])
            for keys in (nodes["key"], links["source"], links["target"]):
                is_hidden = keys >= outputs
                keys[is_hidden] = self.next_node + np.searchsorted(hidden, keys[is_hidden])
            self.next_node += len(hidden)
            links["innovation"] = self._innovations(links[["source", "target"]].tolist(), known)
            results.append(genes._replace(nodes=nodes, links=links))
        return results

    def marked(self, edited: Genes, original: Genes) -> Genes:
        """Takes genomes that users' code has changed, and puts our own numbers on whatever links it added."""
        identity = ["source", "target", "innovation"]
        links = edited.links.copy()
        before = set(original.links[identity].tolist())
        is_added = np.array([link not in before for link in links[identity].tolist()], bool)
        links["innovation"][is_added] = self._innovations(links[["source", "target"]][is_added].tolist(), known={})
        self.next_node = max(self.next_node, int(edited.nodes["key"].max()) + 1)
        return edited._replace(links=links)
