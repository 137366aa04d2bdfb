"""The compiled loop that plays a program's episodes side by side.

Each lane holds an episode that is paused at an `act`. The networks answer all of them at once, and each goes on to its
next. So the game runs an episode at a time, and the networks run in rows, as they do for our own games.
"""

import math
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from neuroevo.compiler.port import AGENT, ASKS, FINISHED, SEED, SIDE, STATUS, VALUES
from neuroevo.engine.batch import BOOKKEEPING
from neuroevo.networks.controller import Lanes, Policy
from neuroevo.numerics.arrays import LANES, Floats, Ints
from neuroevo.numerics.compiler import compiled, kernel

WANTED = -1.0
NOT_FINITE = -2.0
"""An episode's status before it is played, and after an observation that is not finite. The others are the port's."""
NO_EPISODE = -1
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
        while machine.numbers[lane] == NO_EPISODE or machine.ports[lane, STATUS] != ASKS:
            if machine.numbers[lane] != NO_EPISODE:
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
            machine.ports[lane, SEED] = seeds[waiting % len(seeds)]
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
def _report(machine: Machine, lane: int, scores: Scores) -> None:
    number = machine.numbers[lane]
    machine.numbers[lane] = NO_EPISODE
    scores.statuses[number] = machine.ports[lane, STATUS]
    if scores.statuses[number] == FINISHED:
        for measure in range(scores.measures):
            scores.results[number, measure] = machine.ports[lane, VALUES + 2 * measure]
        for metric in range(scores.metrics):
            scores.results[number, scores.measures + BOOKKEEPING_COLUMNS + metric] = machine.ports[
                lane, VALUES + 2 * metric + 1
            ]


@kernel
def _asks(machine: Machine, lane: int, which: int) -> bool:
    is_live = machine.numbers[lane] != NO_EPISODE
    return bool(is_live and machine.ports[lane, STATUS] == ASKS and machine.ports[lane, SIDE] == which)


@kernel
def _seat(machine: Machine, side: Side, lane: int, agents: int) -> int:
    return side.first_seat + lane * agents + int(machine.ports[lane, AGENT])


@kernel
def _answer(machine: Machine, side: Side, which: int, scores: Scores) -> int:
    """Answers the episodes that ask this side, and lets them go on. Returns the number of lanes up to the last one."""
    if not len(side.lanes.owners):
        return 0
    used = 0
    for lane in range(len(machine.numbers)):
        if _asks(machine, lane, which):
            used = lane + 1
            _observe(machine, side, lane)
            if side.first_seat:
                side.policy.relocate(_seat(machine, side, lane, scores.agents), lane)
    if used:
        side.policy.decide(side.lanes, (used + LANES - 1) // LANES)
    for lane in range(used):
        if _asks(machine, lane, which):
            if side.first_seat:
                side.policy.relocate(lane, _seat(machine, side, lane, scores.agents))
            if which == 0:
                _count(machine, side, lane, scores)
            for row in range(side.lanes.actions.shape[1]):
                action = side.lanes.actions[lane // LANES, row, lane % LANES]
                clipped = min(max(action, -scores.largest_action), scores.largest_action)
                machine.ports[lane, VALUES + row] = clipped if math.isfinite(action) else 0.0
            _run(machine, machine.resume, lane)
    return used


@kernel
def _observe(machine: Machine, side: Side, lane: int) -> None:
    for row in range(side.lanes.observations.shape[1]):
        seen = machine.ports[lane, VALUES + row]
        if not math.isfinite(seen):
            machine.ports[lane, STATUS] = NOT_FINITE
        if side.normalisation.shape[1]:
            seen = (seen - side.normalisation[0, row]) / side.normalisation[1, row]
        side.lanes.observations[lane // LANES, row, lane % LANES] = seen


@kernel
def _count(machine: Machine, side: Side, lane: int, scores: Scores) -> None:
    """Adds a step of the first side to its episode's steps, overflows and moments."""
    number = machine.numbers[lane]
    steps = scores.measures
    observations = side.lanes.observations.shape[1]
    for row in range(observations if scores.has_moments else 0):
        origin = scores.measures + BOOKKEEPING_COLUMNS + scores.metrics + row
        if scores.results[number, steps] == 0:
            scores.results[number, origin] = machine.ports[lane, VALUES + row]
        distance = machine.ports[lane, VALUES + row] - scores.results[number, origin]
        scores.results[number, origin + observations] += distance
        scores.results[number, origin + 2 * observations] += distance * distance
    scores.results[number, steps] += 1
    for row in range(side.lanes.actions.shape[1]):
        if not math.isfinite(side.lanes.actions[lane // LANES, row, lane % LANES]):
            scores.results[number, steps + 1] += 1
            break
