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
    from neuroevo.scenarios.contract import Scenario


class Layout(NamedTuple):
    """How episodes lie in the lanes. It changes the speed, and never a result."""

    blocks: int
    """The number of blocks, each of which holds LANES episodes."""
    mixed: bool = False
    """Whether each lane has a controller of its own. Otherwise all have the same one."""
    agents: int = 1
    """How many of an episode's agents the controller plays."""
    first_agent: int = 0
    """The first of those agents."""


class Lanes(NamedTuple):
    """The episodes in progress. The state, the observations and the actions are each [block, row, lane]."""

    state: Floats
    observations: Floats
    actions: Floats
    owners: Ints
    """Which controller plays in each lane."""


USUAL_BLOCKS = 4
"""The most blocks that advance together, unless a controller knows better."""

SPARE_BLOCKS = 8
"""Blocks allocated beyond the last one in use.

A row in single precision spans two blocks and may reach into them, and `check` looks there for stray writes.
"""


def empty_lanes(blocks: int, state: int, observations: int, actions: int) -> Lanes:
    """Returns zeroed lanes, given the number of rows in a block's state, observations and actions."""

    def zero_blocks(rows: int) -> Floats:
        return zero_rows(blocks + SPARE_BLOCKS, rows)[:blocks]

    owners = np.zeros((blocks + 1) * LANES, np.int64)
    return Lanes(zero_blocks(state), zero_blocks(observations), zero_blocks(actions), owners)


@kernel
def block_of(array: Floats, block: int) -> Rows:
    """Returns the rows of one block of an array that is [block, row, lane]."""
    return skip(as_rows(array), block * array.shape[1])


class Policy(Protocol):
    """The form that a controller takes in compiled code: a named tuple whose methods are kernels."""

    def decide(self, lanes: Lanes, blocks: int) -> None:
        """Writes the actions of the first `blocks` blocks."""

    def admit(self, position: int, controller: int) -> None:
        """Readies a lane for a new episode."""

    def relocate(self, origin: int, position: int) -> None:
        """Moves an episode to another lane."""


for _name in ("decide", "admit", "relocate"):
    kernel_method(_name)


class Sides(NamedTuple):
    """The policy of a match. The second side has the same controller in every lane, whoever plays the first."""

    first: Policy
    second: Policy
    zeros: Ints
    """The lanes' owners as the second side sees them: always its controller 0."""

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
    """Readies every lane for a new episode of its owner."""
    for position in range(len(lanes.observations) * LANES):
        policy.admit(position, lanes.owners[position])


def node_values(policy: Policy) -> Floats | None:
    """Returns the slots of the first agent in the first lane, or None unless the policy runs genes."""
    if isinstance(policy, Sides):
        return node_values(policy.first)
    if hasattr(policy, "policy"):  # It is a handle.
        return node_values(policy.policy)
    if hasattr(policy, "programs") and hasattr(policy, "memory"):
        return np.array(policy.memory[0, 0, :, 0], np.float64)
    return None


class Controller(ABC):
    """One or more controllers of one kind. The defaults suit a single one that is no network."""

    name = ""
    """The name of a scripted controller. Others have none."""

    def __len__(self) -> int:
        return 1

    @property
    def remembers(self) -> bool:
        """Whether it keeps a state from one step to the next."""
        return False

    def take(self, indices: Sequence[int] | Ints) -> Self:
        """Returns the controllers at these indices."""
        return self

    def between(self, start: int, stop: int) -> Self:
        return self.take(range(start, stop))

    def sizes(self) -> tuple[Ints, Ints]:
        """Returns each controller's number of nodes, and its number of enabled links."""
        return np.zeros(1, np.int64), np.zeros(1, np.int64)

    def parameters(self) -> int:
        """Counts the numbers that the first controller learned.

        These are a table's entries, or the weights and biases that reach an action.
        """
        return 0

    def squared_weights(self) -> Floats:
        """Returns each controller's sum of squared link weights."""
        return np.zeros(1)

    # `Networks` is a subclass, so these two cannot name it as their type without a circle of imports.
    def networks(self) -> Any:
        """Returns the same controllers as `Networks`, given by their genes, or None if they are no networks."""
        return None

    def genomes(self) -> Any:
        """Returns the `Networks` that evolved: the same as `networks`, unless those are decoded from others."""
        return self.networks()

    def in_precision(self, single: bool) -> Self:
        """Returns the same controllers, computing in single or double precision if they have the choice."""
        return self

    def normalisation(self, observations: int) -> Floats:
        """Returns [mean and deviation, observation]. The controller sees (observation - mean) / deviation."""
        wiring = getattr(self, "wiring", None)
        if wiring and wiring.normalisation:
            return np.array(wiring.normalisation)
        return np.array([np.zeros(observations), np.ones(observations)])

    def function(self, scenario: Scenario) -> Callable[[Floats], Any] | None:
        """Returns the function that decides in a plain Python scenario, or None if the policy does."""
        return None

    def layout(self, episodes: int) -> tuple[bool, int]:
        """Returns whether lanes are best mixed, and the most blocks that suit the caches.

        `episodes` is the number that each controller plays.
        """
        return False, USUAL_BLOCKS

    @abstractmethod
    def policy(self, layout: Layout, scenario: Scenario | None = None) -> Policy:
        """Returns the controllers in the form that compiled code runs. Only a script needs the scenario."""

    @abstractmethod
    def data(self, inputs: Sequence[str], outputs: Sequence[str]) -> dict[str, Any]:
        """Returns the first controller as data, under its key in a saved controller's file."""
