"""A scenario's scripted controllers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from neuroevo.errors import InputError, suggest
from neuroevo.networks.controller import Controller, Lanes, Layout, Policy, block_of
from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.compiler import address_of, call, kernel
from neuroevo.numerics.records import NUMBERS, ROWS, Numbers, Rows, as_numbers, numbers_type, rows_type, to_numbers
from neuroevo.scenarios.contract import CompiledScenario, Scenario

IDLE = "idle"


class KernelPolicy(NamedTuple):
    """A kernel `(state, data, observations, actions)` by its address, and its data."""

    address: int
    data: Floats

    def decide(self, lanes: Lanes, blocks: int) -> None:
        for block in range(blocks):
            state, observations = block_of(lanes.state, block), block_of(lanes.observations, block)
            call(self.address, (state, as_numbers(self.data), observations, block_of(lanes.actions, block)))

    def admit(self, _position: int, _controller: int) -> None:
        pass

    def relocate(self, _origin: int, _position: int) -> None:
        pass


@kernel
def _idle(_state: Rows, data: Numbers, _observations: Rows, actions: Rows) -> None:
    for row in range(int(data[0])):
        actions[row] = 0.0


@dataclass(frozen=True)
class Script(Controller):
    """One of a scenario's scripted controllers."""

    name: str = IDLE

    def function(self, scenario: Scenario) -> Callable[[Floats], Any]:
        return (lambda _: np.zeros(len(scenario.actions))) if self.name == IDLE else scenario.scripted[self.name]

    def policy(self, layout: Layout, scenario: Scenario | None = None) -> Policy:
        assert isinstance(scenario, CompiledScenario)
        if self.name == IDLE:
            rows = np.array([layout.agents * len(scenario.actions)], float)
            return KernelPolicy(address_of(_idle, ROWS, NUMBERS, ROWS, ROWS), rows)
        types = rows_type(scenario.State), numbers_type(scenario.Constants), ROWS, ROWS
        constants = to_numbers(scenario.Constants, scenario.constants())
        return KernelPolicy(address_of(scenario.scripted[self.name], *types), constants)

    def data(self, inputs: Sequence[str], outputs: Sequence[str]) -> dict[str, Any]:
        return {"script": self.name}


def script_names(scenario: Scenario) -> list[str]:
    return [*scenario.scripted, IDLE]


def script_of(scenario: Scenario, name: str) -> Script:
    for known in script_names(scenario):
        if known.lower() == name.lower():
            return Script(known)
    fix = suggest(name, script_names(scenario))
    raise InputError(f"{scenario.name} has no scripted controller '{name}' with these parameters. {fix}")
