"""What the engine needs of anything that turns observations into actions."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

import numpy as np

from neuroevo.numerics.arrays import LANES, Floats, Ints, zero_rows
from neuroevo.numerics.compiler import compiled, kernel, kernel_method
from neuroevo.numerics.records import Rows, as_rows, skip

if TYPE_CHECKING:
    from neuroevo.networks.network import Networks
    from neuroevo.scenarios.contract import Scenario


class Layout(NamedTuple):
    """How episodes lie in the lanes. It changes the speed, and never a result."""

    blocks: int
    """Each holds LANES episodes."""
    mixed: bool = False
    """Whether each lane has a controller of its own. Otherwise all have the same one."""
    agents: int = 1
    first_agent: int = 0
    """The agents that the controller plays, among those of an episode."""


class Lanes(NamedTuple):
    """Episodes in progress. The first three are [block, row, lane]."""

    state: Floats
    observations: Floats
    actions: Floats
    owners: Ints
    """Which controller plays in each lane."""


SPARE_BLOCKS = 8
"""Memory kept after the lanes. A row in single precision spans two blocks, and `check` looks for stray writes."""


def empty_lanes(blocks: int, state: int, observations: int, actions: int) -> Lanes:
    first, second, third = (zero_rows(blocks + SPARE_BLOCKS, rows)[:blocks] for rows in (state, observations, actions))
    return Lanes(first, second, third, np.zeros((blocks + 1) * LANES, np.int64))


@kernel
def block_of(array: Floats, block: int) -> Rows:
    return skip(as_rows(array), block * array.shape[1])


class Policy(Protocol):
    """A controller as compiled code meets it: a named tuple, whose methods are kernels."""

    def decide(self, lanes: Lanes, blocks: int) -> None:
        """Writes the actions of the first `blocks` blocks."""

    def admit(self, position: int, controller: int) -> None:
        """Readies a lane for a new episode."""

    def relocate(self, origin: int, position: int) -> None:
        """Moves an episode to another lane."""


for _name in ("decide", "admit", "relocate"):
    kernel_method(_name)


class Sides(NamedTuple):
    """A match. The second side is one controller, whoever plays the first."""

    first: Policy
    second: Policy
    zeros: Ints

    def decide(self, lanes: Lanes, blocks: int) -> None:
        self.first.decide(lanes, blocks)
        self.second.decide(Lanes(lanes.state, lanes.observations, lanes.actions, self.zeros), blocks)

    def admit(self, position: int, controller: int) -> None:
        self.first.admit(position, controller)
        self.second.admit(position, 0)

    def relocate(self, origin: int, position: int) -> None:
        self.first.relocate(origin, position)
        self.second.relocate(origin, position)


@compiled
def decide(policy: Policy, lanes: Lanes) -> None:
    policy.decide(lanes, len(lanes.observations))


@compiled
def admit_all(policy: Policy, lanes: Lanes) -> None:
    for position in range(len(lanes.observations) * LANES):
        policy.admit(position, lanes.owners[position])


def node_values(policy: Policy) -> Floats | None:
    """The slots of the first agent in the first lane, if the policy is that of genes."""
    first: Any = getattr(policy, "first", policy)
    return np.array(first.memory[0, 0, :, 0], np.float64) if hasattr(first, "programs") else None


class Controller(ABC):
    """One or more controllers of one kind. The defaults suit a single one that is no network."""

    name = ""
    """A scripted controller's."""

    def __len__(self) -> int:
        return 1

    def take(self, indices: Sequence[int] | Ints) -> Self:
        return self

    def between(self, start: int, stop: int) -> Self:
        return self.take(range(start, stop))

    def sizes(self) -> tuple[Ints, Ints]:
        """Each one's number of nodes, and of enabled links."""
        return np.zeros(1, np.int64), np.zeros(1, np.int64)

    def parameters(self) -> int:
        """The numbers that the first one learned: a table's entries, or the weights and biases that reach an action."""
        return 0

    def squared_weights(self) -> Floats:
        """Each one's sum over its links."""
        return np.zeros(1)

    def networks(self) -> Networks | None:
        """The same controllers as genes, if they are networks."""
        return None

    def genomes(self) -> Networks | None:
        """What evolved, which is the networks themselves unless they are decoded from it."""
        return self.networks()

    def in_precision(self, single: bool) -> Self:
        return self

    def normalisation(self, observations: int) -> Floats:
        """[mean and deviation, observation]: it sees (observation - mean) / deviation."""
        wiring = getattr(self, "wiring", None)
        return np.array((wiring and wiring.normalisation) or [np.zeros(observations), np.ones(observations)])

    def function(self, scenario: Scenario) -> Callable[[Floats], Any] | None:
        """What decides in a plain Python scenario, if the policy does not."""
        return None

    def layout(self, episodes: int) -> tuple[bool, int]:
        """For so many episodes each: whether lanes are best mixed, and the most blocks that suit the caches."""
        return False, 4

    @abstractmethod
    def policy(self, layout: Layout, scenario: Scenario | None = None) -> Policy:
        """Only a scripted controller needs the scenario."""

    @abstractmethod
    def data(self, inputs: Sequence[str], outputs: Sequence[str]) -> dict[str, Any]:
        """The first one, under its key in a saved controller's file."""
