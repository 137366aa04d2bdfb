"""Networks of any topology, given by their genes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from neuroevo.networks.controller import USUAL_BLOCKS, Controller, Layout, Policy
from neuroevo.networks.formula import Formula
from neuroevo.networks.forward import MixedGenes, SharedGenes, ready_to_run
from neuroevo.networks.genes import LINK, NODE, Genes
from neuroevo.networks.names import Aggregation, name_of
from neuroevo.networks.packing import ONE_SLOT, Programs, pack
from neuroevo.networks.wiring import Wiring
from neuroevo.numerics.arrays import Floats, Ints, blocks_to_groups, zero_rows

if TYPE_CHECKING:
    from neuroevo.scenarios.contract import Scenario

GAME_STEP_IN_LINKS = 60
"""Roughly what a cheap game's step costs for a whole block, in links of one lane's network."""
MOST_MIXED_EPISODES = 5
"""With more episodes than this, each network gets blocks of its own."""


@dataclass(frozen=True, eq=False)
class Networks(Controller):
    """One or more networks with the same wiring. Each is a controller."""

    genes: Genes
    wiring: Wiring
    recurrent: bool = False
    single: bool = False
    formulas: Mapping[str, Formula] = field(default_factory=dict)
    """The user's own activations, by name."""
    time_step: float = 0
    """The time that passes with each action. Above 0, it makes the networks CTRNNs."""

    def __len__(self) -> int:
        return self.genes.size

    def take(self, indices: Sequence[int] | Ints) -> Self:
        return replace(self, genes=self.genes.take(indices))

    def sizes(self) -> tuple[Ints, Ints]:
        return self.genes.sizes()

    def parameters(self) -> int:
        programs = self.programs()
        nodes = programs.instructions[: programs.spans["stop"][0]]
        return len(nodes) + int(np.sum(nodes["stop_term"] - nodes["first_term"]))

    def squared_weights(self) -> Floats:
        links = self.genes.links
        owners = np.repeat(np.arange(len(self)), np.diff(self.genes.link_starts))
        squares = links["weight"] ** 2 * links["enabled"]
        return np.bincount(owners, weights=squares, minlength=len(self)).astype(np.float64)

    def networks(self) -> Networks:
        return self

    def in_precision(self, single: bool) -> Self:
        return replace(self, single=single)

    def programs(self) -> Programs:
        return pack(self.genes, self.wiring, self.recurrent, self.formulas, self.time_step)

    def layout(self, episodes: int) -> tuple[bool, int]:
        """Mixes lanes for few episodes of small networks, which then share the game's step but not their links."""
        links = len(self.genes.links) / len(self)
        mixing_pays = episodes <= MOST_MIXED_EPISODES and (episodes - 2) * links < GAME_STEP_IN_LINKS
        return len(self) > 1 and mixing_pays, USUAL_BLOCKS

    def policy(self, layout: Layout, scenario: Scenario | None = None) -> Policy:
        programs = ready_to_run(self.programs(), self.single)
        groups = blocks_to_groups(layout.blocks, self.single)
        memory = zero_rows(groups, layout.agents, programs.slots, single=self.single)
        memory[:, :, ONE_SLOT] = 1
        if not layout.mixed:
            return SharedGenes(programs, memory, layout.first_agent)
        owners = zero_rows(groups, single=self.single)
        present = np.zeros((groups, owners.shape[1] + 1), np.int64)
        return MixedGenes(programs, memory, layout.first_agent, owners, present)

    def data(self, inputs: Sequence[str], outputs: Sequence[str]) -> dict[str, Any]:
        genome = genes_data(self.genes.between(0, 1))
        activations = {node["activation"] for node in genome["nodes"]}
        network = {
            "recurrent": self.recurrent,
            "inputs": list(inputs),
            "outputs": list(outputs),
            **genome,
            "precision": "single" if self.single else None,
            "activations": {name: one for name, one in self.formulas.items() if name in activations} or None,
            "time_step": self.time_step or None,
        }
        return {"network": network}


def genes_data(genes: Genes) -> dict[str, Any]:
    """Returns one genome's nodes and links, as a saved controller holds them."""
    nodes = [dict(zip(NODE.names or (), node, strict=True)) for node in genes.nodes.tolist()]
    for node in nodes:
        node["activation"] = name_of(node["activation"])
        node["aggregation"] = name_of(node["aggregation"], Aggregation)
    links = [dict(zip(LINK.names or (), link, strict=True)) for link in genes.links.tolist()]
    return {"nodes": nodes, "links": links}
