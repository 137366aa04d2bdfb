"""The compiled loop that plays a program's episodes side by side.

Each lane holds an episode that is paused at an `act`. The networks answer all of them at once, and each goes on to its
next. So the game runs an episode at a time, and the networks run in rows, as they do for our own games.
"""

import math
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from neuroevo.compiler.port import AGENT, ASKS, SEED, SIDE, STATUS, VALUES
from neuroevo.engine.batch import BOOKKEEPING
from neuroevo.networks.controller import Lanes, Policy, block_of
from neuroevo.numerics.arrays import LANES, Floats, Ints
from neuroevo.numerics.compiler import compiled, kernel
from neuroevo.numerics.records import Numbers, as_numbers, skip
from neuroevo.numerics.records import lane as in_lane

WANTED = -1.0
NOT_FINITE = -2.0
UNDECLARED_AGENT = -3.0
"""An episode's status before it is played, and after a question that the loop cannot answer."""
EMPTY = -4.0
"""The status of a port whose lane holds no episode."""
STEPS = BOOKKEEPING.index("steps")
OVERFLOWS = BOOKKEEPING.index("_bad_action")
BOOKKEEPING_COLUMNS = len(BOOKKEEPING)


class Machine(NamedTuple):
    """A program, with a port and memory for each of the episodes that it plays at once."""

    start: int
    resume: int
    ports: Floats
    """[lane, place]"""
    port_address: int
    memory_address: int
    memory_bytes: int
    """How much each lane has."""
    numbers: Ints
    """Each lane's episode, counted through each controller's in turn."""


class Side(NamedTuple):
    """The controller of one side."""

    policy: Policy
    lanes: Lanes
    normalisation: Floats
    remembers: bool
    first_seat: int
    """A network answers every lane, whether it was asked or not. So where episodes may ask for different agents or
    sides, what it remembers for each agent of each episode rests in a lane from this one on. Otherwise it is 0."""


class Scores(NamedTuple):
    results: Floats
    """[episode, column], with the columns of plain Python's episodes."""
    statuses: Floats
    measures: int
    metrics: int
    has_moments: bool
    largest_action: float
    agents: int


@intrinsic
def _call(_typing: Any, _function: Any, _port: Any, _memory: Any, _limit: Any) -> Any:
    """Calls a program's `start` or `resume`."""

    def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        pointer = ir.IntType(8).as_pointer()
        function = builder.inttoptr(values[0], ir.FunctionType(pointer, [pointer] * 3).as_pointer())
        builder.call(function, [builder.inttoptr(value, pointer) for value in values[1:]])
        return context.get_dummy_value()

    return types.none(types.int64, types.int64, types.int64, types.int64), lower


@kernel
def _run(machine: Machine, function: int, lane: int) -> None:
    memory = machine.memory_address + lane * machine.memory_bytes
    _call(function, machine.port_address + 8 * lane * machine.ports.shape[1], memory, memory + machine.memory_bytes)


@compiled
def play_wanted(machine: Machine, first: Side, second: Side, mixed: bool, seeds: Floats, scores: Scores) -> None:
    """Plays the episodes whose status is WANTED. Without a second side of networks, `second` is never asked."""
    together = len(scores.statuses) if mixed else len(seeds)
    for start in range(0, len(scores.statuses), together):
        first.lanes.owners[0] = start // len(seeds)
        waiting = start
        while True:
            waiting = _refill(machine, first, second, seeds, scores, waiting, start + together)
            if not _answer(machine, first, 0, scores) + _answer(machine, second, 1, scores):
                break


@kernel
def _refill(machine: Machine, first: Side, second: Side, seeds: Floats, scores: Scores, waiting: int, stop: int) -> int:
    """Reports the episodes that have ended, and starts others in their lanes. Returns the first that still waits."""
    for lane in range(len(machine.numbers)):
        port = _port(machine, lane)
        while port[STATUS] != ASKS:
            if port[STATUS] != EMPTY:
                _report(machine, lane, scores)
            while waiting < stop and scores.statuses[waiting] != WANTED:
                waiting += 1
            if waiting == stop:
                break
            machine.numbers[lane] = waiting
            _admit(first, lane, waiting // len(seeds), scores.agents)
            _admit(second, lane, 0, scores.agents)
            for column in range(scores.results.shape[1]):
                scores.results[waiting, column] = 0.0
            port[SEED] = seeds[waiting % len(seeds)]
            _run(machine, machine.start, lane)
            waiting += 1
    return waiting


@kernel
def _admit(side: Side, lane: int, controller: int, agents: int) -> None:
    if len(side.lanes.owners):
        side.lanes.owners[lane] = controller
        side.policy.admit(lane, controller)
        for agent in range(agents if side.first_seat else 0):
            side.policy.admit(side.first_seat + lane * agents + agent, controller)


@kernel
def _port(machine: Machine, lane: int) -> Numbers:
    return skip(as_numbers(machine.ports), lane * machine.ports.shape[1])


@kernel
def _results(machine: Machine, lane: int, scores: Scores) -> Numbers:
    return skip(as_numbers(scores.results), machine.numbers[lane] * scores.results.shape[1])


@kernel
def _column(rows: Floats, lane: int) -> Numbers:
    """Returns one lane's numbers in an array that is [block, row, lane]."""
    return in_lane(block_of(rows, lane // LANES), lane % LANES)


@kernel
def _report(machine: Machine, lane: int, scores: Scores) -> None:
    port = _port(machine, lane)
    results = _results(machine, lane, scores)
    for measure in range(scores.measures):
        results[measure] = port[VALUES + 2 * measure]
    for metric in range(scores.metrics):
        results[scores.measures + BOOKKEEPING_COLUMNS + metric] = port[VALUES + 2 * metric + 1]
    scores.statuses[machine.numbers[lane]] = port[STATUS]
    port[STATUS] = EMPTY


@kernel
def _answer(machine: Machine, side: Side, which: int, scores: Scores) -> int:
    """Answers the episodes that ask this side, and lets them go on. Returns the number of lanes up to the last one."""
    if not len(side.lanes.owners):
        return 0
    used = 0
    for lane in range(len(machine.numbers)):
        port = _port(machine, lane)
        if port[STATUS] == ASKS and port[SIDE] == which:
            used = lane + 1
            _observe(port, side, lane)
            if side.remembers and not 0 <= port[AGENT] < scores.agents:
                port[STATUS] = UNDECLARED_AGENT
            elif side.first_seat:
                side.policy.relocate(side.first_seat + lane * scores.agents + int(port[AGENT]), lane)
    if used:
        side.policy.decide(side.lanes, (used + LANES - 1) // LANES)

    for lane in range(used):
        port = _port(machine, lane)
        if port[STATUS] == ASKS and port[SIDE] == which:
            if side.first_seat:
                side.policy.relocate(lane, side.first_seat + lane * scores.agents + int(port[AGENT]))
            bookkeeping = skip(_results(machine, lane, scores), scores.measures)
            if which == 0 and scores.has_moments:
                _add_moments(port, bookkeeping, scores.metrics, side.lanes.observations.shape[1])
            overflowed = _give_actions(port, side, lane, scores.largest_action)
            if which == 0:
                bookkeeping[STEPS] += 1
                bookkeeping[OVERFLOWS] += overflowed
            _run(machine, machine.resume, lane)
    return used


@kernel
def _observe(port: Numbers, side: Side, lane: int) -> None:
    observations = _column(side.lanes.observations, lane)
    zero_if_finite = 0.0  # x * 0 is NaN unless x is finite.
    for row in range(side.lanes.observations.shape[1]):
        observations[row] = port[VALUES + row]
        zero_if_finite += port[VALUES + row] * 0.0
    for row in range(side.normalisation.shape[1]):
        observations[row] = (observations[row] - side.normalisation[0, row]) / side.normalisation[1, row]
    if zero_if_finite != 0:
        port[STATUS] = NOT_FINITE


@kernel
def _give_actions(port: Numbers, side: Side, lane: int, limit: float) -> bool:
    """Clips a lane's actions into its port. One that is not finite becomes 0, and makes this return True."""
    actions = _column(side.lanes.actions, lane)
    overflowed = False
    for row in range(side.lanes.actions.shape[1]):
        is_finite = math.isfinite(actions[row])
        port[VALUES + row] = min(max(actions[row], -limit), limit) if is_finite else 0.0
        overflowed |= not is_finite
    return overflowed


@kernel
def _add_moments(port: Numbers, bookkeeping: Numbers, metrics: int, observations: int) -> None:
    """Adds the observation in a port to the sums that `numerics.moments` describes."""
    origins = skip(bookkeeping, BOOKKEEPING_COLUMNS + metrics)
    sums = skip(origins, observations)
    squares = skip(sums, observations)
    for row in range(observations):
        if bookkeeping[STEPS] == 0:
            origins[row] = port[VALUES + row]
        distance = port[VALUES + row] - origins[row]
        sums[row] += distance
        squares[row] += distance * distance
