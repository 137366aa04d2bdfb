"""Pong's rules and scripted controller. The field is 800 x 800, y down, and the player is at the bottom."""

import math

from neuroevo.kernels import EpisodeState, Mask, Record, Row, Rows, any_lane, clip, kernel, sin_cos, uniform, where

SIZE = 800.0
CENTRE = 400.0
RADIUS = 10.0
HALF_PADDLE = 50.0
PLAYER_LINE = 760.0
OPPONENT_LINE = 40.0
PLAYER_SPEED = 11.0
OPPONENT_SPEED = 12.0
SERVE_SPEED = 5.0
MAX_STEPS = 3600
STALL_STEPS = 240
PLAYER_SPIN = 0.5
OPPONENT_SPIN = 0.25
"""The share of a paddle's velocity that it passes on to the ball."""
EDGE_DEFLECTION = 3
"""The sideways speed that a ball gains from a paddle's very edge."""

FAIR, ARTICLE, LEAKY = range(3)
"""The choices of `inputs`."""
VX_SCALE = 20.0
VY_SCALE = 5.0
OFFSET_SCALE = 100.0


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
    """Serves from the centre towards the player, within 30 degrees of straight. Each point has its own angle."""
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
    observations[2] = state.ball_vx * (1 / VX_SCALE)
    observations[3] = state.ball_vy * (1 / VY_SCALE)
    observations[4] = (state.paddle - CENTRE) * (1 / CENTRE)
    if constants.inputs == FAIR:
        observations[5] = (state.ball_x - state.paddle) * (1 / OFFSET_SCALE)
    else:
        observations[5] = constants.opponent_visible * (state.opponent - CENTRE) * (1 / CENTRE)
        observations[6] = constants.opponent_visible * state.opponent_velocity * (1 / OPPONENT_SPEED)


@kernel
def _observe_as_article(state: State, observations: Rows) -> None:
    """Writes the article's inputs, with its own scales."""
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
    velocity = paddle_velocity(actions[0])
    _move_paddles(state, velocity)
    reached_player, reached_opponent = move_ball(state)
    if any_lane(reached_player | reached_opponent):
        state.returns += return_ball(state, reached_player, PLAYER_LINE, state.paddle, PLAYER_SPIN * velocity)
        return_ball(state, reached_opponent, OPPONENT_LINE, state.opponent, OPPONENT_SPIN * state.opponent_velocity)
    _score(state)


@kernel
def paddle_velocity(action: Row) -> Row:
    """The lowest three tenths of the action's range move left, the next three stay, and the rest move right."""
    choice = (action + 1) / 2
    return where(choice < 0.3, -PLAYER_SPEED, where(choice < 0.6, 0.0, PLAYER_SPEED))


@kernel
def moved_paddle(paddle: Row, velocity: Row) -> Row:
    """A paddle's next position. It stops at the walls."""
    return clip(paddle + velocity, HALF_PADDLE, SIZE - HALF_PADDLE)


@kernel
def _move_paddles(state: State, velocity: Row) -> None:
    paddle = moved_paddle(state.paddle, velocity)
    state.still_steps = where(paddle == state.paddle, state.still_steps + 1, 0.0)
    state.paddle = paddle
    state.opponent_velocity = clip(state.ball_x - state.opponent, -OPPONENT_SPEED, OPPONENT_SPEED)
    state.opponent = moved_paddle(state.opponent, state.opponent_velocity)


@kernel
def move_ball(state: State) -> tuple[Mask, Mask]:
    """Moves the ball, and returns whether it has just reached the player's line, and the opponent's."""
    x = state.ball_x + state.ball_vx
    state.ball_x = clip(x, RADIUS, SIZE - RADIUS)
    clear_of_walls = state.ball_x == x
    state.ball_vx = where(clear_of_walls, state.ball_vx, -state.ball_vx)

    previous_y = state.ball_y
    state.ball_y += state.ball_vy
    reached_player = (previous_y < PLAYER_LINE) & (state.ball_y >= PLAYER_LINE)
    reached_opponent = (previous_y > OPPONENT_LINE) & (state.ball_y <= OPPONENT_LINE)
    return reached_player, reached_opponent


@kernel
def return_ball(state: State, reached: Mask, line: float, paddle: Row, spin: Row) -> Mask:
    """Sends back a ball that has reached a line where the paddle is, and returns whether it did."""
    offset = state.ball_x - paddle
    returned = reached & (abs(offset) < HALF_PADDLE)
    state.ball_y = where(returned, line, state.ball_y)
    state.ball_vy = where(returned, -state.ball_vy, state.ball_vy)
    state.ball_vx += where(returned, EDGE_DEFLECTION * offset / HALF_PADDLE + spin, 0.0)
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
def close_gap(offset: Row) -> Row:
    """The action that moves a paddle towards a ball at this offset. It stays if a move would get no nearer."""
    direction = where(offset > 0, 1.0, -1.0)
    return where(abs(offset) <= PLAYER_SPEED / 2, 0.0, direction)


@kernel
def follow(state: State, _constants: Constants, _observations: Rows, actions: Rows) -> None:
    actions[0] = close_gap(state.ball_x - state.paddle)
