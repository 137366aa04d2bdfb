"""A controller as a function that plain Python calls, one observation at a time."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from neuroevo.engine.scripts import opponents_in
from neuroevo.networks.batch import outputs_for
from neuroevo.networks.controller import Controller, Lanes, Layout, Policy, admit_all, empty_lanes
from neuroevo.networks.handles import Handle, handle_of
from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.compiler import compiled, specialised
from neuroevo.scenarios.contract import Scenario

# The rows of an agent's `inputs`, which has a column per observation.
SEEN, MEAN, DEVIATION, ORIGIN, SUM, SQUARES = range(6)


@compiled
def _step(policy: Policy, lanes: Lanes, inputs: Floats, limit: float) -> bool:
    """Records and normalises the observation in `inputs[SEEN]`, and lets the policy decide on it.

    In numpy, this arithmetic would take a quarter of the time of a cheap environment's step.
    Returns whether the observation is finite, and the actions are finite and within the limit.
    """
    for index in range(inputs.shape[1]):
        if not math.isfinite(inputs[SEEN, index]):
            return False
    for index in range(inputs.shape[1]):
        seen = inputs[SEEN, index]
        distance = seen - inputs[ORIGIN, index]
        inputs[SUM, index] += distance
        inputs[SQUARES, index] += distance * distance
        lanes.observations[0, index, 0] = (seen - inputs[MEAN, index]) / inputs[DEVIATION, index]
    policy.decide(lanes, 1)
    usable = True
    for index in range(lanes.actions.shape[1]):
        action = lanes.actions[0, index, 0]
        usable &= math.isfinite(action) and abs(action) <= limit
    return usable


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
        self.observations = tuple(observations)
        self.actions = tuple(actions)
        self._controller = controller
        self._script = script
        self._limit = 1.0 if clipped else math.inf
        self._lanes = empty_lanes(blocks=1, state=0, observations=len(observations), actions=len(actions))
        self._inputs = np.zeros((SQUARES + 1, len(observations)))
        self._inputs[[MEAN, DEVIATION]] = controller.normalisation(len(observations))
        self._seen = self._inputs[SEEN]
        self._outputs = self._lanes.actions[0, :, 0]
        self._policies: dict[int, tuple[Handle, Callable[..., bool]]] = {}
        self._calls = 0
        self._overflows = 0

    def reset(self) -> None:
        """Starts a new episode."""
        for policy, _ in self._policies.values():
            admit_all(policy, self._lanes)
        self._calls = 0
        self._overflows = 0
        self._inputs[ORIGIN:] = 0

    def __call__(self, observation: Sequence[float] | Floats, agent: int = 0) -> Any:
        seen = np.asarray(observation, float)
        limit = self._limit
        if seen.shape != self._seen.shape:
            if seen.shape[1:] == self._seen.shape and not isinstance(self, Player):
                return self._batch(seen)
            raise ValueError(f"an observation must hold {len(self.observations)} numbers, but has shape {seen.shape}")
        if not self._calls:
            self._inputs[ORIGIN] = seen
        self._calls += 1
        if not self._script:
            policy, step = self._policies.get(agent) or self._add_policy(agent)
            self._seen[:] = seen
            if step(policy, self._lanes, self._inputs, limit):
                return self._outputs.tolist()

        # The slow path: a script, or values that are not finite or need clipping.
        if not all(map(math.isfinite, seen.tolist())):
            raise ValueError(f"an observation is not finite: {seen.tolist()}")
        actions = self._scripted(self._script, seen) if self._script else self._outputs.tolist()
        if not all(map(math.isfinite, actions)):
            self._overflows += 1
        return [min(max(action, -limit), limit) if math.isfinite(action) else 0.0 for action in actions]

    def act(self, observation: Any) -> Any:
        """The same as calling it, except that a Gymnasium champion takes and gives its environment's own values."""
        return self(observation)

    def _batch(self, rows: Floats) -> Any:
        if not np.isfinite(rows).all():
            first_bad_row = np.argwhere(~np.isfinite(rows))[0, 0]
            raise ValueError(f"row {first_bad_row} of the observations is not finite")
        outputs = outputs_for(self._controller, rows, len(self.actions))[0]
        return np.clip(np.nan_to_num(outputs, posinf=0, neginf=0), -self._limit, self._limit)

    def _scripted(self, script: Callable[[Floats], Any], seen: Floats) -> list[float]:
        distance = seen - self._inputs[ORIGIN]
        self._inputs[SUM] += distance
        self._inputs[SQUARES] += distance * distance
        actions = np.ravel(script(seen)).astype(float)
        if len(actions) != len(self.actions):
            raise ValueError(f"a scripted controller must return {len(self.actions)} actions, not {len(actions)}")
        return list(actions.tolist())

    def _add_policy(self, agent: int) -> tuple[Handle, Callable[..., bool]]:
        """Gives an agent a policy, and so a memory, of its own. Returns it with the compiled step that runs it."""
        policy = handle_of(self._controller.policy(Layout(blocks=1)))
        step = specialised(_step, policy, self._lanes, self._inputs, self._limit)
        return self._policies.setdefault(agent, (policy, step))

    def __getstate__(self) -> tuple[Any, ...]:
        """Keeps what networks remember. Compiled code, and the spare memory that it relies on, cannot be copied."""
        memories = {agent: getattr(handle.policy, "memory", None) for agent, (handle, _) in self._policies.items()}
        clipped = self._limit == 1
        arguments = (self._controller, self.observations, self.actions, clipped, self._script)
        return arguments, memories, self.interface

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        arguments, memories, interface = state
        Agent.__init__(self, *arguments)
        self.interface = interface
        for agent, memory in memories.items():
            if memory is not None:
                handle, _ = self._add_policy(agent)
                np.copyto(handle.policy.memory, memory)  # type: ignore[attr-defined]


class Player(Agent):
    """The `act` that a plain Python scenario is given."""

    def __init__(self, scenario: Scenario, controller: Controller, moments: bool = False, side: int = 0) -> None:
        script = controller.function(scenario)
        self._reports_moments = moments
        self.opponent: Any = None
        opponents = opponents_in(scenario)
        if opponents and side == 0:
            self.opponent = Player(scenario, opponents[0], side=1)
        super().__init__(controller, scenario.observations, scenario.actions, scenario.clips_actions, script)

    def reset(self) -> None:
        super().reset()
        if self.opponent:
            self.opponent.reset()

    @property
    def moments(self) -> list[float]:
        """The episode's sums that `numerics.moments` describes, if they were asked for."""
        return list(self._inputs[ORIGIN:].flat) if self._reports_moments else []

    @property
    def bookkeeping(self) -> tuple[int, int, int]:
        """The episode's steps, bad actions and bad observations, as a compiled rollout reports them.

        The last is always 0, since a bad observation raises at once.
        """
        return self._calls, self._overflows, 0

    def show(self, **state: Any) -> None:
        """Does nothing. Only a recording keeps what is shown."""
