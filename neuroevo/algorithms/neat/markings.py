"""Historical markings: the node keys and innovation numbers by which genes line up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neuroevo.networks.genes import Genes


@dataclass
class Markings:
    next_node: int
    last_innovation: int = 0

    def __next__(self) -> int:
        """neat-python takes its node keys from an iterator."""
        self.next_node += 1
        return self.next_node - 1

    def _numbers(self, links: list[tuple[int, int]], known: dict[tuple[int, int], int]) -> list[int]:
        for link in links:
            if link not in known:
                self.last_innovation = known[link] = self.last_innovation + 1
        return [known[link] for link in links]

    def renumbered(self, sources: Sequence[Genes], outputs: int) -> list[Genes]:
        """With new hidden keys and innovation numbers, since another run gave its own to other genes."""
        results, known = [], dict[tuple[int, int], int]()
        for genes in sources:
            nodes, links = genes.nodes.copy(), genes.links.copy()
            hidden = np.unique(nodes["key"][nodes["key"] >= outputs])
            for keys in (nodes["key"], links["source"], links["target"]):
                keys[keys >= outputs] = self.next_node + np.searchsorted(hidden, keys[keys >= outputs])
            self.next_node += len(hidden)
            links["innovation"] = self._numbers(links[["source", "target"]].tolist(), known)
            results.append(genes._replace(nodes=nodes, links=links))
        return results

    def marked(self, edited: Genes, original: Genes) -> Genes:
        """Genomes that users' code has changed, with our own numbers on whatever links it added."""
        identity, links = ["source", "target", "innovation"], edited.links.copy()
        before = set(original.links[identity].tolist())
        added = np.array([link not in before for link in links[identity].tolist()], bool)
        links["innovation"][added] = self._numbers(links[["source", "target"]][added].tolist(), {})
        self.next_node = max(self.next_node, int(edited.nodes["key"].max()) + 1)
        return edited._replace(links=links)
