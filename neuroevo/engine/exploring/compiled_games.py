"""Hundreds of a compiled game's episodes side by side, in which each one that ends gives its lane to the next."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from neuroevo.engine import kernels
from neuroevo.engine.batch import Batch
from neuroevo.engine.exploring.experience import Experience, Explorer
from neuroevo.engine.kernels import Game
from neuroevo.engine.scripts import IDLE, Script
from neuroevo.errors import ScenarioError
from neuroevo.networks.controller import Lanes, Policy, block_of
from neuroevo.numerics.arrays import LANES, Bools, Floats
from neuroevo.numerics.compiler import compiled, kernel, specialised
from neuroevo.scenarios.contract import CompiledScenario

SPARE_STARTS = 4
"""Starting states are made so many times ahead of need, since making them has a fixed cost."""


class _Turn(NamedTuple):
    """What one decision of every seat reads and writes."""

    actions: Floats
    """[action, agent, game]"""
    observations: Floats
    """[observation, agent, game], after the decision."""
    measures: Floats
    """[measure, game], likewise."""
    ended: Bools
    """[game]"""
    final_measures: Floats
    """[measure, game], where an episode has ended."""


@compiled
def _play_turn(game: Game, policy: Policy, lanes: Lanes, turn: _Turn, repeat: int, starts: Floats, used: int) -> int:
    """Holds the actions for `repeat` steps, and returns how many of the starting states are used by then."""
    is_match = lanes.actions.shape[1] > len(turn.actions) * game.agents
    for position in range(len(turn.ended)):
        turn.ended[position] = False
    for held in range(repeat):
        if is_match:
            if held:
                kernels.observe(game, lanes)
            kernels.normalise(game, lanes)
            policy.decide(lanes, len(lanes.state))
        _write_actions(turn.actions, lanes)
        kernels.step(game, lanes)
        for position in range(len(turn.ended)):
            state = kernels.as_episodes(block_of(lanes.state, position // LANES))
            if state.done[position % LANES]:
                _restart(game, policy, lanes, turn, position, starts, used)
                used += 1
    kernels.observe(game, lanes)
    _read_lanes(game, lanes, turn)
    return used


@kernel
def _write_actions(actions: Floats, lanes: Lanes) -> None:
    for agent in range(actions.shape[1]):
        for action in range(len(actions)):
            row = agent * len(actions) + action
            for position in range(actions.shape[2]):
                lanes.actions[position // LANES, row, position % LANES] = actions[action, agent, position]


@kernel
def _restart(game: Game, policy: Policy, lanes: Lanes, turn: _Turn, position: int, starts: Floats, start: int) -> None:
    """Reports a lane's episode, and begins another there. That one inherits what is left of a held action."""
    block, lane = divmod(position, LANES)
    if not turn.ended[position]:
        turn.ended[position] = True
        for measure in range(len(turn.final_measures)):
            turn.final_measures[measure, position] = lanes.state[block, game.result_rows[measure], lane]
    for row in range(lanes.state.shape[1]):
        lanes.state[block, row, lane] = starts[start // LANES, row, start % LANES]
    policy.admit(position, 0)


@kernel
def _read_lanes(game: Game, lanes: Lanes, turn: _Turn) -> None:
    observations = turn.observations
    for agent in range(game.agents):
        for index in range(len(observations)):
            row = agent * len(observations) + index
            for position in range(len(turn.ended)):
                observations[index, agent, position] = lanes.observations[position // LANES, row, position % LANES]
    for measure in range(len(turn.measures)):
        row = game.result_rows[measure]
        for position in range(len(turn.ended)):
            turn.measures[measure, position] = lanes.state[position // LANES, row, position % LANES]


class CompiledGames(Batch):
    """Games that go on from one call of `explore` to the next. Their number must be a multiple of LANES."""

    def __init__(self, scenario: CompiledScenario, count: int, next_seeds: Callable[[int], Floats]) -> None:
        """`next_seeds` gives the seeds of so many more episodes."""
        super().__init__(scenario, next_seeds(count), Script(IDLE))
        self.count = count
        self._next_seeds = next_seeds
        self._starts = self.lanes.state[:0]
        self._used = 0
        self._uncounted_episodes = count
        measures = len(scenario.measures) + 1  # The engine's `steps` follows the scenario's own.
        self._turn = _Turn(
            actions=np.zeros((len(scenario.actions), scenario.agents, count)),
            observations=np.zeros((len(scenario.observations), scenario.agents, count)),
            measures=np.zeros((measures, count)),
            ended=np.zeros(count, bool),
            final_measures=np.zeros((measures, count)),
        )
        self._play_turn = specialised(_play_turn, self._game, self._policy, self.lanes, self._turn, 0, self._starts, 0)
        self._hold(0)  # No step is played, and the first observations are read.

    def go_on_as(self, scenario: CompiledScenario) -> None:
        """Continues the matches against this scenario's opponent."""
        fresh = Batch(scenario, self.field("seed"), Script(IDLE))
        self._game = fresh._game
        self._policy = fresh._policy
        self._hold(0)

    def explore(self, explorer: Explorer, turns: int, repeat: int, rng: np.random.Generator) -> Experience:
        """Lets every agent decide `turns` times, and holds each decision for `repeat` steps."""
        turn = self._turn
        agents = self.scenario.agents
        seats = agents * self.count
        seen = turn.observations.reshape(-1, seats)
        observations = [seen.copy()]
        measures = [turn.measures.copy()]
        draws = []
        ended = []
        final_measures = []
        for _ in range(turns):
            draws.append(explorer.draw(seen, None, rng))
            turn.actions[:] = explorer.actions(draws[-1]).reshape(turn.actions.shape)
            self._hold(repeat)
            observations.append(seen.copy())
            measures.append(turn.measures.copy())
            ended.append(turn.ended.copy())
            final_measures += [turn.final_measures[:, turn.ended]] * agents

        experience = Experience(
            observations=np.stack(observations, axis=1),
            measures=np.tile(np.stack(measures, axis=1), agents),
            draws=np.stack(draws, axis=1),
            allowed=None,
            ended=np.tile(ended, agents),
            final_measures=np.hstack(final_measures),
            steps=turns * repeat * self.count,
            episodes=self._uncounted_episodes,
        )
        self._uncounted_episodes = 0
        if not np.isfinite(experience.observations).all():
            raise ScenarioError(f"{self.scenario.name}, a training episode: an observation is not finite.")
        return experience

    def _hold(self, steps: int) -> None:
        most_needed = steps * self.count
        if self._used + most_needed > len(self._starts) * LANES:
            seeds = self._next_seeds(SPARE_STARTS * most_needed)
            self._starts = Batch(self.scenario, seeds, Script(IDLE)).lanes.state
            self._used = 0
        used = self._play_turn(self._game, self._policy, self.lanes, self._turn, steps, self._starts, self._used)
        self._uncounted_episodes += used - self._used
        self._used = used
