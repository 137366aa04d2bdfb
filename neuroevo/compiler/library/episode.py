"""One episode: the `act` that `play` is given, and what is done with the metrics that it returns.

The episode and the engine talk through a buffer of floats, the port.
"""

import math
import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuroevo.compiler.library.arithmetic import NUMBERS
from neuroevo.compiler.library.primitives import Unboxed, cast, need, port, reads_only, suspend
from neuroevo.compiler.library.random_numbers import Generator
from neuroevo.compiler.library.sequences import List, is_indexable
from neuroevo.compiler.port import AGENT, ASKS, FINISHED, SEED, SIDE, STATUS, VALUES, Rules


class _WhatPlaySees:
    opponent = show = None


@dataclass(frozen=True)
class Act(Unboxed):
    stands_for = _WhatPlaySees
    rules: Rules
    side: int

    @property
    def opponent(self) -> Any:
        return Act(self.rules, 1) if self.rules.sides == 2 and self.side == 0 else None

    def show(self, **_state: Any) -> None:
        """Does nothing. Replays are played in Python."""

    @reads_only()
    def __call__(self, observation: Any, agent: Any = 0) -> Any:
        rules = self.rules
        is_whole = is_indexable(observation) and len(observation) == rules.observations
        need(is_whole, "An observation does not have the declared number of values.")
        if rules.is_scripted and self.side == 1:
            return _scripted(rules, np.array(observation, float))
        shared = port()
        for position, value in enumerate(observation):
            shared[VALUES + position] = cast(float, value)
        shared[SIDE] = float(self.side)
        shared[AGENT] = float(operator.index(agent))
        shared[STATUS] = ASKS
        suspend()
        actions = List(rules.actions)
        for position in range(rules.actions):
            actions.put(shared[VALUES + position])
        return actions


def _scripted(rules: Any, observation: Any) -> Any:
    need(observation.ndim == 1 and np.isfinite(observation).all(), "An observation is not finite.")
    if rules.script is None:
        return [0.0] * rules.actions
    actions = np.array(rules.script(observation), float)
    listed = np.ravel(actions).tolist()
    need(len(listed) == rules.actions, "A scripted controller does not return the declared number of actions.")
    limit = rules.largest_action
    return [min(max(action, -limit), limit) if math.isfinite(action) else 0.0 for action in listed]


def seed() -> int:
    return int(port()[SEED])


def play(rules: Rules, seed: int) -> None:
    """Plays an episode, and leaves each measure in the port, followed by whether it was a bool."""
    metrics = rules.scenario.play(Act(rules, 0), Generator(seed))
    need(isinstance(metrics, dict), "`play` does not return a dict.")
    shared = port()
    for position, name in enumerate(rules.measures):
        need(name in metrics, "`play` does not return every metric.")
        value = metrics[name]
        need(isinstance(value, NUMBERS), "A metric is not one number.")
        shared[VALUES + 2 * position] = cast(float, value)
        shared[VALUES + 2 * position + 1] = float(isinstance(value, bool | np.bool_))
    shared[STATUS] = FINISHED
