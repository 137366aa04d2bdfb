"""The compiled loops that drive any game with any controller."""

from typing import NamedTuple

from neuroevo.networks.controller import Lanes, Policy, block_of
from neuroevo.numerics.arrays import LANES, Floats, Ints
from neuroevo.numerics.compiler import call, compiled, kernel
from neuroevo.numerics.maths import clip
from neuroevo.numerics.records import Rows, as_numbers, lane, rows_type, skip, viewer
from neuroevo.numerics.rows import lane_bits, lane_numbers, multiply_add, where
from neuroevo.scenarios.contract import EpisodeState

as_episodes = viewer(rows_type(EpisodeState))


class Game(NamedTuple):
    """A scenario's kernels, by address, and what they need."""

    reset: int
    observe: int
    step: int
    constants: Floats
    max_steps: int
    agents: int
    result_rows: Ints
    """The state rows that are reported when an episode ends."""
    normalisation: Floats
    """[mean and deviation, row of observations], or no columns if every controller takes them as they are."""
    first_moment: int = 0
    """The state row after the scenario's own. The sums that `numerics.moments` describes start there."""
    observations: int = 0
    """How many observations have such sums: all of an agent's, or 0 if no moments were asked for."""
    action_limit: float = 1.0


@compiled
def reset(game: Game, state: Floats) -> None:
    for block in range(len(state)):
        call(game.reset, (block_of(state, block), as_numbers(game.constants)))


@kernel
def _observe(game: Game, lanes: Lanes, blocks: int) -> None:
    """Lets the game write its observations, and counts in each lane whether one of them is not finite."""
    for block in range(blocks):
        state = as_episodes(block_of(lanes.state, block))
        observations = block_of(lanes.observations, block)
        call(game.observe, (state, as_numbers(game.constants), observations))
        # x * 0 is NaN unless x is finite.
        zero_if_finite = 0.0
        for row in range(lanes.observations.shape[1]):
            zero_if_finite = multiply_add(observations[row], 0.0, zero_if_finite)
        state._bad_observation += zero_if_finite != 0


@kernel
def _normalise(game: Game, lanes: Lanes, blocks: int) -> None:
    """Adds the observations to their sums, if those are kept, and then normalises them in place."""
    for block in range(blocks):
        is_first_step = as_episodes(block_of(lanes.state, block)).steps == 0
        origins = skip(block_of(lanes.state, block), game.first_moment)
        sums = skip(origins, game.observations)
        squares = skip(sums, game.observations)
        observations = block_of(lanes.observations, block)
        for row in range(game.observations):
            origins[row] = where(is_first_step, observations[row], origins[row])
            for agent in range(game.agents):
                distance = observations[agent * game.observations + row] - origins[row]
                sums[row] += distance
                squares[row] += distance * distance
        for row in range(game.normalisation.shape[1]):
            observations[row] = (observations[row] - game.normalisation[0, row]) / game.normalisation[1, row]


@kernel
def _step(game: Game, lanes: Lanes, block: int) -> int:
    """Steps one block, and returns its finished lanes as bits."""
    state = as_episodes(block_of(lanes.state, block))
    actions = block_of(lanes.actions, block)
    for row in range(lanes.actions.shape[1]):
        broken = actions[row] * 0 != 0  # x * 0 is NaN unless x is finite.
        state._bad_action += broken
        actions[row] = where(broken, 0.0, clip(actions[row], -game.action_limit, game.action_limit))
    state.steps += 1
    call(game.step, (state, as_numbers(game.constants), actions))
    finished = (state.done != 0) | (state.steps >= game.max_steps)
    state.done = finished
    return int(lane_bits(finished))


@compiled
def observe(game: Game, lanes: Lanes) -> None:
    _observe(game, lanes, len(lanes.state))


@compiled
def normalise(game: Game, lanes: Lanes) -> None:
    _normalise(game, lanes, len(lanes.state))


@compiled
def step(game: Game, lanes: Lanes) -> None:
    for block in range(len(lanes.state)):
        _step(game, lanes, block)


@kernel
def _column(array: Floats, position: int) -> Rows:
    """Returns one lane's numbers in an array that is [block, row, lane]."""
    return lane(block_of(array, position // LANES), position % LANES)


@kernel
def _copy_column(source: Floats, origin: int, target: Floats, position: int) -> None:
    old = _column(source, origin)
    new = _column(target, position)
    for row in range(source.shape[1]):
        new[row] = old[row]


@compiled
def rollout(game: Game, policy: Policy, mixed: bool, starts: Floats, lanes: Lanes, results: Floats) -> None:
    """Plays each controller from every starting state, into results[controller, episode, row]."""
    controllers = len(results)
    episodes = results.shape[1]
    together = controllers if mixed else 1
    for first in range(0, controllers, together):
        _play(game, policy, starts, lanes, results, first * episodes, (first + together) * episodes)


@kernel
def _play(game: Game, policy: Policy, starts: Floats, lanes: Lanes, results: Floats, first: int, stop: int) -> None:
    """Plays the episodes from `first` to `stop`, counting through each controller's in turn.

    Live episodes stay packed in the first lanes: a finished one gives its lane to the next episode or,
    when none is waiting, to the last live one. So at most one block is partly empty.
    """
    live = min(stop - first, len(lanes.state) * LANES)
    # Spare lanes repeat the last episode, so that every lane holds a state that the game can reach.
    for position in range((live + LANES - 1) // LANES * LANES):
        _begin(policy, starts, lanes, position, min(first + position, stop - 1), results.shape[1])
    waiting = first + live
    while live:
        blocks = (live + LANES - 1) // LANES
        last_block = as_episodes(block_of(lanes.state, blocks - 1))
        last_block.done = lane_numbers() >= live - (blocks - 1) * LANES  # Its spare lanes hold no episode.
        _observe(game, lanes, blocks)
        if game.observations or game.normalisation.shape[1]:
            _normalise(game, lanes, blocks)
        policy.decide(lanes, blocks)

        finished = 0  # A bit per lane.
        for block in range(blocks):
            finished |= _step(game, lanes, block) << (block * LANES)
        live_lanes = (1 << live) - 1
        if not finished & live_lanes:
            continue

        for position in range(live - 1, -1, -1):
            if not (finished >> position) & 1:
                continue
            _report(game, lanes, position, results)
            if waiting < stop:
                _begin(policy, starts, lanes, position, waiting, results.shape[1])
                waiting += 1
            else:
                live -= 1
                _copy_column(lanes.state, live, lanes.state, position)
                lanes.owners[position] = lanes.owners[live]
                policy.relocate(live, position)


@kernel
def _begin(policy: Policy, starts: Floats, lanes: Lanes, position: int, number: int, episodes: int) -> None:
    """Starts an episode in a lane. `number` counts through each controller's `episodes` in turn."""
    _copy_column(starts, number % episodes, lanes.state, position)
    lanes.owners[position] = number // episodes
    policy.admit(position, number // episodes)


@kernel
def _report(game: Game, lanes: Lanes, position: int, results: Floats) -> None:
    """Copies the result rows of the episode that has ended in a lane into `results`."""
    state = as_episodes(block_of(lanes.state, position // LANES))
    episode = int(state._episode[position % LANES])
    column = _column(lanes.state, position)
    for index in range(len(game.result_rows)):
        results[lanes.owners[position], episode, index] = column[game.result_rows[index]]
