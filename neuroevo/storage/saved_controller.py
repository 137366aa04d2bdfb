"""A champion, or any other controller, as a JSON file that holds only data."""

import json
import logging
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from neuroevo.engine.scripts import Script
from neuroevo.engine.table import Table
from neuroevo.errors import InputError
from neuroevo.networks.controller import Controller
from neuroevo.networks.formula import Formula, check
from neuroevo.networks.genes import LINK, NODE, Genes, single
from neuroevo.networks.names import UNIT_RANGE, Activation, Aggregation, code_of
from neuroevo.networks.network import Networks
from neuroevo.networks.wiring import ZERO, Wiring
from neuroevo.scenarios.registry import FUNCTIONS
from neuroevo.settings.model import Settings, added, validate
from neuroevo.settings.yaml_file import read_bytes
from neuroevo.storage.files import json_text, refuse_newer, write_atomically

log = logging.getLogger(__name__)

FORMAT, VERSION = "neuroevo-controller", 2
MAX_BYTES = 64 * 1024 * 1024
WITHIN_ONE = {one.name for one in (Activation.tanh, Activation.sin, Activation.clamped)}
_VERSION_1_NETWORK = {"recurrent", "inputs", "outputs", "nodes", "links"}
BuiltAs = Literal["feed-forward", "recurrent", "ctrnn", "own functions"]

Key = Annotated[int, Field(gt=-(2**31), lt=2**31)]


class SavedNode(Settings):
    key: Annotated[Key, Field(ge=0)]
    bias: float
    response: float
    time_constant: float
    activation: str
    aggregation: str


class SavedLink(Settings):
    source: Key
    target: Key
    weight: float
    enabled: bool
    innovation: int = Field(ge=0, lt=2**63)


class SavedNetwork(Settings):
    recurrent: bool
    inputs: list[str]
    outputs: list[str]
    nodes: list[SavedNode]
    links: list[SavedLink]
    precision: Literal["single"] | None = added()
    activations: dict[Annotated[str, Field(pattern=r"^[^\W\d]\w*$")], Formula] | None = added()
    time_step: Annotated[float, Field(gt=0)] | None = added()
    """A CTRNN's."""
    built_as: BuiltAs | None = added()
    """What the user's fitness function made of the genome, where `recurrent` alone would not settle it."""

    @model_validator(mode="after")
    def _known(self) -> Self:
        for formula in (self.activations or {}).values():
            check(formula)
        for node in self.nodes if self.built_as != "own functions" else []:
            is_known = node.activation in (*Activation.__members__, *(self.activations or ()))
            if not is_known or node.aggregation not in Aggregation.__members__:
                raise ValueError(f"unknown activation or aggregation: {node.activation}, {node.aggregation}")
        return self

    @model_validator(mode="after")
    def _runnable(self) -> Self:
        """Kernels check no bounds, so all that they rely on is checked here."""
        keys = {node.key for node in self.nodes}
        if len(keys) < len(self.nodes) or not keys >= set(range(len(self.outputs))):
            raise ValueError("each node needs a key of its own, and each output a node")
        if len({(link.source, link.target) for link in self.links}) < len(self.links):
            raise ValueError("a link appears twice")
        order: TopologicalSorter[int] = TopologicalSorter()
        for link in self.links:
            if link.target not in keys or not (link.source in keys or -len(self.inputs) <= link.source < 0):
                raise ValueError(f"the link from {link.source} to {link.target} names a node that does not exist")
            order.add(link.target, *([] if self.recurrent else [link.source]))
        try:
            order.prepare()
        except CycleError:
            raise ValueError("the network has a loop, but is not marked recurrent") from None
        return self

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
        return single(np.array(nodes, NODE), np.array([tuple(dict(link).values()) for link in self.links], LINK))

    def networks(self, wiring: Wiring) -> Networks:
        recurrent = self.recurrent or self.built_as == "recurrent"
        single = self.precision == "single"
        return Networks(self.genes(), wiring, recurrent, single, self.activations or {}, self.time_step or 0)


def mapping_of(activations: Iterable[str], clipped: bool = True) -> list[str]:
    """How outputs with these activations become actions."""
    unit_range = [one.name for one in UNIT_RANGE]
    return [
        "rescale" if name in unit_range else "clip" if clipped or name in WITHIN_ONE else "raw" for name in activations
    ]


class SavedTable(Settings):
    edges: list[list[float]] = Field(min_length=1)
    cells: list[list[Annotated[Key, Field(ge=0)]]] = Field(min_length=1)
    actions: list[list[float]]

    @field_validator("edges")
    @classmethod
    def _rising(cls, edges: list[list[float]]) -> list[list[float]]:
        if any(row != sorted(row) for row in edges):
            raise ValueError("each observation's edges must rise")
        return edges


class Binding(Settings):
    """A scenario that the controller plays."""

    name: str
    id: str
    outside_code: bool
    params: dict[str, Any]
    observations: list[str]
    actions: list[str]
    inputs: list[int] = []
    outputs: list[int] = []
    """A network's wiring."""
    mapping: list[str] = []
    """How each of those outputs becomes an action: `clip`, `rescale` from 0..1, or `raw`."""

    @property
    def is_function(self) -> bool:
        """A neat-python fitness function reads the network's own outputs, whatever `mapping` says."""
        return self.name in FUNCTIONS

    @property
    def clipped(self) -> bool:
        return not self.is_function and "raw" not in self.mapping


class SavedController(Settings):
    format: Literal["neuroevo-controller"] = "neuroevo-controller"
    version: Literal[1, 2] = 1
    """The lowest that holds it, so that earlier releases open all that they can."""
    method: str
    origin: dict[str, int | float] = {}
    scenarios: dict[str, Binding] = Field(min_length=1)
    network: SavedNetwork | None = None
    table: SavedTable | None = None
    script: str | None = None

    @model_validator(mode="after")
    def _fits_its_scenarios(self) -> Self:
        if sum(kind is not None for kind in (self.network, self.table, self.script)) != 1:
            raise ValueError("a controller is exactly one of network, table and script")
        for label, binding in self.scenarios.items():
            if (self.network and not _wiring_fits(self.network, binding)) or (
                self.table and not _table_fits(self.table, binding)
            ):
                raise ValueError(f"the controller does not match the observations, actions or mapping of {label}")
        return self

    def controller(self, label: str) -> Controller:
        if self.network:
            binding = self.scenarios[label]
            return self.network.networks(Wiring(tuple(binding.inputs), tuple(binding.outputs), binding.is_function))
        if self.table:
            return Table(tuple(map(tuple, self.table.edges)), np.array(self.table.cells), np.array(self.table.actions))
        return Script(str(self.script))

    def refuse_irreproducible(self, source: object) -> None:
        """For a network that the user's function built, and perhaps not as our engine would."""
        network = self.network
        if not (network and any(binding.is_function for binding in self.scenarios.values())):
            return
        unknown = network.recurrent and not network.built_as
        if network.built_as == "ctrnn" or (unknown and any(node.time_constant != 1 for node in network.nodes)):
            how = "as a CTRNN, which has time constants"
        elif network.built_as == "own functions":
            how = "with activations or aggregations that were added to its neat.Config"
        elif network.built_as == "feed-forward":
            how = "by a FeedForwardNetwork, though it may have loops"
        else:
            if unknown:
                log.warning(
                    "%s does not record its kind of network. It is taken as a RecurrentNetwork, not a CTRNN.", source
                )
            return
        raise InputError(
            f"{source} was scored {how}, so this would give other outputs. Build it from neuroevo.load_genome instead."
        )

    def data(self) -> dict[str, Any]:
        return {key: value for key, value in self.model_dump(mode="json").items() if value is not None}

    def content(self) -> str:
        data = self.data()
        is_new = data.get("network", {}).keys() - _VERSION_1_NETWORK or any(
            "raw" in binding.mapping for binding in self.scenarios.values()
        )
        return json_text(data | {"version": VERSION if is_new else 1})

    def write(self, path: Path) -> None:
        write_atomically(path, self.content())


def _wiring_fits(network: SavedNetwork, binding: Binding) -> bool:
    by_key = {node.key: node.activation for node in network.nodes}
    activations = [by_key.get(output, "") for output in binding.outputs]
    return (
        len(binding.inputs) == len(network.inputs)
        and min(binding.inputs, default=0) >= ZERO
        and sorted(index for index in binding.inputs if index >= 0) == list(range(len(binding.observations)))
        and len(binding.outputs) == len(binding.actions)
        and set(binding.outputs) <= set(range(len(network.outputs)))
        and binding.mapping in (mapping_of(activations, clipped) for clipped in (True, False))
    )


def _table_fits(table: SavedTable, binding: Binding) -> bool:
    return (
        {len(table.edges), *map(len, table.cells)} == {len(binding.observations)}
        and len(table.actions) == len(table.cells)
        and set(map(len, table.actions)) == {len(binding.actions)}
    )


def read_controller(path: Path) -> SavedController:
    if path.is_dir():
        champions = sorted((path / "champions").glob("*.json"))
        if len(champions) != 1:
            choices = ", ".join(map(str, champions)) or "It holds no champion"
            raise InputError(f"{path} is a folder. Name a controller's file: {choices}.")
        path = champions[0]
    try:
        data = json.loads(read_bytes(path, MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a saved controller, or is damaged ({error}).") from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise InputError(f"{path} is not a saved controller. A run keeps its champions in champions/.")
    refuse_newer(path, data.get("version"), VERSION)
    return validate(SavedController, data, str(path))
