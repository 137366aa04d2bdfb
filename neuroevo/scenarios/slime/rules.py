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

HALF_WIDTH, CEILING, GROUND, HALF_NET, NET_HEIGHT = 24.0, 48.0, 1.5, 0.5, 3.5
SLIME_RADIUS, BALL_RADIUS, RUN_SPEED, JUMP_SPEED, MOST_BALL_SPEED = 1.5, 0.5, 17.5, 13.5, 22.5
SECONDS, GRAVITY, NUDGE, SERVE_HEIGHT, SERVE_PAUSE = 1 / 30, -9.8 * 2 * 1.5, 0.1, 12.0, 30
CLEARANCE = NUDGE * SECONDS
LIVES, MAX_STEPS, OBSERVATIONS, BUTTONS, SCALE = 5, 3000, 12, 3, 10.0
BASELINE_INPUTS, BASELINE_NODES, BASELINE_THRESHOLD = 8, 7, 0.75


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
        state.x[side], state.y[side] = HALF_WIDTH / 2, GROUND
    _serve(state, state.steps == 0)
    _look(state, state.steps == 0)


@kernel
def _serve(state: State, serving: Mask) -> None:
    point = state.won + state.lost
    state.ball_x, state.ball_y = where(serving, 0.0, state.ball_x), where(serving, SERVE_HEIGHT, state.ball_y)
    state.ball_vx = where(serving, 40 * uniform(state.seed, point, 0) - 20, state.ball_vx)
    state.ball_vy = where(serving, 15 * uniform(state.seed, point, 1) + 10, state.ball_vy)
    state.previous_ball_x = where(serving, 0.0, state.previous_ball_x)
    state.pause = where(serving, SERVE_PAUSE, state.pause)


@kernel
def _look(state: State, looking: Mask) -> None:
    first, second = (
        (state.x[0], state.y[0], state.vx[0], state.vy[0]),
        (state.x[1], state.y[1], state.vx[1], state.vy[1]),
    )
    ball = state.ball_x, state.ball_y, state.ball_vx, state.ball_vy
    for index in range(4):
        state.seen[index] = where(looking, first[index] * (1 / SCALE), state.seen[index])
        state.seen[4 + index] = where(looking, ball[index] * (1 / SCALE), state.seen[4 + index])
        state.seen[8 + index] = where(looking, second[index] * (1 / SCALE), state.seen[8 + index])


@kernel
def observe(state: State, _constants: Constants, observations: Rows) -> None:
    mirrored = skip(observations, OBSERVATIONS)
    for index in range(4):
        observations[index] = mirrored[8 + index] = state.seen[index]
        observations[8 + index] = mirrored[index] = state.seen[8 + index]
        observations[4 + index] = state.seen[4 + index]
        mirrored[4 + index] = state.seen[4 + index] if index % 2 else -state.seen[4 + index]


@kernel
def step(state: State, _constants: Constants, actions: Rows) -> None:
    for side in range(2):
        _move_slime(state, side, skip(actions, side * BUTTONS))
    _move_ball(state)
    _bounce(state, -state.x[1], state.y[1], -state.vx[1], state.vy[1], SLIME_RADIUS)
    _bounce(state, state.x[0], state.y[0], state.vx[0], state.vy[0], SLIME_RADIUS)
    _bounce(state, 0.0, NET_HEIGHT, 0.0, 0.0, HALF_NET)
    _meet_the_walls(state)
    landed = state.ball_y <= GROUND + BALL_RADIUS
    if any_lane(landed):
        state.won += landed & (state.ball_x <= 0)
        state.lost += landed & (state.ball_x > 0)
        state.score, state.done = state.won - state.lost, (state.won >= LIVES) | (state.lost >= LIVES)
        _serve(state, landed)
    _meet_the_net(state)
    _look(state, ~landed)


@kernel
def _move_slime(state: State, side: int, buttons: Rows) -> None:
    vx = RUN_SPEED * (1.0 * (buttons[1] > 0) - (buttons[0] > 0))
    standing = state.y[side] <= GROUND + CLEARANCE
    vy = where(standing, JUMP_SPEED * (buttons[2] > 0), state.vy[side] + GRAVITY * SECONDS)
    x, y = state.x[side] + vx * SECONDS, state.y[side] + vy * SECONDS
    state.y[side], state.vy[side] = where(y <= GROUND, GROUND, y), where(y <= GROUND, 0.0, vy)
    nearest, farthest = HALF_NET + SLIME_RADIUS, HALF_WIDTH - SLIME_RADIUS
    state.x[side], state.vx[side] = clip(x, nearest, farthest), where((x <= nearest) | (x >= farthest), 0.0, vx)


@kernel
def _move_ball(state: State) -> None:
    flying, vx, vy = state.pause == 0, state.ball_vx, state.ball_vy + GRAVITY * SECONDS
    too_fast = vx * vx + vy * vy > MOST_BALL_SPEED * MOST_BALL_SPEED
    if any_lane(too_fast & flying):
        speed = length(vx, vy)
        vx, vy = where(too_fast, vx / speed * MOST_BALL_SPEED, vx), where(too_fast, vy / speed * MOST_BALL_SPEED, vy)
    state.pause -= ~flying
    state.previous_ball_x = state.ball_x
    state.ball_vx, state.ball_vy = where(flying, vx, state.ball_vx), where(flying, vy, state.ball_vy)
    state.ball_x += where(flying, vx * SECONDS, 0.0)
    state.ball_y += where(flying, vy * SECONDS, 0.0)


@kernel
def _overlaps(state: State, x: Row, y: Row, radius: float) -> Mask:
    gap_x, gap_y = x - state.ball_x, y - state.ball_y
    return gap_x * gap_x + gap_y * gap_y < (radius + BALL_RADIUS) * (radius + BALL_RADIUS)


@kernel
def _bounce(state: State, x: Row, y: Row, vx: Row, vy: Row, radius: float) -> None:
    """Off a moving disc. The ball is first nudged out of it, a small step at a time."""
    hit = inside = _overlaps(state, x, y, radius)
    if not any_lane(hit):
        return
    distance = length(state.ball_x - x, state.ball_y - y)
    normal_x, normal_y = (state.ball_x - x) / distance, (state.ball_y - y) / distance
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
    side, top = HALF_WIDTH - BALL_RADIUS, CEILING - BALL_RADIUS
    at_side, at_top = abs(state.ball_x) >= side, state.ball_y >= top
    state.ball_x = where(at_side, where(state.ball_x > 0, side - CLEARANCE, CLEARANCE - side), state.ball_x)
    state.ball_y = where(at_top, top - CLEARANCE, state.ball_y)
    state.ball_vx = where(at_side, -state.ball_vx, state.ball_vx)
    state.ball_vy = where(at_top, -state.ball_vy, state.ball_vy)


@kernel
def _meet_the_net(state: State) -> None:
    reach, origin = HALF_NET + BALL_RADIUS, where(state.previous_ball_x > 0, 1.0, -1.0)
    met = (origin * state.ball_x <= reach) & (abs(state.previous_ball_x) > reach) & (state.ball_y <= NET_HEIGHT)
    state.ball_x = where(met, origin * (reach + CLEARANCE), state.ball_x)
    state.ball_vx = where(met, -state.ball_vx, state.ball_vx)


@kernel
def baseline(state: State, constants: Constants, observations: Rows, actions: Rows) -> None:
    """One layer of tanh nodes, which sees itself, the ball and its own last values."""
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
