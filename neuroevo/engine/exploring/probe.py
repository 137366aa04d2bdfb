"""Finds out whether a compiled game tells only a few values of each action apart, as pong's left, stay and right."""

import numpy as np

from neuroevo.engine.batch import Batch
from neuroevo.engine.scripts import IDLE, Script
from neuroevo.scenarios.contract import CompiledScenario

VALUES = 25
"""So many evenly spaced values include those of 2, 3, 4 and 5 evenly spaced levels."""
MOST_LEVELS = 5
STEPS = 40


def probe_cost(scenario: CompiledScenario) -> tuple[int, int]:
    """Returns the most episodes and steps that `levels_of` plays."""
    episodes = VALUES * len(scenario.actions)
    return episodes, episodes * min(STEPS, scenario.max_steps)


def levels_of(scenario: CompiledScenario, seed: float, rng: np.random.Generator) -> int | None:
    """Returns the fewest evenly spaced levels that do all that any value of an action does, or None if few do not.

    It plays the start of one episode with each value of each action, while the other actions vary at random.
    """
    actions = len(scenario.actions)
    batch = Batch(scenario, np.full(actions * VALUES, seed), Script(IDLE))
    is_probed = np.repeat(np.eye(actions, dtype=bool), VALUES, axis=0)[:, None]
    values = np.tile(np.linspace(-1, 1, VALUES), actions)[:, None, None]
    effects = []
    for _ in range(min(STEPS, scenario.max_steps)):
        batch.step(np.where(is_probed, values, rng.uniform(-1, 1, (scenario.agents, actions))))
        effects.append(batch.observe().reshape(len(values), -1))
        effects += [
            batch.lanes.state[:, scenario.row_of(name)].reshape(-1, 1)[: len(values)] for name in scenario.measures
        ]
    _, outcomes = np.unique(np.hstack(effects), axis=0, return_inverse=True)
    by_action = outcomes.reshape(actions, VALUES).tolist()
    if any(len(set(own)) == 1 for own in by_action):
        return None  # An action that has done nothing so far may do anything later.
    for levels in range(2, MOST_LEVELS + 1):
        stride = (VALUES - 1) // (levels - 1)
        if all(set(own[::stride]) == set(own) for own in by_action):
            return levels
    return None
