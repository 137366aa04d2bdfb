"""Compiled games, played to the end in one call or a step at a time."""

import numpy as np

from neuroevo.engine import kernels
from neuroevo.engine.kernels import Game
from neuroevo.engine.scripts import opponents_in
from neuroevo.networks.controller import Controller, Lanes, Layout, Policy, Sides, decide, empty_lanes, node_values
from neuroevo.networks.forward import SharedGenes
from neuroevo.networks.handles import Handle, handle_of
from neuroevo.networks.masked import as_matrices_if_faster
from neuroevo.numerics.arrays import LANES, Bools, Floats, blocks_for, zero_rows
from neuroevo.numerics.compiler import address_of
from neuroevo.numerics.moments import SUMS_PER_OBSERVATION
from neuroevo.numerics.records import ROWS, fields_of, from_numbers, numbers_type, rows_type, size_of, to_numbers
from neuroevo.scenarios.contract import CompiledScenario, Frame

BOOKKEEPING = ("steps", "_bad_action", "_bad_observation")
"""What a rollout reports for each episode after the scenario's measures."""


def game_of(scenario: CompiledScenario, controller: Controller, moments: bool = False) -> Game:
    """Returns a scenario as the compiled loops take it. With `moments`, they also sum up the observations."""
    state_rows = size_of(scenario.State)
    summed_observations = len(scenario.observations) if moments else 0
    measure_rows = [scenario.row_of(name) for name in (*scenario.measures, *BOOKKEEPING)]
    moment_rows = range(state_rows, state_rows + SUMS_PER_OBSERVATION * summed_observations)

    kind = type(scenario)
    state = rows_type(scenario.State)
    constants = numbers_type(scenario.Constants)
    return Game(
        reset=address_of(kind.reset, state, constants),
        observe=address_of(kind.observe, state, constants, ROWS),
        step=address_of(kind.step, state, constants, ROWS),
        constants=to_numbers(scenario.Constants, scenario.constants()),
        max_steps=scenario.max_steps,
        agents=scenario.agents,
        result_rows=np.array([*measure_rows, *moment_rows]),
        normalisation=_normalisation(scenario, controller),
        first_moment=state_rows,
        observations=summed_observations,
        action_limit=1.0 if scenario.clips_actions else np.inf,
    )


def _normalisation(scenario: CompiledScenario, controller: Controller) -> Floats:
    """Returns [mean and deviation, row of observations] for all sides, with no columns if it would change nothing."""
    sides = []
    for player in (controller, *opponents_in(scenario)):
        sides.append(np.tile(player.normalisation(len(scenario.observations)), scenario.agents))
    normalisation = np.hstack(sides)
    means, deviations = normalisation
    if (means == 0).all() and (deviations == 1).all():
        return np.zeros((2, 0))
    return normalisation


def choose_layout(controller: Controller, episodes: int, agents: int) -> Layout:
    """Chooses how a rollout's episodes lie in the lanes. Nothing else makes that choice."""
    mixed, most_blocks = controller.layout(episodes)
    together = episodes * len(controller) if mixed else episodes
    return Layout(min(blocks_for(together), most_blocks), mixed, agents)


def _policy(scenario: CompiledScenario, controller: Controller, layout: Layout) -> Handle:
    """Returns the controller's policy, paired with its opponent's in a match."""
    policy = handle_of(controller.policy(layout, scenario))
    opponents = opponents_in(scenario)
    if not opponents:
        return policy
    second_side = layout._replace(mixed=False, first_agent=scenario.agents)
    zeros = np.zeros((layout.blocks + 1) * LANES, np.int64)
    opponent = handle_of(opponents[0].policy(second_side, scenario))
    return handle_of(Sides(policy, opponent, zeros))


def _state_rows(game: Game) -> int:
    return game.first_moment + SUMS_PER_OBSERVATION * game.observations


def _starting_states(scenario: CompiledScenario, game: Game, seeds: Floats) -> Floats:
    """Returns the state in which each seed's episode starts, as [block, row, lane]."""
    blocks = blocks_for(len(seeds))
    fields = fields_of(scenario.State)
    # Spare lanes repeat the last episode, so that every lane holds a state that the game can reach.
    episodes = np.minimum(np.arange(blocks * LANES), len(seeds) - 1).reshape(blocks, LANES)
    state = zero_rows(blocks, _state_rows(game))
    state[:, fields["seed"].offset] = seeds[episodes]
    state[:, fields["_episode"].offset] = episodes
    for name, values in scenario.starting_fields(seeds).items():
        rows = np.reshape(values, (len(seeds), -1))[episodes].transpose(0, 2, 1)
        first = fields[name].offset
        state[:, first : first + rows.shape[1]] = rows
    kernels.reset(game, state)
    return state


def _lanes(scenario: CompiledScenario, game: Game, blocks: int) -> Lanes:
    seats = scenario.sides * scenario.agents
    return empty_lanes(blocks, _state_rows(game), seats * len(scenario.observations), seats * len(scenario.actions))


def roll_out(scenario: CompiledScenario, controller: Controller, seeds: Floats, moments: bool = False) -> Floats:
    """Plays every controller on every seed, and returns [controller, episode, column].

    The columns are the scenario's measures, then BOOKKEEPING, then any moments of the observations.
    """
    controller = as_matrices_if_faster(controller)
    game = game_of(scenario, controller, moments)
    layout = choose_layout(controller, len(seeds), scenario.agents)
    handle = _policy(scenario, controller, layout)
    policy: Policy = handle
    if len(controller) > 1 and isinstance(handle.policy, SharedGenes):
        # NEAT's networks are so small that a call by address adds a fifth to a step. So they get a loop of their own.
        policy = handle.policy
    lanes = _lanes(scenario, game, layout.blocks)
    results = np.empty((len(controller), len(seeds), len(game.result_rows)))
    kernels.rollout(game, policy, layout.mixed, _starting_states(scenario, game, seeds), lanes, results)
    return results


class Batch:
    """Episodes that Python advances a step at a time, to record them or to act in them.

    Observations and actions are [episode, agent, index]. A finished episode keeps its last state.
    """

    def __init__(self, scenario: CompiledScenario, seeds: Floats, controller: Controller, timed: bool = True) -> None:
        """Starts an episode for each seed. Unless `timed`, the step limit is moved a step beyond `max_steps`.

        An episode that is done by that step has then ended by the game's own rules.
        """
        self.scenario = scenario
        self._count = len(seeds)
        blocks = blocks_for(len(seeds))
        max_steps = scenario.max_steps if timed else scenario.max_steps + 1
        self._game = game_of(scenario, controller)._replace(max_steps=max_steps)
        self._policy = _policy(scenario, controller, Layout(blocks, agents=scenario.agents))
        self.lanes = _lanes(scenario, self._game, blocks)
        self.lanes.state[:] = _starting_states(scenario, self._game, seeds)
        self._rows("done").flat[self._count :] = 1  # Spare lanes hold no episode.

    def _rows(self, name: str) -> Floats:
        return self.lanes.state[:, fields_of(self.scenario.State)[name].offset]

    def _by_episode(self, rows: Floats) -> Floats:
        """Turns [block, row, lane] into the first side's [episode, agent, index]."""
        by_lane = rows.transpose(0, 2, 1).copy()
        by_side = by_lane.reshape(len(rows) * LANES, self.scenario.sides, self.scenario.agents, -1)
        return by_side[: self._count, 0]

    def field(self, name: str) -> Floats:
        """Returns a field of the state, with an item per episode."""
        return self._rows(name).flatten()[: self._count]

    @property
    def live(self) -> Bools:
        return np.equal(self.field("done"), 0)

    def observe(self) -> Floats:
        kernels.observe(self._game, self.lanes)
        return self._by_episode(self.lanes.observations)

    def decide(self) -> Floats:
        """Returns the controller's actions for the latest observations."""
        kernels.normalise(self._game, self.lanes)
        decide(self._policy, self.lanes)
        limit = self._game.action_limit
        return np.clip(self._by_episode(self.lanes.actions), -limit, limit)

    def step(self, actions: Floats | None = None) -> None:
        """Advances every live episode, by the controller's decision unless `actions` are given."""
        if actions is not None:
            if self.scenario.sides > 1:  # The opponent still has to decide.
                self.observe()
                self.decide()
            self._set_actions(actions)
        before = self.lanes.state.copy()
        finished = self._rows("done")[:, None] != 0
        kernels.step(self._game, self.lanes)
        np.copyto(self.lanes.state, before, where=finished)

    def _set_actions(self, actions: Floats) -> None:
        """Writes the first side's actions into the lanes."""
        rows = self.lanes.actions.shape[1] // self.scenario.sides
        by_lane = np.zeros((len(self.lanes.state) * LANES, rows))
        by_lane[: self._count] = np.reshape(actions, (self._count, -1))
        self.lanes.actions[:, :rows] = by_lane.reshape(-1, LANES, rows).transpose(0, 2, 1)

    def frame(self, observations: Floats, actions: Floats) -> Frame:
        """Returns the present moment of the first episode, as drawings see it."""
        state = from_numbers(self.scenario.State, self.lanes.state[0, :, 0].copy())
        return Frame(**state, observations=observations[0], actions=actions[0], _memory=node_values(self._policy))
