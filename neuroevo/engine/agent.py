"""A controller as a function that plain Python calls, one observation at a time."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from neuroevo.engine.scripts import opponents_in
from neuroevo.networks.batch import outputs_for
from neuroevo.networks.controller import Controller, Layout, Policy, admit_all, decide, empty_lanes
from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.compiler import specialised
from neuroevo.scenarios.contract import Scenario


class Agent:
    """A controller to call with an observation. It returns a list of actions in [-1, 1].

    A network that was scored on its raw outputs, as by an `eval_genome`, returns those.
    A recurrent network remembers, separately for each `agent` number, until `reset`.
    Given a two-dimensional array, it returns an array with a row of actions for each row, each from a blank memory.
    """

    interface: Any = None
    """What a subclass needs to take and give its task's own values."""

    def __init__(
        self,
        controller: Controller,
        observations: Sequence[str],
        actions: Sequence[str],
        clipped: bool = True,
        script: Callable[[Floats], Any] | None = None,
    ) -> None:
        self.observations, self.actions = tuple(observations), tuple(actions)
        self._controller, self._script, self._limit = controller, script, 1.0 if clipped else math.inf
        self._lanes = empty_lanes(1, 0, len(observations), len(actions))
        self._inputs, self._outputs = self._lanes.observations[0, :, 0], self._lanes.actions[0, :, 0]
        self._policies: dict[int, tuple[Policy, Callable[..., None]]] = {}
        self._calls = self._overflows = 0
        self._mean, self._deviation = normalisation = controller.normalisation(len(observations))
        self._normalises = bool((normalisation != [[0], [1]]).any())

    def reset(self) -> None:
        """Starts a new episode."""
        for policy, _ in self._policies.values():
            admit_all(policy, self._lanes)
        self._calls = self._overflows = 0

    def __call__(self, observation: Sequence[float] | Floats, agent: int = 0) -> Any:
        seen, limit = np.asarray(observation, float), self._limit
        if seen.shape != self._inputs.shape:
            if seen.shape[1:] == self._inputs.shape and not isinstance(self, Player):
                return self._batch(seen)
            raise ValueError(f"an observation must hold {len(self.observations)} numbers, but has shape {seen.shape}")
        if not all(map(math.isfinite, seen.tolist())):
            raise ValueError(f"an observation is not finite: {seen.tolist()}")
        self._calls += 1
        actions = self._decide(seen, agent)
        if math.isfinite(sum(actions)) and -limit <= min(actions) and max(actions) <= limit:
            return actions
        self._overflows += not all(map(math.isfinite, actions))
        return [min(max(action, -limit), limit) if math.isfinite(action) else 0.0 for action in actions]

    def act(self, observation: Any) -> Any:
        """The same as calling it, except that a Gymnasium champion takes and gives its environment's own values."""
        return self(observation)

    def _batch(self, rows: Floats) -> Any:
        if not np.isfinite(rows).all():
            raise ValueError(f"row {np.argwhere(~np.isfinite(rows))[0, 0]} of the observations is not finite")
        outputs = outputs_for(self._controller, rows, len(self.actions))[0]
        return np.clip(np.nan_to_num(outputs, posinf=0, neginf=0), -self._limit, self._limit)

    def _decide(self, seen: Floats, agent: int) -> list[float]:
        if self._script:
            actions = np.ravel(self._script(seen)).astype(float)
            if len(actions) != len(self.actions):
                raise ValueError(f"a scripted controller must return {len(self.actions)} actions, not {len(actions)}")
            return list(actions.tolist())
        policy, step = self._policies.get(agent) or self._policy(agent)
        if self._normalises:
            np.divide(seen - self._mean, self._deviation, self._inputs)
        else:
            self._inputs[:] = seen
        step(policy, self._lanes)
        return self._outputs.tolist()  # type: ignore[no-any-return]

    def _policy(self, agent: int) -> tuple[Policy, Callable[..., None]]:
        policy = self._controller.policy(Layout(1))
        return self._policies.setdefault(agent, (policy, specialised(decide, policy, self._lanes)))

    def __getstate__(self) -> tuple[Any, ...]:
        """Compiled code, and the spare memory that it relies on, cannot be copied. What a network remembers is."""
        memories = {agent: getattr(policy, "memory", None) for agent, (policy, _) in self._policies.items()}
        arguments = self._controller, self.observations, self.actions, self._limit == 1, self._script
        return arguments, memories, self.interface

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        Agent.__init__(self, *state[0])
        self.interface = state[2]
        for agent, memory in state[1].items():
            if memory is not None:
                np.copyto(self._policy(agent)[0].memory, memory)  # type: ignore[attr-defined]


class Player(Agent):
    """The `act` that a plain Python scenario is given."""

    def __init__(self, scenario: Scenario, controller: Controller, moments: bool = False, side: int = 0) -> None:
        script = controller.function(scenario)
        self._seen: list[float] | None = [] if moments else None
        self.opponent: Any = next((Player(scenario, one, side=1) for one in opponents_in(scenario) if not side), None)
        super().__init__(controller, scenario.observations, scenario.actions, scenario.clips_actions, script)

    def reset(self) -> None:
        super().reset()
        self._seen = None if self._seen is None else []
        if self.opponent:
            self.opponent.reset()

    def _decide(self, seen: Floats, agent: int) -> list[float]:
        if self._seen is not None:
            self._seen += seen.tolist()
        return super()._decide(seen, agent)

    @property
    def moments(self) -> list[float]:
        """If they were asked for: each observation's sum over the episode, and then its sum of squares."""
        seen = np.reshape(self._seen or [], (-1, len(self.observations)))
        return [] if self._seen is None else [*seen.sum(axis=0), *np.square(seen).sum(axis=0)]

    @property
    def bookkeeping(self) -> tuple[int, int, int]:
        """As a compiled rollout's. A bad observation has raised already."""
        return self._calls, self._overflows, 0

    def show(self, **state: Any) -> None:
        """Only a recording keeps what is shown."""
