"""Pong with the player's paddle on both sides. A lost point does not end the match."""

from neuroevo.kernels import (
    CompiledScenario,
    EpisodeCounts,
    Mask,
    Record,
    Row,
    Rows,
    any_lane,
    kernel,
    skip,
    uniform,
    where,
)
from neuroevo.scenarios.pong import drawing, rules
from neuroevo.scenarios.pong.rules import (
    CENTRE,
    OFFSET_SCALE,
    OPPONENT_LINE,
    PLAYER_LINE,
    PLAYER_SPIN,
    RADIUS,
    SIZE,
    VX_SCALE,
    VY_SCALE,
)

OBSERVATIONS = ("ball_x", "ball_y", "ball_vx", "ball_vy", "paddle", "ball_offset", "opponent")
OBSERVATIONS_PER_SIDE = len(OBSERVATIONS)
BALL_OFFSET = OBSERVATIONS.index("ball_offset")


class DuelState(rules.State):
    score: Row


@kernel
def _serve(state: DuelState, serving: Mask) -> None:
    """Serves as Pong does, but towards either side."""
    point = state.won + state.lost
    rules.serve(state, serving, point)
    upwards = uniform(state.seed, point, 1) < 0.5
    state.ball_vy = where(serving & upwards, -state.ball_vy, state.ball_vy)


@kernel
def reset(state: DuelState, _constants: Record) -> None:
    state.paddle = state.opponent = CENTRE
    _serve(state, state.steps == 0)


@kernel
def _observe_side(state: DuelState, observations: Rows, paddle: Row, opponent: Row, downwards: float) -> None:
    """Each side sees itself at the bottom: `downwards` is 1 for the first, and -1 for the second."""
    observations[0] = (state.ball_x - CENTRE) * (1 / CENTRE)
    observations[1] = (state.ball_y - CENTRE) * (downwards / CENTRE)
    observations[2] = state.ball_vx * (1 / VX_SCALE)
    observations[3] = state.ball_vy * (downwards / VY_SCALE)
    observations[4] = (paddle - CENTRE) * (1 / CENTRE)
    observations[5] = (state.ball_x - paddle) * (1 / OFFSET_SCALE)
    observations[6] = (opponent - CENTRE) * (1 / CENTRE)


@kernel
def observe(state: DuelState, _constants: Record, observations: Rows) -> None:
    _observe_side(state, observations, state.paddle, state.opponent, 1.0)
    _observe_side(state, skip(observations, OBSERVATIONS_PER_SIDE), state.opponent, state.paddle, -1.0)


@kernel
def step(state: DuelState, _constants: Record, actions: Rows) -> None:
    our_velocity = rules.paddle_velocity(actions[0])
    their_velocity = rules.paddle_velocity(actions[1])
    state.paddle = rules.moved_paddle(state.paddle, our_velocity)
    state.opponent = rules.moved_paddle(state.opponent, their_velocity)

    reached_us, reached_them = rules.move_ball(state)
    if any_lane(reached_us | reached_them):
        state.returns += rules.return_ball(state, reached_us, PLAYER_LINE, state.paddle, PLAYER_SPIN * our_velocity)
        rules.return_ball(state, reached_them, OPPONENT_LINE, state.opponent, PLAYER_SPIN * their_velocity)
    _score(state)


@kernel
def _score(state: DuelState) -> None:
    won = state.ball_y < RADIUS
    lost = state.ball_y > SIZE - RADIUS
    if any_lane(won | lost):
        state.won += won
        state.lost += lost
        state.score = state.won - state.lost
        _serve(state, won | lost)


@kernel
def follow(_state: DuelState, _constants: Record, observations: Rows, actions: Rows) -> None:
    actions[0] = rules.close_gap(OFFSET_SCALE * observations[BALL_OFFSET])


class PongDuel(CompiledScenario):
    """Play Pong for 3,600 steps against an opponent with the same paddle."""

    name = "pong-duel"
    sides = 2
    observations = OBSERVATIONS
    actions = ("move",)
    metrics = ("score", "won", "lost", "returns")
    scripted = {"follow": follow}
    default_episodes = EpisodeCounts(8, 200, 1000)
    max_steps = rules.MAX_STEPS
    fixed_length = True
    State = DuelState
    reset = reset
    observe = observe
    step = step
    draw = drawing.draw
    draw_paths = drawing.draw_paths
    towards = drawing.towards
