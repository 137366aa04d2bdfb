"""Networks of any topology, given by their genes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from neuroevo.networks.controller import Controller, Layout, Policy
from neuroevo.networks.formula import Formula
from neuroevo.networks.genes import Genes, own_names
from neuroevo.networks.kinds.feed_forward import FeedForward
from neuroevo.networks.kinds.kind import Kind
from neuroevo.networks.names import Aggregation, name_of
from neuroevo.networks.packing import Programs
from neuroevo.networks.steps.step import Step
from neuroevo.networks.steps.values import Value
from neuroevo.networks.wiring import Wiring
from neuroevo.numerics.arrays import Floats, Ints, Structs

if TYPE_CHECKING:
    from neuroevo.scenarios.contract import Scenario


@dataclass(frozen=True, eq=False)
class Networks(Controller):
    """One or more networks of one kind, with the same wiring. Each is a controller."""

    genes: Genes
    wiring: Wiring
    kind: Kind = field(default_factory=FeedForward)
    single: bool = False
    formulas: Mapping[str, Formula] = field(default_factory=dict)
    """The user's own activations, by name."""
    own_outputs: tuple[int, ...] = ()
    """The keys of the outputs that the kind reads itself."""

    @property
    def remembers(self) -> bool:
        return self.kind.remembers

    def __len__(self) -> int:
        return self.genes.size

    def take(self, indices: Sequence[int] | Ints) -> Self:
        return replace(self, genes=self.genes.take(indices))

    def sizes(self) -> tuple[Ints, Ints]:
        return self.genes.sizes()

    def parameters(self) -> int:
        programs = self.programs()
        nodes = programs.instructions[: programs.spans["stop"][0]]
        links = int(np.sum(nodes["stop_term"] - nodes["first_term"]))
        return len(nodes) * (1 + len(self.kind.node_genes())) + links * (1 + len(self.kind.link_genes()))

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
        return self.kind.programs(self)

    def layout(self, episodes: int) -> tuple[bool, int]:
        return self.kind.layout(self, episodes)

    def policy(self, layout: Layout, scenario: Scenario | None = None) -> Policy:
        return self.kind.policy(self, layout)

    def step(self, observation: Value) -> Step:
        """Describes the step of one network, from its normalised observation to its outputs before any clipping."""
        return self.kind.step(self, observation)

    def data(self, inputs: Sequence[str], outputs: Sequence[str]) -> dict[str, Any]:
        genome = genes_data(self.genes.between(0, 1))
        activations = {node["activation"] for node in genome["nodes"]}
        neat_keys = self.kind.neat_keys()
        network = {
            "recurrent": not neat_keys.get("feed_forward", False),
            "inputs": list(inputs),
            "outputs": [*outputs, *self.kind.own_outputs],
            **genome,
            "precision": "single" if self.single else None,
            "activations": {name: one for name, one in self.formulas.items() if name in activations} or None,
            "time_step": neat_keys["time_step"],
        }
        if not self.kind.is_spelled_in_neat:
            network["kind"] = self.kind.dynamics()
        return {"network": network}


def genes_data(genes: Genes) -> dict[str, Any]:
    """Returns one genome's nodes and links, as a saved controller holds them."""
    nodes = _records_data(genes.nodes)
    for node in nodes:
        node["activation"] = name_of(node["activation"])
        node["aggregation"] = name_of(node["aggregation"], Aggregation)
    return {"nodes": nodes, "links": _records_data(genes.links)}


def _records_data(records: Structs) -> list[dict[str, Any]]:
    items = [dict(zip(records.dtype.names or (), record, strict=True)) for record in records.tolist()]
    own = own_names(records)
    if own:
        for item in items:
            item["own"] = {name: item.pop(name) for name in own}
    return items
