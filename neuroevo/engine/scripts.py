"""A scenario's scripted controllers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from neuroevo.engine.kernels import as_episodes
from neuroevo.errors import InputError, suggest
from neuroevo.networks.controller import Controller, Lanes, Layout, Policy, block_of
from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.compiler import address_of, call, kernel
from neuroevo.numerics.records import (
    NUMBERS,
    ROWS,
    Numbers,
    Rows,
    as_numbers,
    numbers_type,
    rows_type,
    skip,
    to_numbers,
)
from neuroevo.scenarios.contract import CompiledScenario, Scenario

IDLE = "idle"


class KernelPolicy(NamedTuple):
    """The policy that calls a kernel `(state, data, observations, actions)` by its address."""

    address: int
    data: Floats
    side: int
    """0 or 1. The second side's observations and actions are the second half of the rows."""

    def decide(self, lanes: Lanes, blocks: int) -> None:
        for block in range(blocks):
            observations = skip(block_of(lanes.observations, block), self.side * lanes.observations.shape[1] // 2)
            actions = skip(block_of(lanes.actions, block), self.side * lanes.actions.shape[1] // 2)
            if lanes.state.shape[1]:
                as_episodes(block_of(lanes.state, block)).side = self.side
            call(self.address, (block_of(lanes.state, block), as_numbers(self.data), observations, actions))

    def admit(self, _position: int, _controller: int) -> None:
        pass

    def relocate(self, _origin: int, _position: int) -> None:
        pass


@kernel
def _idle(_state: Rows, data: Numbers, _observations: Rows, actions: Rows) -> None:
    """Sets every action to 0. `data[0]` is the number of actions."""
    for row in range(int(data[0])):
        actions[row] = 0.0


@dataclass(frozen=True)
class Script(Controller):
    """One of a scenario's scripted controllers."""

    name: str = IDLE

    def function(self, scenario: Scenario) -> Callable[[Floats], Any]:
        if self.name == IDLE:
            return lambda _: np.zeros(len(scenario.actions))
        return scenario.scripted[self.name]

    def policy(self, layout: Layout, scenario: Scenario | None = None) -> Policy:
        assert isinstance(scenario, CompiledScenario)
        side = int(layout.first_agent > 0)
        if self.name == IDLE:
            rows = np.array([layout.agents * len(scenario.actions)], float)
            return KernelPolicy(address_of(_idle, ROWS, NUMBERS, ROWS, ROWS), rows, side)
        types = rows_type(scenario.State), numbers_type(scenario.Constants), ROWS, ROWS
        constants = to_numbers(scenario.Constants, scenario.constants())
        return KernelPolicy(address_of(scenario.scripted[self.name], *types), constants, side)

    def data(self, inputs: Sequence[str], outputs: Sequence[str]) -> dict[str, Any]:
        return {"script": self.name}


def opponents_in(scenario: Scenario) -> list[Controller]:
    """Returns a list with the second side's controller, or an empty one in a game with one side."""
    if scenario.sides == 1:
        return []
    opponent = scenario.opponent or script_names(scenario)[0]
    return [Script(opponent) if isinstance(opponent, str) else opponent]


def script_names(scenario: Scenario) -> list[str]:
    return [*scenario.scripted, IDLE]


def script_of(scenario: Scenario, name: str) -> Script:
    """Returns the scripted controller of this name, in whatever case it was typed."""
    for known in script_names(scenario):
        if known.lower() == name.lower():
            return Script(known)
    fix = suggest(name, script_names(scenario))
    raise InputError(f"{scenario.name} has no scripted controller '{name}' with these parameters. {fix}")
