"""A champion, or any other controller, as a JSON file that holds only data."""

import json
import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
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
from neuroevo.networks.hyperneat import MOST_WEIGHTS, Substrate, SubstrateNetworks
from neuroevo.networks.layered import parameter_count
from neuroevo.networks.names import UNIT_RANGE, Activation, Aggregation, code_of
from neuroevo.networks.network import Networks, genes_data
from neuroevo.networks.wiring import ZERO, Wiring
from neuroevo.scenarios.registry import FUNCTIONS
from neuroevo.settings.model import Settings, added, validate
from neuroevo.settings.yaml_file import read_bytes
from neuroevo.storage.archive import StoredArchive, read_archive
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


def output_activations(data: dict[str, Any], outputs: Sequence[int]) -> list[str]:
    """Of a saved controller's data. An output that does not exist has none."""
    if substrate := data.get("substrate"):
        return ["identity" if substrate["linear_output"] else "tanh"] * len(outputs)
    by_key = {node["key"]: node["activation"] for node in data["network"]["nodes"]}
    return [by_key.get(output, "") for output in outputs]


class SavedSubstrate(Settings):
    """With one, the network is a CPPN."""

    layers: list[Annotated[list[Annotated[list[float], Field(min_length=1, max_length=3)]], Field(min_length=1)]] = (
        Field(min_length=2)
    )
    threshold: float = Field(ge=0, lt=1)
    most_weight: float
    linear_output: bool
    precision: Literal["single"] | None = added()

    @field_validator("layers")
    @classmethod
    def _alike(cls, layers: list[list[list[float]]]) -> list[list[list[float]]]:
        if len({len(point) for layer in layers for point in layer}) > 1:
            raise ValueError("every point needs the same number of coordinates")
        if parameter_count(list(map(len, layers))) > MOST_WEIGHTS:
            raise ValueError(f"a substrate is limited to {MOST_WEIGHTS:,} weights")
        return layers

    def substrate(self) -> Substrate:
        return Substrate(list(map(np.array, self.layers)), self.threshold, self.most_weight, self.linear_output)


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
    normalisation: tuple[tuple[float, ...], tuple[Annotated[float, Field(gt=0)], ...]] | None = added()
    """The network sees each observation less its mean, over its standard deviation."""
    interface: dict[str, Any] | None = added()
    """A Gymnasium environment's `spaces`, or a table's `columns`."""
    wrappers: list[dict[str, Any]] = added([])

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
    substrate: SavedSubstrate | None = None
    table: SavedTable | None = None
    script: str | None = None

    @model_validator(mode="after")
    def _fits_its_scenarios(self) -> Self:
        if sum(kind is not None for kind in (self.network, self.table, self.script)) != 1:
            raise ValueError("a controller is exactly one of network, table and script")
        for label, binding in self.scenarios.items():
            if (self.network and not self._wiring_fits(self.network, binding)) or (
                self.table and not _table_fits(self.table, binding)
            ):
                raise ValueError(f"the controller does not match the observations, actions or mapping of {label}")
        return self

    def controller(self, label: str) -> Controller:
        if self.network:
            binding = self.scenarios[label]
            wiring = Wiring(tuple(binding.inputs), tuple(binding.outputs), binding.is_function, binding.normalisation)
            return (
                replace(self.decoded(self.substrate), wiring=wiring)
                if self.substrate
                else self.network.networks(wiring)
            )
        if self.table:
            return Table(tuple(map(tuple, self.table.edges)), np.array(self.table.cells), np.array(self.table.actions))
        return Script(str(self.script))

    def decoded(self, substrate: SavedSubstrate) -> SubstrateNetworks:
        assert self.network
        cppn = self.network.networks(Wiring.direct(len(self.network.inputs), len(self.network.outputs)))
        return replace(substrate.substrate().decode(cppn), single=substrate.precision == "single")

    def _wiring_fits(self, network: SavedNetwork, binding: Binding) -> bool:
        inputs, outputs = len(network.inputs), len(network.outputs)
        if substrate := self.substrate and self.substrate.substrate():
            if (network.inputs, network.outputs) != (substrate.inputs, substrate.outputs):
                return False
            inputs, outputs = substrate.sizes[0], substrate.sizes[-1]
        nodes = [{"key": node.key, "activation": node.activation} for node in network.nodes]
        data = {"network": {"nodes": nodes}, "substrate": self.substrate and dict(self.substrate)}
        activations = output_activations(data, binding.outputs)
        return (
            len(binding.inputs) == inputs
            and min(binding.inputs, default=0) >= ZERO
            and sorted(index for index in binding.inputs if index >= 0) == list(range(len(binding.observations)))
            and all(len(values) == len(binding.observations) for values in binding.normalisation or ())
            and len(binding.outputs) == len(binding.actions)
            and set(binding.outputs) <= set(range(outputs))
            and binding.mapping in (mapping_of(activations, clipped) for clipped in (True, False))
        )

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
        is_new = (
            self.substrate
            or data.get("network", {}).keys() - _VERSION_1_NETWORK
            or any(
                "raw" in one.mapping or one.normalisation or one.interface or one.wrappers
                for one in self.scenarios.values()
            )
        )
        return json_text(data | {"version": VERSION if is_new else 1})

    def write(self, path: Path) -> None:
        write_atomically(path, self.content())


def _table_fits(table: SavedTable, binding: Binding) -> bool:
    return (
        {len(table.edges), *map(len, table.cells)} == {len(binding.observations)}
        and len(table.actions) == len(table.cells)
        and set(map(len, table.actions)) == {len(binding.actions)}
    )


def member_of(archive: StoredArchive, member: object) -> SavedController:
    if not (str(member).isdecimal() and int(str(member)) < len(archive.keys)):
        raise InputError(
            f"Name a member of {archive.path}, from {archive.path.name}#0 to #{len(archive.keys) - 1}. "
            "`neuroevo archive` lists them."
        )
    index, template = int(str(member)), archive.template
    data = template | {"network": template["network"] | genes_data(archive.genes.between(index, index + 1))}
    bindings = {
        label: one | {"mapping": mapping_of(output_activations(data, one["outputs"]), archive.clipped[label])}
        for label, one in template["scenarios"].items()
    }
    origin = {"genome": int(archive.keys[index])}
    return validate(SavedController, data | {"origin": origin, "scenarios": bindings}, str(archive.path))


def read_controller(path: Path) -> SavedController:
    """From its own file, a run's folder, or `ARCHIVE.npz#MEMBER`."""
    file, _, member = str(path).rpartition("#") if ".npz#" in path.name else (str(path), "", "")
    if file.endswith(".npz"):
        return member_of(read_archive(Path(file)), member)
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
