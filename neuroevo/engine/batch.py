"""Compiled games, played to the end in one call or a step at a time."""

from functools import cache

import numpy as np

from neuroevo.engine import kernels
from neuroevo.engine.controllers import IDLE, Controller
from neuroevo.engine.kernels import NO_SCRIPT, Game, Lanes, Policy
from neuroevo.engine.table import Table, look_up
from neuroevo.networks.genes import concatenate
from neuroevo.networks.network import Networks, Wiring
from neuroevo.networks.packing import Programs, pack, slots_needed
from neuroevo.numerics.arrays import LANES, Bools, Floats, blocks_for, zero_rows
from neuroevo.numerics.compiler import address_of, kernel
from neuroevo.numerics.records import (
    NUMBERS,
    ROWS,
    Numbers,
    Rows,
    fields_of,
    from_numbers,
    numbers_type,
    rows_type,
    size_of,
    to_numbers,
)
from neuroevo.scenarios.contract import CompiledScenario, Frame

BLOCKS_IN_FLIGHT = 4
SPARE_BLOCKS = 8
"""Memory kept after the observations, so that a kernel that writes too many is caught instead of crashing."""
BOOKKEEPING = ("steps", "_bad_action", "_bad_observation")
"""What a rollout reports for each episode after the scenario's measures."""


@kernel
def _idle(_state: Rows, data: Numbers, _observations: Rows, actions: Rows) -> None:
    for row in range(int(data[0])):
        actions[row] = 0.0


def game_of(scenario: CompiledScenario) -> Game:
    kind, fields = type(scenario), fields_of(scenario.State)
    state, constants = rows_type(scenario.State), numbers_type(scenario.Constants)
    return Game(
        address_of(kind.reset, state, constants),
        address_of(kind.observe, state, constants, ROWS),
        address_of(kind.step, state, constants, ROWS),
        to_numbers(scenario.Constants, scenario.constants()),
        scenario.max_steps,
        scenario.agents,
        np.array([fields[name].offset for name in (*scenario.measures, *BOOKKEEPING)]),
    )


@cache
def _no_networks() -> Programs:
    return pack(Networks(concatenate([]), Wiring((), ())))


def policy_of(scenario: CompiledScenario, game: Game, controller: Controller) -> Policy:
    if isinstance(controller, Networks):
        return Policy(NO_SCRIPT, game.constants, pack(controller))
    if isinstance(controller, Table):
        script, data = address_of(look_up, ROWS, NUMBERS, ROWS, ROWS), controller.data(scenario.agents)
    elif controller.name == IDLE:
        script = address_of(_idle, ROWS, NUMBERS, ROWS, ROWS)
        data = np.array([scenario.agents * len(scenario.actions)], float)
    else:
        types = rows_type(scenario.State), numbers_type(scenario.Constants), ROWS, ROWS
        script, data = address_of(scenario.scripted[controller.name], *types), game.constants
    return Policy(script, data, _no_networks())


def _starting_states(scenario: CompiledScenario, game: Game, seeds: Floats) -> Floats:
    blocks, fields = blocks_for(len(seeds)), fields_of(scenario.State)
    # Spare lanes repeat the last episode, so that every lane holds a state that the game can reach.
    episodes = np.minimum(np.arange(blocks * LANES), len(seeds) - 1).reshape(blocks, LANES)
    state = zero_rows(blocks, size_of(scenario.State))
    state[:, fields["seed"].offset], state[:, fields["_episode"].offset] = seeds[episodes], episodes
    kernels.reset(game, state)
    return state


def _lanes(scenario: CompiledScenario, state: Floats, policy: Policy) -> Lanes:
    blocks = len(state)
    observations, actions = (
        zero_rows(blocks + SPARE_BLOCKS, scenario.agents * len(names))[:blocks]
        for names in (scenario.observations, scenario.actions)
    )
    return Lanes(state, observations, actions, zero_rows(blocks, scenario.agents * slots_needed(policy.programs)))


def roll_out(scenario: CompiledScenario, controller: Controller, seeds: Floats) -> Floats:
    """[controller, episode, the scenario's measures and then BOOKKEEPING]"""
    game = game_of(scenario)
    policy = policy_of(scenario, game, controller)
    starts = _starting_states(scenario, game, seeds)
    lanes = _lanes(scenario, zero_rows(min(len(starts), BLOCKS_IN_FLIGHT), starts.shape[1]), policy)
    results = np.empty((len(controller), len(seeds), len(game.result_rows)))
    kernels.rollout(game, policy, starts, lanes, results)
    return results


class Batch:
    """Episodes that Python advances a step at a time, to record them or to act in them.

    Observations and actions are [episode, agent, index]. A finished episode keeps its last state.
    """

    def __init__(self, scenario: CompiledScenario, seeds: Floats, controller: Controller) -> None:
        self.scenario, self._count = scenario, len(seeds)
        self._game = game_of(scenario)
        self._policy = policy_of(scenario, self._game, controller)
        self.lanes = _lanes(scenario, _starting_states(scenario, self._game, seeds), self._policy)
        self._rows("done").flat[self._count :] = 1

    def _rows(self, name: str) -> Floats:
        return self.lanes.state[:, fields_of(self.scenario.State)[name].offset]

    def _by_episode(self, rows: Floats) -> Floats:
        by_lane = rows.transpose(0, 2, 1).copy()
        return by_lane.reshape(len(rows) * LANES, self.scenario.agents, -1)[: self._count]

    def field(self, name: str) -> Floats:
        return self._rows(name).flatten()[: self._count]

    @property
    def live(self) -> Bools:
        return np.equal(self.field("done"), 0)

    def observe(self) -> Floats:
        kernels.observe(self._game, self.lanes)
        return self._by_episode(self.lanes.observations)

    def decide(self) -> Floats:
        """The controller's actions for the latest observations."""
        kernels.decide(self._game, self._policy, self.lanes)
        return np.clip(self._by_episode(self.lanes.actions), -1, 1)

    def step(self, actions: Floats | None = None) -> None:
        """Advances every live episode, by the controller's decision unless `actions` are given."""
        if actions is not None:
            padded = np.zeros((len(self.lanes.state) * LANES, self.lanes.actions.shape[1]))
            padded[: self._count] = np.reshape(actions, (self._count, -1))
            self.lanes.actions[:] = padded.reshape(-1, LANES, padded.shape[1]).transpose(0, 2, 1)
        before, finished = self.lanes.state.copy(), self._rows("done")[:, None] != 0
        kernels.step(self._game, self.lanes)
        np.copyto(self.lanes.state, before, where=finished)

    def frame(self, observations: Floats, actions: Floats) -> Frame:
        """The first episode, as drawings see it."""
        state = from_numbers(self.scenario.State, self.lanes.state[0, :, 0].copy())
        memory = self.lanes.memory[0, :, 0].copy()
        return Frame(**state, observations=observations[0], actions=actions[0], _memory=memory)
