"""The compiled loops that drive any game with any controller."""

from typing import NamedTuple

from neuroevo.networks.forward import forward
from neuroevo.networks.packing import Programs
from neuroevo.numerics.arrays import LANES, Floats, Ints
from neuroevo.numerics.compiler import call, compiled, kernel
from neuroevo.numerics.maths import clip
from neuroevo.numerics.records import Rows, as_numbers, as_rows, lane, rows_type, skip, viewer
from neuroevo.numerics.rows import lane_bits, lane_numbers, multiply_add, where
from neuroevo.scenarios.contract import EpisodeState

as_episodes = viewer(rows_type(EpisodeState))
NO_SCRIPT = 0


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


class Policy(NamedTuple):
    """A kernel by address with its data or, with NO_SCRIPT, networks."""

    script: int
    data: Floats
    programs: Programs


class Lanes(NamedTuple):
    """Episodes in progress. Each array is [block, row, lane]."""

    state: Floats
    observations: Floats
    actions: Floats
    memory: Floats


@kernel
def _block(array: Floats, block: int) -> Rows:
    return skip(as_rows(array), block * array.shape[1])


@compiled
def reset(game: Game, state: Floats) -> None:
    for block in range(len(state)):
        call(game.reset, (_block(state, block), as_numbers(game.constants)))


@kernel
def _observe(game: Game, lanes: Lanes, blocks: int) -> None:
    for block in range(blocks):
        state, observations = as_episodes(_block(lanes.state, block)), _block(lanes.observations, block)
        call(game.observe, (state, as_numbers(game.constants), observations))
        # x * 0 is NaN unless x is finite.
        poison = 0.0
        for row in range(lanes.observations.shape[1]):
            poison = multiply_add(observations[row], 0.0, poison)
        state._bad_observation += poison != 0


@kernel
def _decide(game: Game, policy: Policy, network: int, lanes: Lanes, blocks: int) -> None:
    if policy.script == NO_SCRIPT:
        slots = lanes.memory.shape[1] // game.agents
        observations, actions = as_rows(lanes.observations), as_rows(lanes.actions)
        forward(
            policy.programs,
            network,
            as_rows(lanes.memory),
            slots,
            observations,
            actions,
            blocks * game.agents,
        )
        return
    for block in range(blocks):
        state, observations = _block(lanes.state, block), _block(lanes.observations, block)
        call(policy.script, (state, as_numbers(policy.data), observations, _block(lanes.actions, block)))


@kernel
def _step(game: Game, lanes: Lanes, block: int) -> int:
    """Steps one block, and returns its finished lanes as bits."""
    state, actions = as_episodes(_block(lanes.state, block)), _block(lanes.actions, block)
    for row in range(lanes.actions.shape[1]):
        broken = actions[row] * 0 != 0
        state._bad_action += broken
        actions[row] = where(broken, 0.0, clip(actions[row], -1.0, 1.0))
    state.steps += 1
    call(game.step, (state, as_numbers(game.constants), actions))
    finished = (state.done != 0) | (state.steps >= game.max_steps)
    state.done = finished
    return int(lane_bits(finished))


@compiled
def observe(game: Game, lanes: Lanes) -> None:
    _observe(game, lanes, len(lanes.state))


@compiled
def decide(game: Game, policy: Policy, lanes: Lanes) -> None:
    _decide(game, policy, 0, lanes, len(lanes.state))


@compiled
def step(game: Game, lanes: Lanes) -> None:
    for block in range(len(lanes.state)):
        _step(game, lanes, block)


@kernel
def _column(array: Floats, position: int) -> Rows:
    return lane(_block(array, position // LANES), position % LANES)


@kernel
def _copy_column(source: Floats, origin: int, target: Floats, position: int) -> None:
    old, new = _column(source, origin), _column(target, position)
    for row in range(source.shape[1]):
        new[row] = old[row]


@compiled
def rollout(game: Game, policy: Policy, starts: Floats, lanes: Lanes, results: Floats) -> None:
    """Plays each controller from every starting state, into results[controller, episode, row].

    Live episodes stay packed in the first lanes: a finished one gives its lane to the next episode or,
    when none is waiting, to the last live one. So at most one block is partly empty.
    """
    episodes = results.shape[1]
    for network in range(len(results)):
        live = started = min(episodes, len(lanes.state) * LANES)
        _begin(starts, lanes, live)
        while live:
            blocks = (live + LANES - 1) // LANES
            as_episodes(_block(lanes.state, blocks - 1)).done = lane_numbers() >= live - (blocks - 1) * LANES
            _observe(game, lanes, blocks)
            _decide(game, policy, network, lanes, blocks)
            finished = 0
            for block in range(blocks):
                finished |= _step(game, lanes, block) << (block * LANES)
            if not finished & ((1 << live) - 1):
                continue
            for position in range(live - 1, -1, -1):
                if not finished >> position & 1:
                    continue
                _report(game, lanes, position, results, network)
                if started < episodes:
                    _copy_column(starts, started, lanes.state, position)
                    _forget(lanes, position, policy.programs.recurrent)
                    started += 1
                else:
                    live -= 1
                    _copy_column(lanes.state, live, lanes.state, position)
                    if policy.programs.recurrent:
                        _copy_column(lanes.memory, live, lanes.memory, position)


@kernel
def _begin(starts: Floats, lanes: Lanes, live: int) -> None:
    blocks = (live + LANES - 1) // LANES
    for row in range(blocks * starts.shape[1]):
        as_rows(lanes.state)[row] = as_rows(starts)[row]
    for row in range(blocks * lanes.memory.shape[1]):
        as_rows(lanes.memory)[row] = 0.0


@kernel
def _forget(lanes: Lanes, position: int, recurrent: bool) -> None:
    memory = _column(lanes.memory, position)
    for row in range(lanes.memory.shape[1] * recurrent):
        memory[row] = 0.0


@kernel
def _report(game: Game, lanes: Lanes, position: int, results: Floats, network: int) -> None:
    episode = int(as_episodes(_block(lanes.state, position // LANES))._episode[position % LANES])
    for index in range(len(game.result_rows)):
        results[network, episode, index] = _column(lanes.state, position)[game.result_rows[index]]
