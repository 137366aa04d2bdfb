"""Slime Volleyball's rules. The net is at x = 0, y is up, and the first side plays on the right.

Each slime's x is its distance from the net, so both sides follow the same rules.
"""

from typing import Annotated

from neuroevo.kernels import (
    EpisodeState,
    Mask,
    Numbers,
    Record,
    Row,
    Rows,
    any_lane,
    clip,
    kernel,
    length,
    multiply_add,
    skip,
    tanh,
    uniform,
    where,
)

HALF_WIDTH = 24.0
CEILING = 48.0
GROUND = 1.5
HALF_NET = 0.5
NET_HEIGHT = 3.5
LIVES = 5
MAX_STEPS = 3000

SLIME_RADIUS = 1.5
BALL_RADIUS = 0.5
RUN_SPEED = 17.5
JUMP_SPEED = 13.5
MOST_BALL_SPEED = 22.5
SECONDS = 1 / 30
"""The length of a step."""
GRAVITY = -9.8 * 2 * 1.5
NUDGE = 0.1
CLEARANCE = NUDGE * SECONDS
"""The gap that is left between the ball and a wall that it has bounced off."""

SERVE_HEIGHT = 12.0
SERVE_PAUSE = 30
"""The ball hangs still for this many steps before a serve."""
MOST_SERVE_VX = 20
LEAST_SERVE_VY = 10
SERVE_VY_RANGE = 15

# A side observes three bodies, each by x, y, vx and vy. These are where each body's values begin.
BODY_VALUES = 4
OWN, BALL, OTHER = range(0, 3 * BODY_VALUES, BODY_VALUES)
OBSERVATIONS = 3 * BODY_VALUES
SCALE = 10.0
BUTTONS = 3
FORWARD, BACKWARD, JUMP = range(BUTTONS)

BASELINE_INPUTS = 8
BASELINE_NODES = 7
BASELINE_THRESHOLD = 0.75


class State(EpisodeState):
    x: Annotated[Rows, 2]
    y: Annotated[Rows, 2]
    vx: Annotated[Rows, 2]
    vy: Annotated[Rows, 2]
    ball_x: Row
    ball_y: Row
    ball_vx: Row
    ball_vy: Row
    previous_ball_x: Row
    pause: Row
    seen: Annotated[Rows, OBSERVATIONS]
    """What the first side observes. As in the original, it lags by a step when a point is scored."""
    won: Row
    lost: Row
    score: Row
    baseline_memory: Annotated[Rows, 2 * BASELINE_NODES]
    baseline_sums: Annotated[Rows, BASELINE_NODES]


class Constants(Record):
    baseline_weights: Annotated[Numbers, BASELINE_NODES * (BASELINE_INPUTS + BASELINE_NODES)]
    baseline_biases: Annotated[Numbers, BASELINE_NODES]


@kernel
def reset(state: State, _constants: Constants) -> None:
    for side in range(2):
        state.x[side] = HALF_WIDTH / 2
        state.y[side] = GROUND
    _serve(state, state.steps == 0)
    _look(state, state.steps == 0)


@kernel
def _serve(state: State, serving: Mask) -> None:
    point = state.won + state.lost
    state.ball_x = where(serving, 0.0, state.ball_x)
    state.ball_y = where(serving, SERVE_HEIGHT, state.ball_y)
    vx = 2 * MOST_SERVE_VX * uniform(state.seed, point, 0) - MOST_SERVE_VX
    vy = SERVE_VY_RANGE * uniform(state.seed, point, 1) + LEAST_SERVE_VY
    state.ball_vx = where(serving, vx, state.ball_vx)
    state.ball_vy = where(serving, vy, state.ball_vy)
    state.previous_ball_x = where(serving, 0.0, state.previous_ball_x)
    state.pause = where(serving, SERVE_PAUSE, state.pause)


@kernel
def _look(state: State, looking: Mask) -> None:
    """Brings `seen` up to date in the lanes that are `looking`."""
    first = state.x[0], state.y[0], state.vx[0], state.vy[0]
    second = state.x[1], state.y[1], state.vx[1], state.vy[1]
    ball = state.ball_x, state.ball_y, state.ball_vx, state.ball_vy
    for index in range(BODY_VALUES):
        state.seen[OWN + index] = where(looking, first[index] * (1 / SCALE), state.seen[OWN + index])
        state.seen[BALL + index] = where(looking, ball[index] * (1 / SCALE), state.seen[BALL + index])
        state.seen[OTHER + index] = where(looking, second[index] * (1 / SCALE), state.seen[OTHER + index])


@kernel
def observe(state: State, _constants: Constants, observations: Rows) -> None:
    """The second side sees the mirror image: the slimes change places, and the ball's x and vx change sign."""
    mirrored = skip(observations, OBSERVATIONS)
    for index in range(BODY_VALUES):
        observations[OWN + index] = mirrored[OTHER + index] = state.seen[OWN + index]
        observations[OTHER + index] = mirrored[OWN + index] = state.seen[OTHER + index]
        ball = state.seen[BALL + index]
        is_vertical = index % 2 == 1
        observations[BALL + index] = ball
        mirrored[BALL + index] = ball if is_vertical else -ball


@kernel
def step(state: State, _constants: Constants, actions: Rows) -> None:
    for side in range(2):
        _move_slime(state, side, skip(actions, side * BUTTONS))
    _move_ball(state)

    # Off the left slime, the right slime, and the net's round top.
    _bounce(state, -state.x[1], state.y[1], -state.vx[1], state.vy[1], SLIME_RADIUS)
    _bounce(state, state.x[0], state.y[0], state.vx[0], state.vy[0], SLIME_RADIUS)
    _bounce(state, 0.0, NET_HEIGHT, 0.0, 0.0, HALF_NET)
    _meet_the_walls(state)

    landed = state.ball_y <= GROUND + BALL_RADIUS
    if any_lane(landed):
        _score(state, landed)
        _serve(state, landed)
    _meet_the_net(state)
    _look(state, ~landed)


@kernel
def _score(state: State, landed: Mask) -> None:
    state.won += landed & (state.ball_x <= 0)
    state.lost += landed & (state.ball_x > 0)
    state.score = state.won - state.lost
    state.done = (state.won >= LIVES) | (state.lost >= LIVES)


@kernel
def _move_slime(state: State, side: int, buttons: Rows) -> None:
    forward = where(buttons[FORWARD] > 0, 1.0, 0.0)
    backward = where(buttons[BACKWARD] > 0, 1.0, 0.0)
    vx = RUN_SPEED * (backward - forward)
    standing = state.y[side] <= GROUND + CLEARANCE
    take_off = where(buttons[JUMP] > 0, JUMP_SPEED, 0.0)
    vy = where(standing, take_off, state.vy[side] + GRAVITY * SECONDS)
    x, y = state.x[side] + vx * SECONDS, state.y[side] + vy * SECONDS

    grounded = y <= GROUND
    state.y[side] = where(grounded, GROUND, y)
    state.vy[side] = where(grounded, 0.0, vy)

    nearest = HALF_NET + SLIME_RADIUS
    farthest = HALF_WIDTH - SLIME_RADIUS
    state.x[side] = clip(x, nearest, farthest)
    state.vx[side] = where((x <= nearest) | (x >= farthest), 0.0, vx)


@kernel
def _move_ball(state: State) -> None:
    flying = state.pause == 0
    vx, vy = state.ball_vx, state.ball_vy + GRAVITY * SECONDS
    too_fast = vx * vx + vy * vy > MOST_BALL_SPEED * MOST_BALL_SPEED
    if any_lane(too_fast & flying):
        speed = length(vx, vy)
        vx = where(too_fast, vx / speed * MOST_BALL_SPEED, vx)
        vy = where(too_fast, vy / speed * MOST_BALL_SPEED, vy)

    state.pause -= where(flying, 0.0, 1.0)
    state.previous_ball_x = state.ball_x
    state.ball_vx = where(flying, vx, state.ball_vx)
    state.ball_vy = where(flying, vy, state.ball_vy)
    state.ball_x += where(flying, vx * SECONDS, 0.0)
    state.ball_y += where(flying, vy * SECONDS, 0.0)


@kernel
def _overlaps(state: State, x: Row, y: Row, radius: float) -> Mask:
    """Whether the ball overlaps a disc."""
    gap_x, gap_y = x - state.ball_x, y - state.ball_y
    return gap_x * gap_x + gap_y * gap_y < (radius + BALL_RADIUS) * (radius + BALL_RADIUS)


@kernel
def _bounce(state: State, x: Row, y: Row, vx: Row, vy: Row, radius: float) -> None:
    """Bounces the ball off a moving disc. It is first nudged out of the disc, a small step at a time."""
    hit = _overlaps(state, x, y, radius)
    if not any_lane(hit):
        return
    distance = length(state.ball_x - x, state.ball_y - y)
    normal_x = (state.ball_x - x) / distance
    normal_y = (state.ball_y - y) / distance
    inside = hit
    while any_lane(inside):
        state.ball_x += where(inside, normal_x * NUDGE, 0.0)
        state.ball_y += where(inside, normal_y * NUDGE, 0.0)
        inside &= _overlaps(state, x, y, radius)

    relative_x, relative_y = state.ball_vx - vx, state.ball_vy - vy
    recoil = 2 * (relative_x * normal_x + relative_y * normal_y)
    state.ball_vx = where(hit, relative_x - normal_x * recoil + vx, state.ball_vx)
    state.ball_vy = where(hit, relative_y - normal_y * recoil + vy, state.ball_vy)


@kernel
def _meet_the_walls(state: State) -> None:
    side = HALF_WIDTH - BALL_RADIUS
    top = CEILING - BALL_RADIUS
    at_side = abs(state.ball_x) >= side
    at_top = state.ball_y >= top
    beside_wall = where(state.ball_x > 0, side - CLEARANCE, CLEARANCE - side)
    state.ball_x = where(at_side, beside_wall, state.ball_x)
    state.ball_y = where(at_top, top - CLEARANCE, state.ball_y)
    state.ball_vx = where(at_side, -state.ball_vx, state.ball_vx)
    state.ball_vy = where(at_top, -state.ball_vy, state.ball_vy)


@kernel
def _meet_the_net(state: State) -> None:
    """Sends a ball that meets the net's side back where it came from."""
    reach = HALF_NET + BALL_RADIUS
    came_from = where(state.previous_ball_x > 0, 1.0, -1.0)
    has_arrived = (came_from * state.ball_x <= reach) & (abs(state.previous_ball_x) > reach)
    met = has_arrived & (state.ball_y <= NET_HEIGHT)
    state.ball_x = where(met, came_from * (reach + CLEARANCE), state.ball_x)
    state.ball_vx = where(met, -state.ball_vx, state.ball_vx)


@kernel
def baseline(state: State, constants: Constants, observations: Rows, actions: Rows) -> None:
    """The original's opponent: one layer of tanh nodes, which sees its slime, the ball and its own last values."""
    memory = skip(state.baseline_memory, int(state.side[0]) * BASELINE_NODES)
    for node in range(BASELINE_NODES):
        weights = skip(constants.baseline_weights, node * (BASELINE_INPUTS + BASELINE_NODES))
        total: Row = constants.baseline_biases[node]
        for index in range(BASELINE_INPUTS):
            total = multiply_add(observations[index], weights[index], total)
        for index in range(BASELINE_NODES):
            total = multiply_add(memory[index], weights[BASELINE_INPUTS + index], total)
        state.baseline_sums[node] = total

    for node in range(BASELINE_NODES):
        memory[node] = tanh(state.baseline_sums[node])
    for button in range(BUTTONS):
        actions[button] = memory[button] > BASELINE_THRESHOLD
