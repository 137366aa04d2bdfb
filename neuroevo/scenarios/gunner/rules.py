"""The gunner's rules and aiming rules. Each step is one shot; positions are relative to the saucer."""

import math

from neuroevo.kernels import (
    EpisodeState,
    Record,
    Row,
    Rows,
    any_lane,
    atan2,
    clip,
    closest_approach,
    kernel,
    length,
    maximum,
    minimum,
    sin_cos,
    sqrt,
    uniform,
    where,
    wrap,
)

SIZE = 1024.0
"""The side of the field, which wraps around."""
MUZZLE = 40.0
"""A shot starts this far from the saucer's centre."""
HIT_RADIUS = 27.0
NEAREST_SHIP = 100.0
SHOT_SPEED = 500 / 3
SHOT_SECONDS = 3.0
NEAR_MISS_DISTANCE = 50.0
MOST_LEAD = math.pi / 2
"""With `inputs: sight`, a full action aims this far from the line of sight."""
DRAWS_PER_SHIP = 4


class State(EpisodeState):
    ship_x: Row
    ship_y: Row
    ship_vx: Row
    ship_vy: Row
    hits: Row
    total_closest: Row
    total_nearness: Row
    hit: Row
    closest: Row
    near_miss: Row


class Constants(Record):
    max_ship_speed: float
    world: float


@kernel
def meeting_time(x: Row, y: Row, vx: Row, vy: Row, speed: float, head_start: float) -> Row:
    """The least positive t with |(x, y) + (vx, vy) t| = head_start + speed t, or 0 if there is none."""
    a = vx * vx + vy * vy - speed * speed
    half_b = x * vx + y * vy - head_start * speed
    c = x * x + y * y - head_start * head_start
    discriminant = half_b * half_b - a * c
    # With c > 0 this is the least positive root if any is, and it stays finite as `a` passes through 0.
    divisor = sqrt(maximum(discriminant, 0.0)) - half_b
    return where((discriminant >= 0) & (divisor > 0), c / divisor, 0.0)


@kernel
def reset(state: State, constants: Constants) -> None:
    """Places the ship for the next shot. It is drawn again until it is far enough away, and a shot can reach it."""
    waiting = state.steps >= 0  # Every lane.
    draw = 0
    while any_lane(waiting):
        x = SIZE * (uniform(state.seed, state.steps, draw) - 0.5)
        y = SIZE * (uniform(state.seed, state.steps, draw + 1) - 0.5)
        speed = constants.max_ship_speed * uniform(state.seed, state.steps, draw + 2)
        sine, cosine = sin_cos(2 * math.pi * uniform(state.seed, state.steps, draw + 3))
        state.ship_x = where(waiting, x, state.ship_x)
        state.ship_y = where(waiting, y, state.ship_y)
        state.ship_vx = where(waiting, speed * cosine, state.ship_vx)
        state.ship_vy = where(waiting, speed * sine, state.ship_vy)

        time = _time_to_ship(state, MUZZLE)
        out_of_reach = (time == 0) | (time > SHOT_SECONDS)
        waiting &= (length(x, y) < NEAREST_SHIP) | out_of_reach
        draw += DRAWS_PER_SHIP


@kernel
def _time_to_ship(state: State, head_start: float) -> Row:
    return meeting_time(state.ship_x, state.ship_y, state.ship_vx, state.ship_vy, SHOT_SPEED, head_start)


@kernel
def observe(state: State, constants: Constants, observations: Rows) -> None:
    if constants.world:
        observations[0] = state.ship_x / (SIZE / 2)
        observations[1] = state.ship_y / (SIZE / 2)
        observations[2] = state.ship_vx / SHOT_SPEED
        observations[3] = state.ship_vy / SHOT_SPEED
    else:
        distance = length(state.ship_x, state.ship_y)
        observations[0] = distance / (SIZE / 2)
        observations[1] = (state.ship_x * state.ship_vx + state.ship_y * state.ship_vy) / (distance * SHOT_SPEED)
        observations[2] = (state.ship_x * state.ship_vy - state.ship_y * state.ship_vx) / (distance * SHOT_SPEED)


@kernel
def step(state: State, constants: Constants, actions: Rows) -> None:
    if constants.world:
        aim = atan2(actions[1], actions[0])
    else:
        aim = atan2(state.ship_y, state.ship_x) + actions[0] * MOST_LEAD
    _score(state, _miss_distance(state, constants, aim))
    reset(state, constants)


@kernel
def _score(state: State, miss: Row) -> None:
    """Adds a shot to the totals, and sets the metrics to their means over the shots so far."""
    state.hits += miss <= HIT_RADIUS
    state.total_closest += miss
    state.total_nearness += where(miss <= HIT_RADIUS, 0.0, NEAR_MISS_DISTANCE / (NEAR_MISS_DISTANCE + miss))
    state.hit = state.hits / state.steps
    state.closest = state.total_closest / state.steps
    state.near_miss = state.total_nearness / state.steps


@kernel
def _miss_distance(state: State, constants: Constants, aim: Row) -> Row:
    """The shot's closest approach to any image of the ship.

    The flight is cut into pieces of under half the field. A point within reach of such a piece belongs
    to the image nearest to the piece's middle.
    """
    aim_y, aim_x = sin_cos(aim)
    pieces = int((constants.max_ship_speed + SHOT_SPEED) * SHOT_SECONDS / (SIZE / 2)) + 1
    move_x = (state.ship_vx - SHOT_SPEED * aim_x) * (SHOT_SECONDS / pieces)
    move_y = (state.ship_vy - SHOT_SPEED * aim_y) * (SHOT_SECONDS / pieces)

    miss = length(state.ship_x, state.ship_y) + MUZZLE  # No miss can be wider.
    for piece in range(pieces):
        x = wrap(state.ship_x - MUZZLE * aim_x + (piece + 0.5) * move_x, SIZE) - move_x / 2
        y = wrap(state.ship_y - MUZZLE * aim_y + (piece + 0.5) * move_y, SIZE) - move_y / 2
        miss = minimum(miss, closest_approach(x, y, move_x, move_y))
    return miss


@kernel
def _aim_ahead(state: State, constants: Constants, actions: Rows, time: Row) -> None:
    """Aims where the ship will be after `time`. The scripted gunners differ only in that time."""
    x = state.ship_x + state.ship_vx * time
    y = state.ship_y + state.ship_vy * time
    if constants.world:
        distance = maximum(length(x, y), 1e-300)
        actions[0] = x / distance
        actions[1] = y / distance
    else:
        lead = atan2(state.ship_x * y - state.ship_y * x, state.ship_x * x + state.ship_y * y)
        actions[0] = clip(lead / MOST_LEAD, -1.0, 1.0)


@kernel
def direct(state: State, constants: Constants, _observations: Rows, actions: Rows) -> None:
    _aim_ahead(state, constants, actions, 0.0)


@kernel
def one_second(state: State, constants: Constants, _observations: Rows, actions: Rows) -> None:
    _aim_ahead(state, constants, actions, 1.0)


@kernel
def distance(state: State, constants: Constants, _observations: Rows, actions: Rows) -> None:
    """Leads by the time that a shot needs to where the ship is now."""
    _aim_ahead(state, constants, actions, length(state.ship_x, state.ship_y) / SHOT_SPEED)


@kernel
def quadratic(state: State, constants: Constants, _observations: Rows, actions: Rows) -> None:
    """Solves for the meeting, as if the shot started at the saucer's centre."""
    _aim_ahead(state, constants, actions, _time_to_ship(state, 0.0))


@kernel
def exact(state: State, constants: Constants, _observations: Rows, actions: Rows) -> None:
    """Solves for the meeting, with the shot starting at the muzzle."""
    _aim_ahead(state, constants, actions, _time_to_ship(state, MUZZLE))
