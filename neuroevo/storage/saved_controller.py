"""A champion, or any other controller, as a JSON file that holds only data."""

import json
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from neuroevo.engine.controllers import Controller, Script
from neuroevo.engine.table import Table
from neuroevo.errors import InputError
from neuroevo.networks.genes import LINK, NODE, Genes, single
from neuroevo.networks.names import UNIT_RANGE, Activation, Aggregation
from neuroevo.networks.network import ZERO, Networks, Wiring
from neuroevo.settings.model import Settings, validate
from neuroevo.settings.yaml_file import read_bytes
from neuroevo.storage.files import json_text, refuse_newer, write_atomically

FORMAT, VERSION = "neuroevo-controller", 1
MAX_BYTES = 64 * 1024 * 1024

Key = Annotated[int, Field(gt=-(2**31), lt=2**31)]


class SavedNode(Settings):
    key: Annotated[Key, Field(ge=0)]
    bias: float
    response: float
    time_constant: float
    activation: str
    aggregation: str

    @model_validator(mode="after")
    def _known(self) -> Self:
        if self.activation not in Activation.__members__ or self.aggregation not in Aggregation.__members__:
            raise ValueError(f"unknown activation or aggregation: {self.activation}, {self.aggregation}")
        return self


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

    @classmethod
    def of(cls, genes: Genes, recurrent: bool, inputs: list[str], outputs: list[str]) -> Self:
        nodes = [
            dict(
                zip(
                    SavedNode.model_fields,
                    (*numbers, Activation(activation).name, Aggregation(aggregation).name),
                    strict=True,
                )
            )
            for *numbers, activation, aggregation in genes.nodes.tolist()
        ]
        links = [dict(zip(SavedLink.model_fields, link, strict=True)) for link in genes.links.tolist()]
        return cls.model_validate(
            {"recurrent": recurrent, "inputs": inputs, "outputs": outputs, "nodes": nodes, "links": links}
        )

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
                Activation[node.activation],
                Aggregation[node.aggregation],
            )
            for node in self.nodes
        ]
        return single(np.array(nodes, NODE), np.array([tuple(dict(link).values()) for link in self.links], LINK))

    def mapping(self, outputs: tuple[int, ...] | list[int]) -> list[str]:
        activations = {node.key: Activation[node.activation] for node in self.nodes}
        return ["rescale" if activations[output] in UNIT_RANGE else "clip" for output in outputs]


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
    """How each of those outputs becomes an action: `clip`, or `rescale` from 0..1."""


class SavedController(Settings):
    format: Literal["neuroevo-controller"] = "neuroevo-controller"
    version: Literal[1] = 1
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
            wiring = Wiring(tuple(self.scenarios[label].inputs), tuple(self.scenarios[label].outputs))
            return Networks(self.network.genes(), wiring, self.network.recurrent)
        if self.table:
            return Table(tuple(map(tuple, self.table.edges)), np.array(self.table.cells), np.array(self.table.actions))
        return Script(str(self.script))

    def data(self) -> dict[str, Any]:
        return {key: value for key, value in self.model_dump(mode="json").items() if value is not None}

    def write(self, path: Path) -> None:
        write_atomically(path, json_text(self.data()))


def _wiring_fits(network: SavedNetwork, binding: Binding) -> bool:
    return (
        len(binding.inputs) == len(network.inputs)
        and min(binding.inputs, default=0) >= ZERO
        and sorted(index for index in binding.inputs if index >= 0) == list(range(len(binding.observations)))
        and len(binding.outputs) == len(binding.actions)
        and set(binding.outputs) <= set(range(len(network.outputs)))
        and binding.mapping == network.mapping(binding.outputs)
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
