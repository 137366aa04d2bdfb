"""Pong's rules and scripted controller. The field is 800 x 800, y down, and the player is at the bottom."""

import math

from neuroevo.kernels import EpisodeState, Mask, Record, Row, Rows, any_lane, clip, kernel, sin_cos, uniform, where

SIZE, CENTRE, RADIUS, HALF_PADDLE = 800.0, 400.0, 10.0, 50.0
PLAYER_LINE, OPPONENT_LINE = 760.0, 40.0
PLAYER_SPEED, OPPONENT_SPEED, SERVE_SPEED = 11.0, 12.0, 5.0
MAX_STEPS, STALL_STEPS = 3600, 240
FAIR, ARTICLE, LEAKY = range(3)


class State(EpisodeState):
    ball_x: Row
    ball_y: Row
    ball_vx: Row
    ball_vy: Row
    paddle: Row
    opponent: Row
    opponent_velocity: Row
    still_steps: Row
    won: Row
    returns: Row
    lost: Row
    aligned_steps: Row
    stalled: Row


class Constants(Record):
    inputs: float
    opponent_visible: float


@kernel
def reset(state: State, _constants: Constants) -> None:
    state.paddle = state.opponent = CENTRE
    serve(state, state.steps == 0, state.won)


@kernel
def serve(state: State, serving: Mask, point: Row) -> None:
    sine, cosine = sin_cos(math.pi / 3 * (1 + uniform(state.seed, point, 0)))
    state.ball_x = where(serving, CENTRE, state.ball_x)
    state.ball_y = where(serving, CENTRE, state.ball_y)
    state.ball_vx = where(serving, SERVE_SPEED * cosine, state.ball_vx)
    state.ball_vy = where(serving, SERVE_SPEED * sine, state.ball_vy)


@kernel
def observe(state: State, constants: Constants, observations: Rows) -> None:
    if constants.inputs == ARTICLE:
        _observe_as_article(state, observations)
        return
    observations[0] = (state.ball_x - CENTRE) * (1 / CENTRE)
    observations[1] = (state.ball_y - CENTRE) * (1 / CENTRE)
    observations[2] = state.ball_vx * (1 / 20)
    observations[3] = state.ball_vy * (1 / 5)
    observations[4] = (state.paddle - CENTRE) * (1 / CENTRE)
    if constants.inputs == FAIR:
        observations[5] = (state.ball_x - state.paddle) * (1 / 100)
    else:
        observations[5] = constants.opponent_visible * (state.opponent - CENTRE) * (1 / CENTRE)
        observations[6] = constants.opponent_visible * state.opponent_velocity * (1 / OPPONENT_SPEED)


@kernel
def _observe_as_article(state: State, observations: Rows) -> None:
    observations[0] = state.ball_x / SIZE
    observations[1] = state.ball_y / SIZE
    observations[2] = state.ball_vx / 6
    observations[3] = state.ball_vy / 6
    observations[4] = (state.ball_x - state.paddle) / 700
    observations[5] = abs(PLAYER_LINE - state.ball_y) / SIZE
    observations[6] = state.ball_y / SIZE
    observations[7] = (SIZE - state.ball_y) / SIZE


@kernel
def step(state: State, _constants: Constants, actions: Rows) -> None:
    velocity, previous_y = paddle_velocity(actions[0]), state.ball_y
    _move_paddles(state, velocity)
    move_ball(state)
    reached_player = (previous_y < PLAYER_LINE) & (state.ball_y >= PLAYER_LINE)
    reached_opponent = (previous_y > OPPONENT_LINE) & (state.ball_y <= OPPONENT_LINE)
    if any_lane(reached_player | reached_opponent):
        state.returns += return_ball(state, reached_player, PLAYER_LINE, state.paddle, 0.5 * velocity)
        return_ball(state, reached_opponent, OPPONENT_LINE, state.opponent, 0.25 * state.opponent_velocity)
    _score(state)


@kernel
def paddle_velocity(action: Row) -> Row:
    choice = (action + 1) / 2
    return where(choice < 0.3, -PLAYER_SPEED, where(choice < 0.6, 0.0, PLAYER_SPEED))


@kernel
def _move_paddles(state: State, velocity: Row) -> None:
    paddle = clip(state.paddle + velocity, HALF_PADDLE, SIZE - HALF_PADDLE)
    state.still_steps = where(paddle == state.paddle, state.still_steps + 1, 0.0)
    state.paddle = paddle
    state.opponent_velocity = clip(state.ball_x - state.opponent, -OPPONENT_SPEED, OPPONENT_SPEED)
    state.opponent = clip(state.opponent + state.opponent_velocity, HALF_PADDLE, SIZE - HALF_PADDLE)


@kernel
def move_ball(state: State) -> None:
    x = state.ball_x + state.ball_vx
    state.ball_x = clip(x, RADIUS, SIZE - RADIUS)
    state.ball_vx = where(state.ball_x == x, state.ball_vx, -state.ball_vx)
    state.ball_y += state.ball_vy


@kernel
def return_ball(state: State, reached: Mask, line: float, paddle: Row, spin: Row) -> Mask:
    offset = state.ball_x - paddle
    returned = reached & (abs(offset) < HALF_PADDLE)
    state.ball_y = where(returned, line, state.ball_y)
    state.ball_vy = where(returned, -state.ball_vy, state.ball_vy)
    state.ball_vx += where(returned, 3 * offset / HALF_PADDLE + spin, 0.0)
    return returned


@kernel
def _score(state: State) -> None:
    state.aligned_steps += abs(state.ball_x - state.paddle) < HALF_PADDLE
    state.stalled = where(state.still_steps >= STALL_STEPS, 1.0, state.stalled)
    state.lost = state.done = state.ball_y > SIZE - RADIUS
    scored = state.ball_y < RADIUS
    if any_lane(scored):
        state.won += scored
        serve(state, scored, state.won)


@kernel
def follow(state: State, _constants: Constants, _observations: Rows, actions: Rows) -> None:
    offset = state.ball_x - state.paddle
    actions[0] = where(abs(offset) <= PLAYER_SPEED / 2, 0.0, where(offset > 0, 1.0, -1.0))
