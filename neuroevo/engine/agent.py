"""A controller as a function that plain Python calls, one observation at a time."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from neuroevo.engine.controllers import IDLE, Controller, Script
from neuroevo.engine.table import Table, step_table
from neuroevo.networks.forward import step_network
from neuroevo.networks.packing import pack, slots_needed
from neuroevo.numerics.arrays import Floats, zero_rows
from neuroevo.scenarios.contract import Scenario


class Agent:
    """Call it with an observation to get a list of actions in [-1, 1].

    A recurrent network remembers, separately for each `agent` number, until `reset`.
    """

    def __init__(
        self,
        controller: Controller,
        observations: Sequence[str],
        actions: Sequence[str],
        script: Callable[[Floats], Any] | None = None,
    ) -> None:
        self.observations, self.actions = tuple(observations), tuple(actions)
        self._controller, self._script = controller, script
        self._inputs, self._outputs = zero_rows(1, len(observations)), zero_rows(1, len(actions))
        self._steppers: dict[int, Callable[[], None]] = {}
        self._memories: dict[int, Floats] = {}
        self._calls = self._overflows = 0

    def reset(self) -> None:
        """Starts a new episode."""
        for memory in self._memories.values():
            memory.fill(0)
        self._calls = self._overflows = 0

    def __call__(self, observation: Sequence[float] | Floats, agent: int = 0) -> list[float]:
        seen = np.asarray(observation, float)
        if seen.shape != (len(self.observations),):
            raise ValueError(f"an observation must hold {len(self.observations)} numbers, but has shape {seen.shape}")
        if not all(map(math.isfinite, seen.tolist())):
            raise ValueError(f"an observation is not finite: {seen.tolist()}")
        self._calls += 1
        actions = self._decide(seen, agent)
        self._overflows += not all(map(math.isfinite, actions))
        return [min(max(action, -1.0), 1.0) if math.isfinite(action) else 0.0 for action in actions]

    def _decide(self, seen: Floats, agent: int) -> list[float]:
        if self._script:
            actions = np.ravel(self._script(seen)).astype(float)
            if len(actions) != len(self.actions):
                raise ValueError(f"a scripted controller must return {len(self.actions)} actions, not {len(actions)}")
            return list(actions.tolist())
        if agent not in self._steppers:
            self._steppers[agent] = self._stepper(agent)
        self._inputs[0, :, 0] = seen
        self._steppers[agent]()
        return list(self._outputs[0, :, 0].tolist())

    def _stepper(self, agent: int) -> Callable[[], None]:
        if isinstance(self._controller, Script):
            return lambda: None
        if isinstance(self._controller, Table):
            return partial(step_table, self._controller.data(1), self._inputs, self._outputs)
        programs = pack(self._controller)
        memory = self._memories[agent] = zero_rows(1, slots_needed(programs))
        return partial(step_network, programs, memory, self._inputs, self._outputs)


class Player(Agent):
    """The `act` that a plain Python scenario is given."""

    def __init__(self, scenario: Scenario, controller: Controller, name: int | str = "") -> None:
        script = (
            scenario.scripted[controller.name] if isinstance(controller, Script) and controller.name != IDLE else None
        )
        super().__init__(controller, scenario.observations, scenario.actions, script)
        self.controller, self.name = controller, name

    @property
    def bookkeeping(self) -> tuple[int, int, int]:
        """As a compiled rollout's. A bad observation has raised already."""
        return self._calls, self._overflows, 0

    def show(self, **state: Any) -> None:
        """Only a recording keeps what is shown."""
