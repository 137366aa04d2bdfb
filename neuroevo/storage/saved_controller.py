"""A champion, or any other controller, as a JSON file that holds only data."""

import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from neuroevo.engine.scripts import Script
from neuroevo.engine.table import Table
from neuroevo.errors import InputError
from neuroevo.networks.controller import Controller
from neuroevo.networks.hyperneat import SubstrateNetworks
from neuroevo.networks.network import genes_data
from neuroevo.networks.wiring import ZERO, Wiring
from neuroevo.scenarios.gym.settings import InfoMetrics
from neuroevo.scenarios.registry import FUNCTIONS
from neuroevo.settings.model import Settings, added, validate
from neuroevo.settings.yaml_file import read_bytes
from neuroevo.storage.archive import StoredArchive, read_archive
from neuroevo.storage.files import json_text, refuse_newer, write_atomically
from neuroevo.storage.saved_network import (
    Key,
    SavedNetwork,
    SavedSubstrate,
    mapping_of,
    output_activations,
)

log = logging.getLogger(__name__)

FORMAT = "neuroevo-controller"
VERSION = 3
MAX_BYTES = 64 * 1024 * 1024
_VERSION_1_NETWORK = {"recurrent", "inputs", "outputs", "nodes", "links"}


class SavedTable(Settings):
    """A lookup table: the bin edges of each observation, the cells that were filled, and each cell's actions."""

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
    """For each of a network's inputs, the index of the observation that feeds it. Negative ones are constants."""
    outputs: list[int] = []
    """For each action, the index of the network's output that gives it."""
    mapping: list[str] = []
    """How each of those outputs becomes an action: `clip`, `rescale` from 0..1, or `raw`."""
    normalisation: tuple[tuple[float, ...], tuple[Annotated[float, Field(gt=0)], ...]] | None = added()
    """The observations' means and standard deviations. The network sees (observation - mean) / deviation."""
    interface: dict[str, Any] | None = added()
    """A Gymnasium environment's `spaces`, a PettingZoo environment's `team`, or a table's `columns`."""
    wrappers: list[dict[str, Any]] = added([])
    info: InfoMetrics = added({})
    action_mask: bool = added(False)
    """Whether it evolved with the environment's action masks, and so obeys them."""

    @property
    def needs_version_3(self) -> bool:
        interface = self.interface or {}
        has_unbounded_actions = "OpenBox" in str(interface.get("spaces"))
        # Version 2 knows only the first reading of a table, and has no parameter to name it.
        if "columns" in interface and "version" in (*interface["columns"], *self.params):
            return True
        return bool(self.info or self.action_mask or "team" in interface or has_unbounded_actions)

    @property
    def is_function(self) -> bool:
        """Whether the scenario is a neat-python fitness function, which reads raw outputs whatever `mapping` says."""
        return self.name in FUNCTIONS

    @property
    def clipped(self) -> bool:
        return not self.is_function and "raw" not in self.mapping


class SavedController(Settings):
    """The content of a controller's file: a network, a table or a script's name, and the scenarios that it plays."""

    format: Literal["neuroevo-controller"] = "neuroevo-controller"
    version: Literal[1, 2, 3] = 1
    """The lowest format version that can hold this controller, so that earlier releases open all that they can."""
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
            if not self._fits(binding):
                raise ValueError(f"the controller does not match the observations, actions or mapping of {label}")
        return self

    def _fits(self, binding: Binding) -> bool:
        if self.network:
            return self._wiring_fits(self.network, binding)
        if self.table:
            return _table_fits(self.table, binding)
        return True

    def controller(self, label: str) -> Controller:
        """Builds the controller that plays the scenario with this label."""
        if self.network:
            binding = self.scenarios[label]
            wiring = Wiring(tuple(binding.inputs), tuple(binding.outputs), binding.is_function, binding.normalisation)
            if self.substrate:
                return replace(self.decoded(self.substrate), wiring=wiring)
            return self.network.networks(wiring)
        if self.table:
            edges = tuple(tuple(row) for row in self.table.edges)
            return Table(edges, np.array(self.table.cells), np.array(self.table.actions))
        return Script(str(self.script))

    def decoded(self, substrate: SavedSubstrate) -> SubstrateNetworks:
        """Returns the network that the CPPN gives on a substrate."""
        assert self.network
        cppn = self.network.networks(Wiring.direct(len(self.network.inputs), len(self.network.outputs)))
        return replace(substrate.substrate().decode(cppn), single=substrate.precision == "single")

    def _wiring_fits(self, network: SavedNetwork, binding: Binding) -> bool:
        input_count = len(network.inputs)
        output_count = len(network.action_outputs)
        if self.substrate:
            substrate = self.substrate.substrate()
            if network.inputs != substrate.inputs or network.outputs != substrate.outputs:
                return False
            input_count = substrate.sizes[0]
            output_count = substrate.sizes[-1]
        return (
            _inputs_fit(binding, input_count)
            and _outputs_fit(binding, output_count)
            and self._mapping_fits(network, binding)
        )

    def _mapping_fits(self, network: SavedNetwork, binding: Binding) -> bool:
        nodes = [{"key": node.key, "activation": node.activation} for node in network.nodes]
        data: dict[str, Any] = {"network": {"nodes": nodes, "kind": network.kind}}
        if self.substrate:
            data["substrate"] = dict(self.substrate)
        activations = output_activations(data, binding.outputs)
        return binding.mapping in (mapping_of(activations, clipped=True), mapping_of(activations, clipped=False))

    def refuse_irreproducible(self, source: object) -> None:
        """Raises if the user's fitness function built this network in a way that our engine would not."""
        network = self.network
        if network and network.kind and not network.built_as:
            return
        if not (network and any(binding.is_function for binding in self.scenarios.values())):
            return
        kind_is_unknown = network.recurrent and not network.built_as
        has_time_constants = any(node.time_constant != 1 for node in network.nodes)
        if network.built_as == "ctrnn" or (kind_is_unknown and has_time_constants):
            how = "as a CTRNN, which has time constants"
        elif network.built_as == "own functions":
            how = "with activations or aggregations that were added to its neat.Config"
        elif network.built_as == "feed-forward":
            how = "by a FeedForwardNetwork, though it may have loops"
        else:
            if kind_is_unknown:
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
        data["version"] = 2 if self._needs_version_2(data) else 1
        has_new_kind = self.network is not None and self.network.kind is not None
        if has_new_kind or any(binding.needs_version_3 for binding in self.scenarios.values()):
            data["version"] = 3
        return json_text(data)

    def _needs_version_2(self, data: dict[str, Any]) -> bool:
        newer_network_keys = data.get("network", {}).keys() - _VERSION_1_NETWORK
        if self.substrate or newer_network_keys:
            return True
        return any(
            "raw" in binding.mapping or binding.normalisation or binding.interface or binding.wrappers
            for binding in self.scenarios.values()
        )

    def write(self, path: Path) -> None:
        write_atomically(path, self.content())


def _inputs_fit(binding: Binding, input_count: int) -> bool:
    """Whether every input has a source, and every observation feeds exactly one input."""
    observation_count = len(binding.observations)
    observations_read = sorted(index for index in binding.inputs if index >= 0)
    return (
        len(binding.inputs) == input_count
        and min(binding.inputs, default=0) >= ZERO
        and observations_read == list(range(observation_count))
        and all(len(values) == observation_count for values in binding.normalisation or ())
    )


def _outputs_fit(binding: Binding, output_count: int) -> bool:
    """Whether every action comes from an output that exists."""
    return len(binding.outputs) == len(binding.actions) and all(0 <= index < output_count for index in binding.outputs)


def _table_fits(table: SavedTable, binding: Binding) -> bool:
    observation_count = len(binding.observations)
    return (
        len(table.edges) == observation_count
        and all(len(cell) == observation_count for cell in table.cells)
        and len(table.actions) == len(table.cells)
        and all(len(actions) == len(binding.actions) for actions in table.actions)
    )


def member_of(archive: StoredArchive, member: object) -> SavedController:
    """Returns the member of an archive with this index, which may be given as text, as a saved controller."""
    if not (str(member).isdecimal() and int(str(member)) < len(archive.keys)):
        raise InputError(
            f"Name a member of {archive.path}, from {archive.path.name}#0 to #{len(archive.keys) - 1}. "
            "`neuroevo archive` lists them."
        )
    index = int(str(member))
    template = archive.template
    genes = archive.genes.between(index, index + 1)
    data = template | {"network": template["network"] | genes_data(genes)}

    # The mapping depends on the outputs' activations, which differ between members.
    bindings = {}
    for label, binding in template["scenarios"].items():
        activations = output_activations(data, binding["outputs"])
        bindings[label] = binding | {"mapping": mapping_of(activations, archive.clipped[label])}
    origin = {"genome": int(archive.keys[index])}
    return validate(SavedController, data | {"origin": origin, "scenarios": bindings}, str(archive.path))


def members_of(archive: StoredArchive, members: range, label: str) -> Controller:
    """Returns several members of an archive as the networks that play the scenario with this label."""
    saved = member_of(archive, members.start)
    assert saved.network
    first: Any = saved.controller(label)
    genes = archive.genes.between(members.start, members.stop)
    if not saved.substrate:
        return replace(saved.network.networks(first.wiring), genes=genes)
    cppns = replace(first.genomes(), genes=genes)
    return replace(saved.substrate.substrate().decode(cppns), wiring=first.wiring, single=first.single)


def _only_champion(run: Path) -> Path:
    champions = sorted((run / "champions").glob("*.json"))
    if len(champions) != 1:
        choices = ", ".join(map(str, champions)) or "It holds no champion"
        raise InputError(f"{run} is a folder. Name a controller's file: {choices}.")
    return champions[0]


def read_controller(path: Path) -> SavedController:
    """Reads a controller from its own file, from a run's folder, or from `ARCHIVE.npz#MEMBER`."""
    file = str(path)
    member = ""
    if ".npz#" in path.name:
        file, _, member = file.rpartition("#")
    if file.endswith(".npz"):
        return member_of(read_archive(Path(file)), member)

    if path.is_dir():
        path = _only_champion(path)
    try:
        data = json.loads(read_bytes(path, MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a saved controller, or is damaged ({error}).") from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise InputError(f"{path} is not a saved controller. A run keeps its champions in champions/.")
    refuse_newer(path, data.get("version"), VERSION)
    return validate(SavedController, data, str(path))
