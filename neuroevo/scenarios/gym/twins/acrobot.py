"""The twin of Acrobot, with the equations in Sutton and Barto's book. Both links have unit length, mass and inertia."""

import math
from typing import Annotated, Any

from neuroevo.kernels import Row, Rows, any_lane, clip, kernel, where
from neuroevo.numerics.compiler import subroutine
from neuroevo.scenarios.gym.twins.native import cos, sin, single, squared
from neuroevo.scenarios.gym.twins.twin import Twin, TwinState, choice

GRAVITY = 9.8
CENTRE = 0.5
"""How far a link's centre of mass lies from its joint."""
SECONDS = 0.2
MOST_SHOULDER_SPIN = 4 * math.pi
MOST_ELBOW_SPIN = 9 * math.pi
GOAL_HEIGHT = 1.0

Motion = tuple[Row, Row, Row, Row]
"""The angles of the shoulder and the elbow and then their spins, or how fast those four change."""


class State(TwinState):
    seen: Annotated[Rows, 6]
    shoulder: Row
    elbow: Row
    shoulder_spin: Row
    elbow_spin: Row


@subroutine
def _rates(motion: Motion, torque: Row) -> Motion:
    shoulder, elbow, shoulder_spin, elbow_spin = motion
    sine = sin(elbow)
    cosine = cos(elbow)
    whole_inertia = CENTRE**2 + (1 + CENTRE**2 + 2 * CENTRE * cosine) + 1 + 1
    shared_inertia = CENTRE**2 + CENTRE * cosine + 1

    elbow_load = CENTRE * GRAVITY * cos(shoulder + elbow - math.pi / 2)
    centrifugal = CENTRE * squared(elbow_spin) * sine
    coriolis = 2 * CENTRE * elbow_spin * shoulder_spin * sine
    weight = (CENTRE + 1) * GRAVITY * cos(shoulder - math.pi / 2)
    shoulder_load = -centrifugal - coriolis + weight + elbow_load

    whip = CENTRE * squared(shoulder_spin) * sine
    elbow_torque = torque + shared_inertia / whole_inertia * shoulder_load - whip - elbow_load
    elbow_change = elbow_torque / (CENTRE**2 + 1 - squared(shared_inertia) / whole_inertia)
    shoulder_change = -(shared_inertia * elbow_change + shoulder_load) / whole_inertia
    return shoulder_spin, elbow_spin, shoulder_change, elbow_change


@kernel
def _plus(first: Motion, factor: float, second: Motion) -> Motion:
    """Returns first + factor * second."""
    return (
        first[0] + factor * second[0],
        first[1] + factor * second[1],
        first[2] + factor * second[2],
        first[3] + factor * second[3],
    )


@kernel
def _runge_kutta(motion: Motion, torque: Row) -> Motion:
    k1 = _rates(motion, torque)
    k2 = _rates(_plus(motion, SECONDS / 2, k1), torque)
    k3 = _rates(_plus(motion, SECONDS / 2, k2), torque)
    k4 = _rates(_plus(motion, SECONDS, k3), torque)
    weighted = _plus(_plus(_plus(k1, 2.0, k2), 2.0, k3), 1.0, k4)
    return _plus(motion, SECONDS / 6, weighted)


@kernel
def _wrapped(angle: Row) -> Row:
    """Brings an angle within half a turn of 0, a turn at a time."""
    while any_lane(abs(angle) > math.pi):
        angle = where(angle > math.pi, angle - 2 * math.pi, where(angle < -math.pi, angle + 2 * math.pi, angle))
    return angle


@kernel
def step(state: State, _constants: Any, outputs: Rows) -> None:
    torque = choice(outputs, 3) - 1
    before = (state.shoulder, state.elbow, state.shoulder_spin, state.elbow_spin)
    shoulder, elbow, shoulder_spin, elbow_spin = _runge_kutta(before, torque)
    state.shoulder = _wrapped(shoulder)
    state.elbow = _wrapped(elbow)
    state.shoulder_spin = clip(shoulder_spin, -MOST_SHOULDER_SPIN, MOST_SHOULDER_SPIN)
    state.elbow_spin = clip(elbow_spin, -MOST_ELBOW_SPIN, MOST_ELBOW_SPIN)

    shoulder_cosine = cos(state.shoulder)
    is_up = -shoulder_cosine - cos(state.elbow + state.shoulder) > GOAL_HEIGHT
    state.done = is_up
    state.reward += where(is_up, 0.0, -1.0)
    state.seen[0] = single(shoulder_cosine)
    state.seen[1] = single(sin(state.shoulder))
    state.seen[2] = single(cos(state.elbow))
    state.seen[3] = single(sin(state.elbow))
    state.seen[4] = single(state.shoulder_spin)
    state.seen[5] = single(state.elbow_spin)


class Acrobot(Twin):
    State = State
    step = step
    assumes = {
        "dt": SECONDS,
        "LINK_LENGTH_1": 1,
        "LINK_MASS_1": 1,
        "LINK_MASS_2": 1,
        "LINK_MOI": 1,
        "LINK_COM_POS_1": CENTRE,
        "LINK_COM_POS_2": CENTRE,
        "MAX_VEL_1": MOST_SHOULDER_SPIN,
        "MAX_VEL_2": MOST_ELBOW_SPIN,
        "AVAIL_TORQUE": [-1, 0, 1],
        "torque_noise_max": 0,
        "book_or_nips": "book",
    }

    def fields_after_reset(self, env: Any) -> dict[str, Any]:
        return dict(zip(("shoulder", "elbow", "shoulder_spin", "elbow_spin"), env.state, strict=True))
