"""Sets up the lanes and the memory in which a compiled plain game's episodes are played."""

import mmap
import threading
from typing import NamedTuple

import numpy as np

from neuroevo.compiler.port import FINISHED, FIRST_OBSTACLE, OUT_OF_MEMORY, STATUS, VALUES, Obstacle, Severity
from neuroevo.compiler.program import Program
from neuroevo.engine.batch import BOOKKEEPING, choose_layout
from neuroevo.engine.plain.loop import EMPTY, NOT_FINITE, UNDECLARED_AGENT, WANTED, Machine, Scores, Side, play_wanted
from neuroevo.engine.plain.programs import opposing_script
from neuroevo.engine.scripts import opponents_in
from neuroevo.networks.controller import Controller, Layout, admit_all, empty_lanes
from neuroevo.networks.handles import handle_of
from neuroevo.numerics.arrays import LANES, Floats, blocks_for
from neuroevo.numerics.moments import SUMS_PER_OBSERVATION
from neuroevo.scenarios.contract import PythonScenario

LANE_BYTES = 4 * 2**20 + 17 * 64
"""An episode's memory beside others. The odd cache lines keep the lanes from sharing the cache's sets."""
MOST_BYTES = 2**30
"""An episode that needs more is played alone, with this. Only the pages that it touches are ever backed by memory."""
MOST_SEATS = 512
"""With many agents, fewer episodes are played at once, so that networks remember no more than this many."""

_memory = threading.local()


class Unfinished(NamedTuple):
    controller: int
    episode: int
    obstacle: Obstacle


def play_all(
    scenario: PythonScenario, controllers: Controller, seeds: Floats, moments: bool
) -> tuple[Floats, list[Unfinished]]:
    """Returns [controller, episode, column] as Python would give it, and the episodes that have no result there."""
    compiled = scenario.compiled_play
    program = compiled.program(opposing_script(scenario))
    scores = _blank_scores(scenario, len(controllers) * len(seeds), moments)
    layout = choose_layout(controllers, len(seeds), agents=1)
    if not compiled.needs_room:
        waiting = len(scores.statuses) if layout.mixed else len(seeds)
        # One row of the networks is enough. More episodes at once would push each other out of the caches.
        row = 2 * LANES if getattr(controllers, "single", False) else LANES
        lanes = min(row, waiting, max(MOST_SEATS // scenario.agents, 1))
        _play(scenario, program, controllers, layout.mixed, seeds, scores, lanes, LANE_BYTES)
        for number in np.flatnonzero(scores.statuses >= FIRST_OBSTACLE):
            if _obstacle(program, scores.statuses[number]).text == OUT_OF_MEMORY:
                scores.statuses[number] = WANTED
        compiled.needs_room = np.mean(scores.statuses == WANTED) > 0.5
    if WANTED in scores.statuses:
        _play(scenario, program, controllers, False, seeds, scores, 1, MOST_BYTES)

    unfinished = []
    statuses = scores.statuses.reshape(len(controllers), len(seeds))
    for controller, episode in np.argwhere(statuses != FINISHED).tolist():
        unfinished.append(Unfinished(controller, episode, _obstacle(program, statuses[controller, episode])))
    return scores.results.reshape(len(controllers), len(seeds), -1), unfinished


def _obstacle(program: Program, status: float) -> Obstacle:
    if status == NOT_FINITE:
        return Obstacle(Severity.HAND_OVER, "", 0, "An observation is not finite.")
    if status == UNDECLARED_AGENT:
        text = "`act` is given an agent's number that is not below the scenario's `agents`. Raise `agents`."
        return Obstacle(Severity.HAND_OVER, "", 0, text)
    return program.obstacles[int(status - FIRST_OBSTACLE)]


def _blank_scores(scenario: PythonScenario, episodes: int, moments: bool) -> Scores:
    moment_columns = SUMS_PER_OBSERVATION * len(scenario.observations) if moments else 0
    columns = len(scenario.measures) + len(BOOKKEEPING) + len(scenario.metrics) + moment_columns
    return Scores(
        results=np.empty((episodes, columns)),
        statuses=np.full(episodes, WANTED),
        measures=len(scenario.measures),
        metrics=len(scenario.metrics),
        has_moments=bool(moments),
        largest_action=1.0 if scenario.clips_actions else np.inf,
        agents=int(scenario.agents),
    )


def _play(
    scenario: PythonScenario,
    program: Program,
    controllers: Controller,
    mixed: bool,
    seeds: Floats,
    scores: Scores,
    lanes: int,
    lane_bytes: int,
) -> None:
    opponents = [opponent for opponent in opponents_in(scenario) if not opponent.name]
    takes_turns = scenario.agents > 1 or bool(opponents)
    first = _side(scenario, controllers, mixed, lanes, takes_turns)
    if opponents:
        second = _side(scenario, opponents[0], False, lanes, takes_turns)
    else:
        second = first._replace(lanes=first.lanes._replace(owners=np.zeros(0, np.int64)))

    values = max(len(scenario.observations), len(scenario.actions), 2 * len(scenario.measures))
    ports = np.zeros((lanes, VALUES + values))
    ports[:, STATUS] = EMPTY
    memory = _memory_of_thread(lanes * lane_bytes)
    code = program.loaded()
    numbers = np.zeros(lanes, np.int64)
    machine = Machine(code.start, code.resume, ports, ports.ctypes.data, memory.ctypes.data, lane_bytes, numbers)
    play_wanted(machine, first, second, bool(mixed), np.ascontiguousarray(seeds), scores)


def _side(scenario: PythonScenario, controller: Controller, mixed: bool, lanes: int, takes_turns: bool) -> Side:
    observations = len(scenario.observations)
    blocks = blocks_for(lanes)
    first_seat = 0
    remembers = bool(getattr(controller, "recurrent", True))
    if takes_turns and remembers:
        first_seat = (blocks + blocks % 2) * LANES  # In single precision, two blocks are answered together.
        blocks = blocks_for(first_seat + lanes * scenario.agents)
    policy = handle_of(controller.policy(Layout(blocks, mixed)))
    rows = empty_lanes(blocks, state=0, observations=observations, actions=len(scenario.actions))
    admit_all(policy, rows)

    normalisation = controller.normalisation(observations)
    if not normalisation[0].any() and (normalisation[1] == 1).all():
        normalisation = np.zeros((2, 0))
    return Side(policy, rows, np.ascontiguousarray(normalisation, np.float64), remembers, first_seat)


def _memory_of_thread(size: int) -> Floats:
    """Returns at least so many bytes. They are kept, since touching fresh pages takes longer than a short episode."""
    memory: Floats | None = getattr(_memory, "block", None)
    if memory is None or memory.nbytes < size:
        # numpy would ask for huge pages, each of which is backed as soon as a byte of it is touched.
        memory = _memory.block = np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY))
    return memory
