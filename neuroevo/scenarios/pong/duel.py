"""Pong with the player's paddle on both sides. A lost point does not end the match."""

from neuroevo.kernels import (
    CompiledScenario,
    EpisodeCounts,
    Mask,
    Record,
    Row,
    Rows,
    any_lane,
    clip,
    kernel,
    skip,
    uniform,
    where,
)
from neuroevo.scenarios.pong import drawing, rules
from neuroevo.scenarios.pong.rules import CENTRE, HALF_PADDLE, OPPONENT_LINE, PLAYER_LINE, PLAYER_SPEED, RADIUS, SIZE

OBSERVATIONS = ("ball_x", "ball_y", "ball_vx", "ball_vy", "paddle", "ball_offset", "opponent")
SEEN, OFFSET, OFFSET_SCALE = len(OBSERVATIONS), OBSERVATIONS.index("ball_offset"), 100.0


class DuelState(rules.State):
    score: Row


@kernel
def _serve(state: DuelState, serving: Mask) -> None:
    point = state.won + state.lost
    rules.serve(state, serving, point)
    state.ball_vy = where(serving & (uniform(state.seed, point, 1) < 0.5), -state.ball_vy, state.ball_vy)


@kernel
def reset(state: DuelState, _constants: Record) -> None:
    state.paddle = state.opponent = CENTRE
    _serve(state, state.steps == 0)


@kernel
def _observe_side(state: DuelState, observations: Rows, paddle: Row, opponent: Row, downwards: float) -> None:
    observations[0] = (state.ball_x - CENTRE) * (1 / CENTRE)
    observations[1] = (state.ball_y - CENTRE) * (downwards / CENTRE)
    observations[2], observations[3] = state.ball_vx * (1 / 20), state.ball_vy * (downwards / 5)
    observations[4], observations[6] = (paddle - CENTRE) * (1 / CENTRE), (opponent - CENTRE) * (1 / CENTRE)
    observations[OFFSET] = (state.ball_x - paddle) * (1 / OFFSET_SCALE)


@kernel
def observe(state: DuelState, _constants: Record, observations: Rows) -> None:
    _observe_side(state, observations, state.paddle, state.opponent, 1.0)
    _observe_side(state, skip(observations, SEEN), state.opponent, state.paddle, -1.0)


@kernel
def step(state: DuelState, _constants: Record, actions: Rows) -> None:
    ours, theirs, previous_y = rules.paddle_velocity(actions[0]), rules.paddle_velocity(actions[1]), state.ball_y
    state.paddle = clip(state.paddle + ours, HALF_PADDLE, SIZE - HALF_PADDLE)
    state.opponent = clip(state.opponent + theirs, HALF_PADDLE, SIZE - HALF_PADDLE)
    rules.move_ball(state)
    reached_us = (previous_y < PLAYER_LINE) & (state.ball_y >= PLAYER_LINE)
    reached_them = (previous_y > OPPONENT_LINE) & (state.ball_y <= OPPONENT_LINE)
    if any_lane(reached_us | reached_them):
        state.returns += rules.return_ball(state, reached_us, PLAYER_LINE, state.paddle, 0.5 * ours)
        rules.return_ball(state, reached_them, OPPONENT_LINE, state.opponent, 0.5 * theirs)
    won, lost = state.ball_y < RADIUS, state.ball_y > SIZE - RADIUS
    if any_lane(won | lost):
        state.won, state.lost = state.won + won, state.lost + lost
        state.score = state.won - state.lost
        _serve(state, won | lost)


@kernel
def follow(_state: DuelState, _constants: Record, observations: Rows, actions: Rows) -> None:
    offset = OFFSET_SCALE * observations[OFFSET]
    actions[0] = where(abs(offset) <= PLAYER_SPEED / 2, 0.0, where(offset > 0, 1.0, -1.0))


class PongDuel(CompiledScenario):
    """Play Pong for 3,600 steps against an opponent with the same paddle."""

    name = "pong-duel"
    sides = 2
    observations, actions = OBSERVATIONS, ("move",)
    metrics = ("score", "won", "lost", "returns")
    scripted = {"follow": follow}
    default_episodes = EpisodeCounts(8, 200, 1000)
    max_steps, fixed_length = rules.MAX_STEPS, True
    State = DuelState
    reset, observe, step = reset, observe, step
    draw, draw_paths, towards = drawing.draw, drawing.draw_paths, drawing.towards
