"""A network as a saved controller holds it, and how its outputs become actions."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from neuroevo.networks.formula import Formula, check
from neuroevo.networks.genes import LINK, NODE, Genes, single, with_own_genes
from neuroevo.networks.hyperneat import MOST_WEIGHTS, Substrate
from neuroevo.networks.kinds.kind import Kind
from neuroevo.networks.kinds.registry import STORED_KINDS, spelled_in_neat
from neuroevo.networks.layered import parameter_count
from neuroevo.networks.names import UNIT_RANGE, Activation, Aggregation, code_of
from neuroevo.networks.network import Networks
from neuroevo.networks.wiring import Wiring
from neuroevo.settings.model import Settings, added

WITHIN_ONE = {one.name for one in (Activation.tanh, Activation.sin, Activation.clamped)}
"""The activations whose values lie within -1..1 without clipping."""
BuiltAs = Literal["feed-forward", "recurrent", "ctrnn", "own functions"]

Key = Annotated[int, Field(gt=-(2**31), lt=2**31)]
Point = Annotated[list[float], Field(min_length=1, max_length=3)]
Layer = Annotated[list[Point], Field(min_length=1)]


class SavedNode(Settings):
    key: Annotated[Key, Field(ge=0)]
    bias: float
    response: float
    time_constant: float
    activation: str
    aggregation: str
    own: dict[str, float] = added({})
    """The genes that the network's kind adds."""


class SavedLink(Settings):
    source: Key
    target: Key
    weight: float
    enabled: bool
    innovation: int = Field(ge=0, lt=2**63)
    own: dict[str, float] = added({})


class SavedNetwork(Settings):
    recurrent: bool
    inputs: list[str]
    outputs: list[str]
    nodes: list[SavedNode]
    links: list[SavedLink]
    precision: Literal["single"] | None = added()
    activations: dict[Annotated[str, Field(pattern=r"^[^\W\d]\w*$")], Formula] | None = added()
    time_step: Annotated[float, Field(gt=0)] | None = added()
    """The time step, if the network is a CTRNN."""
    built_as: BuiltAs | None = added()
    """The kind of network that the user's fitness function built, where `recurrent` alone would not settle it."""
    kind: dict[str, Any] | None = added()
    """Its kind as `{use: NAME}` with that kind's settings, unless `recurrent` and `time_step` tell it."""

    @cached_property
    def resolved_kind(self) -> Kind:
        if self.kind is None:
            return spelled_in_neat(self.recurrent or self.built_as == "recurrent", self.time_step)
        return STORED_KINDS[self.kind["use"]].model_validate(self.kind)

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.kind is not None and str(self.kind.get("use")) not in STORED_KINDS:
            raise ValueError(f"unknown kind of network: {self.kind.get('use')}")
        kind = self.resolved_kind
        own = kind.own_genes()
        nodes_fit = all(node.own.keys() == own.nodes.keys() for node in self.nodes)
        links_fit = all(link.own.keys() == own.links.keys() for link in self.links)
        last_outputs = self.outputs[len(self.outputs) - len(kind.own_outputs) :]
        if not (nodes_fit and links_fit and last_outputs == list(kind.own_outputs)):
            raise ValueError(f"the nodes, links or outputs are not those of a {kind.use} network")
        return self

    @property
    def action_outputs(self) -> list[str]:
        """The outputs that can give actions. The kind's own follow them."""
        return self.outputs[: len(self.outputs) - len(self.resolved_kind.own_outputs)]

    @model_validator(mode="after")
    def _functions_are_known(self) -> Self:
        for formula in (self.activations or {}).values():
            check(formula)
        if self.built_as == "own functions":
            return self
        for node in self.nodes:
            is_known = node.activation in (*Activation.__members__, *(self.activations or ()))
            if not is_known or node.aggregation not in Aggregation.__members__:
                raise ValueError(f"unknown activation or aggregation: {node.activation}, {node.aggregation}")
        return self

    @model_validator(mode="after")
    def _runnable(self) -> Self:
        """Checks all that the kernels rely on, because they check no bounds themselves."""
        keys = {node.key for node in self.nodes}
        if len(keys) < len(self.nodes) or not keys >= set(range(len(self.outputs))):
            raise ValueError("each node needs a key of its own, and each output a node")
        if len({(link.source, link.target) for link in self.links}) < len(self.links):
            raise ValueError("a link appears twice")

        for link in self.links:
            source_is_input = -len(self.inputs) <= link.source < 0
            if link.target not in keys or not (link.source in keys or source_is_input):
                raise ValueError(f"the link from {link.source} to {link.target} names a node that does not exist")
        if not self.recurrent and self.has_loops:
            raise ValueError("the network has a loop, but is not marked recurrent")
        return self

    @property
    def has_loops(self) -> bool:
        order: TopologicalSorter[int] = TopologicalSorter()
        for link in self.links:
            order.add(link.target, link.source)
        try:
            order.prepare()
        except CycleError:
            return True
        return False

    def genes(self) -> Genes:
        nodes = [
            (
                node.key,
                node.bias,
                node.response,
                node.time_constant,
                code_of(node.activation),
                code_of(node.aggregation, Aggregation),
            )
            for node in self.nodes
        ]
        links = [(link.source, link.target, link.weight, link.enabled, link.innovation) for link in self.links]
        own = self.resolved_kind.own_genes()
        genes = with_own_genes(single(np.array(nodes, NODE), np.array(links, LINK)), own)
        for name in own.nodes:
            genes.nodes[name] = [node.own[name] for node in self.nodes]
        for name in own.links:
            genes.links[name] = [link.own[name] for link in self.links]
        return genes

    def networks(self, wiring: Wiring) -> Networks:
        own_outputs = tuple(range(len(self.action_outputs), len(self.outputs)))
        single_precision = self.precision == "single"
        return Networks(self.genes(), wiring, self.resolved_kind, single_precision, self.activations or {}, own_outputs)


def mapping_of(activations: Iterable[str], clipped: bool = True) -> list[str]:
    """Returns how each output becomes an action, given its activation: `rescale`, `clip` or `raw`."""
    unit_range = [activation.name for activation in UNIT_RANGE]
    mapping = []
    for name in activations:
        if name in unit_range:
            mapping.append("rescale")
        elif clipped or name in WITHIN_ONE:
            mapping.append("clip")
        else:
            mapping.append("raw")
    return mapping


def output_activations(data: dict[str, Any], outputs: Sequence[int]) -> list[str]:
    """Returns each output's activation, from a saved controller's data. An output that does not exist gets ""."""
    if substrate := data.get("substrate"):
        return ["identity" if substrate["linear_output"] else "tanh"] * len(outputs)
    kind = data["network"].get("kind")
    if kind and (activation := STORED_KINDS[kind["use"]].output_activation):
        return [activation] * len(outputs)
    by_key = {node["key"]: node["activation"] for node in data["network"]["nodes"]}
    return [by_key.get(output, "") for output in outputs]


class SavedSubstrate(Settings):
    """HyperNEAT's substrate. If a controller has one, its network is the CPPN that gives the substrate's weights."""

    layers: list[Layer] = Field(min_length=2)
    threshold: float = Field(ge=0, lt=1)
    most_weight: float
    linear_output: bool
    precision: Literal["single"] | None = added()

    @field_validator("layers")
    @classmethod
    def _layers_are_usable(cls, layers: list[list[list[float]]]) -> list[list[list[float]]]:
        if len({len(point) for layer in layers for point in layer}) > 1:
            raise ValueError("every point needs the same number of coordinates")
        if parameter_count(list(map(len, layers))) > MOST_WEIGHTS:
            raise ValueError(f"a substrate is limited to {MOST_WEIGHTS:,} weights")
        return layers

    def substrate(self) -> Substrate:
        return Substrate(list(map(np.array, self.layers)), self.threshold, self.most_weight, self.linear_output)
