"""Compiled games, played to the end in one call or a step at a time."""

import numpy as np

from neuroevo.engine import kernels
from neuroevo.engine.kernels import Game
from neuroevo.engine.scripts import opponents_in
from neuroevo.networks.controller import Controller, Lanes, Layout, Policy, Sides, decide, empty_lanes, node_values
from neuroevo.numerics.arrays import LANES, Bools, Floats, blocks_for, zero_rows
from neuroevo.numerics.compiler import address_of
from neuroevo.numerics.records import ROWS, fields_of, from_numbers, numbers_type, rows_type, size_of, to_numbers
from neuroevo.scenarios.contract import CompiledScenario, Frame

BOOKKEEPING = ("steps", "_bad_action", "_bad_observation")
"""What a rollout reports for each episode after the scenario's measures."""


def game_of(scenario: CompiledScenario, controller: Controller, moments: bool = False) -> Game:
    kind, fields, count = type(scenario), fields_of(scenario.State), len(scenario.observations)
    sides = [np.tile(one.normalisation(count), scenario.agents) for one in (controller, *opponents_in(scenario))]
    normalisation, size = np.hstack(sides), size_of(scenario.State)
    reported = [fields[name].offset for name in (*scenario.measures, *BOOKKEEPING)]
    state, constants = rows_type(scenario.State), numbers_type(scenario.Constants)
    return Game(
        address_of(kind.reset, state, constants),
        address_of(kind.observe, state, constants, ROWS),
        address_of(kind.step, state, constants, ROWS),
        to_numbers(scenario.Constants, scenario.constants()),
        scenario.max_steps,
        scenario.agents,
        np.array([*reported, *range(size, size + 2 * count * moments)]),
        np.zeros((2, 0)) if (normalisation == [[0], [1]]).all() else normalisation,
        size,
        count * moments,
    )


def choose_layout(controller: Controller, episodes: int, agents: int) -> Layout:
    """The one place where lanes are laid out."""
    mixed, most_blocks = controller.layout(episodes)
    return Layout(min(blocks_for(episodes * (len(controller) if mixed else 1)), most_blocks), mixed, agents)


def _policy(scenario: CompiledScenario, controller: Controller, layout: Layout) -> Policy:
    policy = controller.policy(layout, scenario)
    for opponent in opponents_in(scenario):
        other = opponent.policy(layout._replace(mixed=False, first_agent=scenario.agents), scenario)
        return Sides(policy, other, np.zeros((layout.blocks + 1) * LANES, np.int64))
    return policy


def _starting_states(scenario: CompiledScenario, game: Game, seeds: Floats) -> Floats:
    blocks, fields = blocks_for(len(seeds)), fields_of(scenario.State)
    # Spare lanes repeat the last episode, so that every lane holds a state that the game can reach.
    episodes = np.minimum(np.arange(blocks * LANES), len(seeds) - 1).reshape(blocks, LANES)
    state = zero_rows(blocks, game.first_moment + 2 * game.observations)
    state[:, fields["seed"].offset], state[:, fields["_episode"].offset] = seeds[episodes], episodes
    kernels.reset(game, state)
    return state


def _lanes(scenario: CompiledScenario, game: Game, blocks: int) -> Lanes:
    seats, state = scenario.sides * scenario.agents, game.first_moment + 2 * game.observations
    return empty_lanes(blocks, state, seats * len(scenario.observations), seats * len(scenario.actions))


def roll_out(scenario: CompiledScenario, controller: Controller, seeds: Floats, moments: bool = False) -> Floats:
    """[controller, episode, the scenario's measures, then BOOKKEEPING, then any moments of the observations]"""
    game, layout = game_of(scenario, controller, moments), choose_layout(controller, len(seeds), scenario.agents)
    policy, lanes = _policy(scenario, controller, layout), _lanes(scenario, game, layout.blocks)
    results = np.empty((len(controller), len(seeds), len(game.result_rows)))
    kernels.rollout(game, policy, layout.mixed, _starting_states(scenario, game, seeds), lanes, results)
    return results


class Batch:
    """Episodes that Python advances a step at a time, to record them or to act in them.

    Observations and actions are [episode, agent, index]. A finished episode keeps its last state.
    """

    def __init__(self, scenario: CompiledScenario, seeds: Floats, controller: Controller, timed: bool = True) -> None:
        """Unless it is `timed`, only the game's own rules end an episode."""
        self.scenario, self._count, blocks = scenario, len(seeds), blocks_for(len(seeds))
        self._game = game_of(scenario, controller)._replace(max_steps=scenario.max_steps + (not timed))
        self._policy = _policy(scenario, controller, Layout(blocks, agents=scenario.agents))
        self.lanes = _lanes(scenario, self._game, blocks)
        self.lanes.state[:] = _starting_states(scenario, self._game, seeds)
        self._rows("done").flat[self._count :] = 1

    def _rows(self, name: str) -> Floats:
        return self.lanes.state[:, fields_of(self.scenario.State)[name].offset]

    def _by_episode(self, rows: Floats) -> Floats:
        by_lane = rows.transpose(0, 2, 1).copy()
        return by_lane.reshape(len(rows) * LANES, self.scenario.sides, self.scenario.agents, -1)[: self._count, 0]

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
        kernels.normalise(self._game, self.lanes)
        decide(self._policy, self.lanes)
        return np.clip(self._by_episode(self.lanes.actions), -1, 1)

    def step(self, actions: Floats | None = None) -> None:
        """Advances every live episode, by the controller's decision unless `actions` are given."""
        if actions is not None:
            if self.scenario.sides > 1:
                self.observe()
                self.decide()
            padded = np.zeros((len(self.lanes.state) * LANES, self.lanes.actions.shape[1] // self.scenario.sides))
            padded[: self._count] = np.reshape(actions, (self._count, -1))
            self.lanes.actions[:, : padded.shape[1]] = padded.reshape(-1, LANES, padded.shape[1]).transpose(0, 2, 1)
        before, finished = self.lanes.state.copy(), self._rows("done")[:, None] != 0
        kernels.step(self._game, self.lanes)
        np.copyto(self.lanes.state, before, where=finished)

    def frame(self, observations: Floats, actions: Floats) -> Frame:
        """The first episode, as drawings see it."""
        state = from_numbers(self.scenario.State, self.lanes.state[0, :, 0].copy())
        return Frame(**state, observations=observations[0], actions=actions[0], _memory=node_values(self._policy))
