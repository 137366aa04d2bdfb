"""A controller as a function that plain Python calls, one observation at a time."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from neuroevo.engine.scripts import opponents_in
from neuroevo.networks.batch import outputs_for
from neuroevo.networks.controller import Controller, Lanes, Layout, Policy, admit_all, empty_lanes
from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.compiler import compiled, specialised
from neuroevo.scenarios.contract import Scenario

SEEN, MEAN, DEVIATION, SUM, SQUARES = range(5)


@compiled
def _step(policy: Policy, lanes: Lanes, inputs: Floats, limit: float) -> bool:
    """All of a call's arithmetic, which in numpy would take a quarter of the time of a cheap environment's step.

    `inputs` is [SEEN to SQUARES, observation]. Returns whether the observation is finite and the actions need no care.
    """
    for index in range(inputs.shape[1]):
        if not math.isfinite(inputs[SEEN, index]):
            return False
    for index in range(inputs.shape[1]):
        seen = inputs[SEEN, index]
        inputs[SUM, index] += seen
        inputs[SQUARES, index] += seen * seen
        lanes.observations[0, index, 0] = (seen - inputs[MEAN, index]) / inputs[DEVIATION, index]
    policy.decide(lanes, 1)
    plain = True
    for index in range(lanes.actions.shape[1]):
        plain &= math.isfinite(lanes.actions[0, index, 0]) and abs(lanes.actions[0, index, 0]) <= limit
    return plain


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
        self._inputs = np.zeros((SQUARES + 1, len(observations)))
        self._inputs[[MEAN, DEVIATION]] = controller.normalisation(len(observations))
        self._seen, self._outputs = self._inputs[SEEN], self._lanes.actions[0, :, 0]
        self._policies: dict[int, tuple[Policy, Callable[..., bool]]] = {}
        self._calls = self._overflows = 0

    def reset(self) -> None:
        """Starts a new episode."""
        for policy, _ in self._policies.values():
            admit_all(policy, self._lanes)
        self._calls = self._overflows = self._inputs[SUM:] = 0

    def __call__(self, observation: Sequence[float] | Floats, agent: int = 0) -> Any:
        seen, limit = np.asarray(observation, float), self._limit
        if seen.shape != self._seen.shape:
            if seen.shape[1:] == self._seen.shape and not isinstance(self, Player):
                return self._batch(seen)
            raise ValueError(f"an observation must hold {len(self.observations)} numbers, but has shape {seen.shape}")
        self._calls += 1
        if not self._script:
            policy, step = self._policies.get(agent) or self._policy(agent)
            self._seen[:] = seen
            if step(policy, self._lanes, self._inputs, limit):
                return self._outputs.tolist()
        if not all(map(math.isfinite, seen.tolist())):
            raise ValueError(f"an observation is not finite: {seen.tolist()}")
        actions = self._scripted(self._script, seen) if self._script else self._outputs.tolist()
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

    def _scripted(self, script: Callable[[Floats], Any], seen: Floats) -> list[float]:
        self._inputs[SUM:] += seen, seen * seen
        actions = np.ravel(script(seen)).astype(float)
        if len(actions) != len(self.actions):
            raise ValueError(f"a scripted controller must return {len(self.actions)} actions, not {len(actions)}")
        return list(actions.tolist())

    def _policy(self, agent: int) -> tuple[Policy, Callable[..., bool]]:
        policy = self._controller.policy(Layout(1))
        step = specialised(_step, policy, self._lanes, self._inputs, self._limit)
        return self._policies.setdefault(agent, (policy, step))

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
        self._reports_moments = moments
        self.opponent: Any = next((Player(scenario, one, side=1) for one in opponents_in(scenario) if not side), None)
        super().__init__(controller, scenario.observations, scenario.actions, scenario.clips_actions, script)

    def reset(self) -> None:
        super().reset()
        if self.opponent:
            self.opponent.reset()

    @property
    def moments(self) -> list[float]:
        """If they were asked for: each observation's sum over the episode, and then its sum of squares."""
        return list(self._inputs[SUM:].flat) if self._reports_moments else []

    @property
    def bookkeeping(self) -> tuple[int, int, int]:
        """As a compiled rollout's. A bad observation has raised already."""
        return self._calls, self._overflows, 0

    def show(self, **state: Any) -> None:
        """Only a recording keeps what is shown."""
