"""What every kind of network provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Literal, Protocol, Self

import numpy as np
from pydantic import Field, model_validator

from neuroevo.networks.controller import USUAL_BLOCKS, Layout, Policy
from neuroevo.networks.formula import Formula
from neuroevo.networks.forward import policy_for
from neuroevo.networks.genes import Genes, OwnGenes
from neuroevo.networks.packing import Programs
from neuroevo.networks.steps.step import Step
from neuroevo.networks.steps.values import Value
from neuroevo.networks.wiring import Wiring
from neuroevo.settings.model import Probability, Settings

GAME_STEP_IN_LINKS = 60
"""Roughly what a cheap game's step costs for a whole block, in links of one lane's network."""
MOST_MIXED_EPISODES = 5
"""With more episodes than this, each network gets blocks of its own."""


class Gene(Settings):
    """How a number that a kind adds to each node or link evolves. The keys mean what they do for a weight."""

    init_mean: float = Field(0.0, ge=-1e100, le=1e100)
    init_stdev: float = Field(0.0, ge=0, le=1e100)
    init_type: Literal["gaussian", "normal", "uniform"] = "gaussian"
    mutate_rate: Probability = 0.0
    mutate_power: float = Field(0.0, ge=0, le=1e100)
    replace_rate: Probability = 0.0
    min_value: float = Field(-30.0, ge=-1e100, le=1e100)
    max_value: float = Field(30.0, ge=-1e100, le=1e100)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min_value > self.max_value:
            raise ValueError("min_value must not be above max_value")
        return self

    @property
    def usual(self) -> float:
        """Its value where it does not evolve."""
        return float(np.clip(self.init_mean, self.min_value, self.max_value))


class Graphs(Protocol):
    """What a kind reads of `Networks`."""

    @property
    def genes(self) -> Genes: ...
    @property
    def wiring(self) -> Wiring: ...
    @property
    def single(self) -> bool: ...
    @property
    def formulas(self) -> Mapping[str, Formula]: ...
    @property
    def own_outputs(self) -> tuple[int, ...]: ...


class Kind(Settings, ABC):
    """A kind of network. Its fields are its settings, as in `network: {use: NAME, ...}`."""

    use: str

    remembers: ClassVar[bool] = True
    """Whether it keeps a state from one step to the next."""
    loops: ClassVar[bool | None] = True
    """Whether its links may form loops. With None, `neat.feed_forward` decides."""
    own_outputs: ClassVar[tuple[str, ...]] = ()
    """The names of further output nodes, after the actions', which the kind reads itself."""
    output_activation: ClassVar[str | None] = None
    """For a kind that ignores its nodes' activations: one that has the range of its outputs."""
    is_in_neat_python: ClassVar[bool] = True
    """Whether neat-python can build such a network from its genome."""
    is_spelled_in_neat: ClassVar[bool] = False
    """Whether `neat_keys` says all about it. Such a kind is stored as the releases before `network` stored it."""

    @model_validator(mode="before")
    @classmethod
    def _with_default_genes(cls, given: Any) -> Any:
        """The keys that a config leaves out of a gene's settings keep this kind's defaults."""
        if not isinstance(given, dict):
            return given
        completed = dict(given)
        for key, field in cls.model_fields.items():
            if isinstance(field.default, Gene) and isinstance(given.get(key), dict):
                completed[key] = field.default.model_dump() | given[key]
        return completed

    def node_genes(self) -> dict[str, Gene]:
        """The evolving numbers that it adds to each node, by name."""
        return {}

    def link_genes(self) -> dict[str, Gene]:
        """The evolving numbers that it adds to each link, by name. Searches over weights search these too."""
        return {}

    def own_genes(self) -> OwnGenes:
        """All numbers that it adds to nodes and links, with their usual values."""
        return OwnGenes(
            nodes={name: gene.usual for name, gene in self.node_genes().items()},
            links={name: gene.usual for name, gene in self.link_genes().items()},
        )

    def dynamics(self) -> dict[str, Any]:
        """The settings that decide what a given genome does. A saved controller holds these."""
        return {key: value for key, value in self if not isinstance(value, Gene)}

    def neat_keys(self) -> dict[str, Any]:
        """The keys of the `neat` section that follow from this kind."""
        keys: dict[str, Any] = {"time_step": None}
        if self.loops is not None:
            keys["feed_forward"] = not self.loops
        return keys

    def idle_neat_keys(self) -> Iterator[tuple[str, str]]:
        """Yields the beginnings of the `neat` section's keys that have no effect on it, each with the reason."""
        yield from ()

    @abstractmethod
    def programs(self, networks: Graphs) -> Programs:
        """Returns the networks' nodes in the order of evaluation, with their links."""

    def layout(self, networks: Graphs, episodes: int) -> tuple[bool, int]:
        """Mixes lanes for few episodes of small networks, which then share the game's step but not their links."""
        count = networks.genes.size
        links = len(networks.genes.links) / count
        mixing_pays = episodes <= MOST_MIXED_EPISODES and (episodes - 2) * links < GAME_STEP_IN_LINKS
        return count > 1 and mixing_pays, USUAL_BLOCKS

    def policy(self, networks: Graphs, layout: Layout) -> Policy:
        """Returns the networks as compiled code runs them. By default, that is the usual forward pass."""
        return policy_for(self.programs(networks), layout, networks.single)

    def changing_weights(self, networks: Graphs) -> slice | None:
        """For replays: the rows of the policy's memory that hold the first network's weights, term by term."""
        return None

    @abstractmethod
    def step(self, network: Graphs, observation: Value) -> Step:
        """Describes one network's step for exports: from its normalised observation to its unclipped outputs."""
