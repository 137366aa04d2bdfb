"""Herding's rules and scripted dogs."""

import math

from neuroevo.kernels import (
    LANES,
    Row,
    Rows,
    any_lane,
    atan2,
    clip,
    floor,
    kernel,
    lane,
    length,
    maximum,
    minimum,
    sin_cos,
    skip,
    uniform,
    where,
    wrap,
)
from neuroevo.scenarios.herding.course import SIZE
from neuroevo.scenarios.herding.fences import clear_distance, hidden_waypoints, sees_waypoint
from neuroevo.scenarios.herding.field import (
    REAR_MEASURES,
    SHEEP,
    TINY,
    Constants,
    State,
    in_frame,
)
from neuroevo.scenarios.herding.flock import move_flock
from neuroevo.scenarios.herding.rear import survey_rear

MAX_STEPS = 3000
DOG_START = 10.0
DOG_SPEED = 1.3
DOG_TURN = math.radians(30)
DOG_LOW = 3.0
DOG_HIGH = 297.0

FLOCK_SCALE = 100.0
FEELER_REACH = 60.0
SECTORS = 63
SECTOR_DEPTH = 140.0
FLOCK_INPUTS, ARTICLE_INPUTS, SECTOR_INPUTS, REAR_INPUTS = range(4)
"""The choices of `inputs`."""

BEHIND = 55.0
"""How far `behind` keeps from the flock's centre."""
# The distances of `collect`, tuned on validation episodes of courses 1 and 2.
STRAYED = 48.0
FETCH_FROM = 50.0
DRIVE_FROM = 100.0


@kernel
def reset(state: State, constants: Constants) -> None:
    state.dog_x = state.dog_y = DOG_START
    left = constants.start[0]
    top = constants.start[1]
    right = constants.start[2]
    bottom = constants.start[3]
    for sheep in range(SHEEP):
        state.x[sheep] = left + (right - left) * uniform(state.seed, sheep, 0)
        state.y[sheep] = top + (bottom - top) * uniform(state.seed, sheep, 1)
        state.free[sheep] = 1.0
    _survey(state, constants)


@kernel
def _survey(state: State, constants: Constants) -> None:
    """Brings up to date all that follows from where the sheep stand."""
    _find_centre(state)
    _find_stray(state)
    _choose_waypoint(state, constants)
    if constants.inputs == REAR_INPUTS:
        survey_rear(state, constants)


@kernel
def _view(state: State, constants: Constants) -> tuple[Row, Row, Row, Row]:
    """The centre of the sheep that the dog watches, and the unit vector to their waypoint."""
    if constants.inputs == REAR_INPUTS:
        return state.rear_x, state.rear_y, state.rear_ahead_x, state.rear_ahead_y
    return state.centre_x, state.centre_y, state.ahead_x, state.ahead_y


@kernel
def observe(state: State, constants: Constants, observations: Rows) -> None:
    if constants.inputs == FLOCK_INPUTS:
        written = _observe_flock(state, observations)
    elif constants.inputs == REAR_INPUTS:
        written = _observe_rear(state, observations)
    elif constants.inputs == ARTICLE_INPUTS:
        written = _observe_as_article(state, observations)
    else:
        written = _observe_sectors(state, observations)
    _observe_feelers(state, constants, skip(observations, written))


@kernel
def _observe_flock(state: State, observations: Rows) -> int:
    """Writes the observations of `inputs: flock`. It returns their number, as the three that follow do."""
    dog_x = state.dog_x - state.centre_x
    dog_y = state.dog_y - state.centre_y
    dog_along, dog_across = in_frame(dog_x, dog_y, state.ahead_x, state.ahead_y)
    stray_along, stray_across = in_frame(state.stray_x, state.stray_y, state.ahead_x, state.ahead_y)
    observations[0] = dog_along / FLOCK_SCALE
    observations[1] = dog_across / FLOCK_SCALE
    observations[2] = stray_along / FLOCK_SCALE
    observations[3] = stray_across / FLOCK_SCALE
    observations[4] = state.waypoint_distance / SIZE
    return 5


@kernel
def _observe_rear(state: State, observations: Rows) -> int:
    for index in range(REAR_MEASURES):
        observations[index] = state.rear[index]
    return REAR_MEASURES


@kernel
def _observe_as_article(state: State, observations: Rows) -> int:
    observations[0] = -(state.dog_x - state.centre_x) / SIZE
    observations[1] = -(state.dog_y - state.centre_y) / SIZE
    observations[2] = _direction(state)
    return 3


@kernel
def _observe_sectors(state: State, observations: Rows) -> int:
    """Each sector around the dog reads the share of the free sheep that stand in it."""
    for sector in range(SECTORS):
        observations[sector] = 0.0
    for sheep in range(SHEEP):
        x = state.x[sheep] - state.dog_x
        y = state.y[sheep] - state.dog_y
        sectors = floor(atan2(y, x) * (SECTORS / (2 * math.pi)) + 0.5)
        share = where(length(x, y) <= SECTOR_DEPTH, state.free[sheep] / maximum(state.flock, 1.0), 0.0)
        for episode in range(LANES):
            lane(observations, episode)[int(sectors[episode]) % SECTORS] += share[episode]
    observations[SECTORS] = _direction(state)
    return SECTORS + 1


@kernel
def _direction(state: State) -> Row:
    """The angle from the flock's centre to its waypoint, scaled to lie from -1 to 1."""
    return atan2(state.ahead_y, state.ahead_x) / math.pi


@kernel
def _observe_feelers(state: State, constants: Constants, observations: Rows) -> None:
    x, y, ahead_x, ahead_y = _view(state, constants)
    for feeler in range(int(constants.feelers)):
        sine, cosine = sin_cos(2 * math.pi * feeler / constants.feelers)
        ray_x, ray_y = in_frame(ahead_x, ahead_y, cosine, -sine)
        clear = clear_distance(constants, x, y, ray_x, ray_y, FEELER_REACH)
        observations[feeler] = 1 - clear / FEELER_REACH


@kernel
def _way_to_point(state: State, constants: Constants, actions: Rows) -> tuple[Row, Row]:
    """The vector from the dog to the point that the actions name."""
    centre_x, centre_y, ahead_x, ahead_y = _view(state, constants)
    if constants.inputs in (FLOCK_INPUTS, REAR_INPUTS):
        # The mirrored axis turns the actions back from the frame of the way ahead into the field's.
        x, y = in_frame(FLOCK_SCALE * actions[0], FLOCK_SCALE * actions[1], ahead_x, -ahead_y)
    else:
        x, y = SIZE * actions[0], SIZE * actions[1]
    return centre_x + x - state.dog_x, centre_y + y - state.dog_y


@kernel
def step(state: State, constants: Constants, actions: Rows) -> None:
    to_x, to_y = _way_to_point(state, constants, actions)
    _move_dog(state, to_x, to_y)
    move_flock(state, constants)
    _pen(state, constants)
    _survey(state, constants)
    _score(state, constants)


@kernel
def _score(state: State, constants: Constants) -> None:
    ended_before = state.done != 0
    state.penned = (SHEEP - state.flock) / SHEEP
    state.all_penned = state.done = state.flock == 0
    ending = ~ended_before & ((state.flock == 0) | (state.steps >= MAX_STEPS))
    if any_lane(ending):
        state.progress = where(ending, _progress(state, constants), state.progress)


@kernel
def _move_dog(state: State, to_x: Row, to_y: Row) -> None:
    distance = length(to_x, to_y)
    turn = clip(wrap(atan2(to_y, to_x) - state.dog_heading, 2 * math.pi), -DOG_TURN, DOG_TURN)
    state.dog_heading += where(distance > 0, turn, 0.0)
    sine, cosine = sin_cos(state.dog_heading)
    state.dog_x = clip(state.dog_x + minimum(distance, DOG_SPEED) * cosine, DOG_LOW, DOG_HIGH)
    state.dog_y = clip(state.dog_y + minimum(distance, DOG_SPEED) * sine, DOG_LOW, DOG_HIGH)


@kernel
def _pen(state: State, constants: Constants) -> None:
    """A sheep that stands in the pen is no longer free."""
    left = constants.pen[0]
    top = constants.pen[1]
    right = constants.pen[2]
    bottom = constants.pen[3]
    for sheep in range(SHEEP):
        x, y = state.x[sheep], state.y[sheep]
        in_pen = (x >= left) & (x <= right) & (y >= top) & (y <= bottom)
        state.free[sheep] = where(in_pen, 0.0, state.free[sheep])


@kernel
def _find_centre(state: State) -> None:
    """Counts the free sheep, and finds their centre. With none left, it stays where it was."""
    flock = sum_x = sum_y = 0.0
    for sheep in range(SHEEP):
        flock += state.free[sheep]
        sum_x += state.free[sheep] * state.x[sheep]
        sum_y += state.free[sheep] * state.y[sheep]
    state.flock = flock
    state.centre_x = where(flock > 0, sum_x / flock, state.centre_x)
    state.centre_y = where(flock > 0, sum_y / flock, state.centre_y)


@kernel
def _find_stray(state: State) -> None:
    """Finds the free sheep that is farthest from the centre."""
    farthest = stray_x = stray_y = 0.0
    for sheep in range(SHEEP):
        x = state.x[sheep] - state.centre_x
        y = state.y[sheep] - state.centre_y
        squared = state.free[sheep] * (x * x + y * y)
        farther = squared > farthest
        farthest = maximum(farthest, squared)
        stray_x = where(farther, x, stray_x)
        stray_y = where(farther, y, stray_y)
    state.stray_x, state.stray_y = stray_x, stray_y


@kernel
def _choose_waypoint(state: State, constants: Constants) -> None:
    """Takes the farthest waypoint that the flock's centre sees, and never one before the present one."""
    current = state.waypoint
    farthest = -1.0
    to_x = to_y = 0.0
    hidden = hidden_waypoints(constants, state.centre_x, state.centre_y)
    for index in range(int(constants.waypoints)):
        if not any_lane(current <= index):
            continue
        x = constants.waypoint_x[index] - state.centre_x
        y = constants.waypoint_y[index] - state.centre_y
        squared = x * x + y * y
        is_farther = (current <= index) & (squared > farthest)
        better = sees_waypoint(constants, index, state.centre_x, state.centre_y, hidden, is_farther)
        farthest = where(better, squared, farthest)
        state.waypoint = where(better, index, state.waypoint)
        chosen = state.waypoint == index
        to_x, to_y = where(chosen, x, to_x), where(chosen, y, to_y)

    distance = length(to_x, to_y)
    state.waypoint_distance = distance
    state.ahead_x = where(distance > 0, to_x / distance, 1.0)
    state.ahead_y = where(distance > 0, to_y / distance, 0.0)


@kernel
def _progress(state: State, constants: Constants) -> Row:
    """The mean share of the route that the sheep have behind them, going by the waypoints that each sees."""
    total = 0.0
    for sheep in range(SHEEP):
        left = state.free[sheep] * constants.route_length
        hidden = hidden_waypoints(constants, state.x[sheep], state.y[sheep])
        for index in range(int(constants.waypoints)):
            x = constants.waypoint_x[index] - state.x[sheep]
            y = constants.waypoint_y[index] - state.y[sheep]
            by_this = length(x, y) + constants.way_left[index]
            better = sees_waypoint(constants, index, state.x[sheep], state.y[sheep], hidden, by_this < left)
            left = where(better, by_this, left)
        total += 1 - left / constants.route_length
    return total / SHEEP


@kernel
def head_for(state: State, constants: Constants, actions: Rows, x: Row, y: Row) -> None:
    """Sets the actions to name the point at (x, y) from the flock's centre, or the nearest in that direction."""
    centre_x, centre_y, ahead_x, ahead_y = _view(state, constants)
    scale = SIZE
    if constants.inputs in (FLOCK_INPUTS, REAR_INPUTS):
        x, y = in_frame(x + (state.centre_x - centre_x), y + (state.centre_y - centre_y), ahead_x, ahead_y)
        scale = FLOCK_SCALE
    divisor = maximum(maximum(abs(x), abs(y)), scale)
    actions[0] = x / divisor
    actions[1] = y / divisor


@kernel
def behind(state: State, constants: Constants, _observations: Rows, actions: Rows) -> None:
    """Keeps on the side of the flock that is away from its waypoint."""
    head_for(state, constants, actions, -BEHIND * state.ahead_x, -BEHIND * state.ahead_y)


@kernel
def collect(state: State, constants: Constants, _observations: Rows, actions: Rows) -> None:
    """Gets beyond a stray to fetch it, or else behind the flock to drive it (Strömbom et al. 2014)."""
    stray = maximum(length(state.stray_x, state.stray_y), TINY)
    fetching = stray > STRAYED
    x = where(fetching, state.stray_x * (1 + FETCH_FROM / stray), -DRIVE_FROM * state.ahead_x)
    y = where(fetching, state.stray_y * (1 + FETCH_FROM / stray), -DRIVE_FROM * state.ahead_y)
    head_for(state, constants, actions, x, y)
