"""How the gunner looks: each shot, and the ship's course, up to their closest approach."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from neuroevo.kernels import CompiledScenario, Frame
from neuroevo.scenarios.canvas import FAINT, GOAL, INK, PLAYER, RIVAL, caption, disc, set_field
from neuroevo.scenarios.gunner.rules import HIT_RADIUS, MUZZLE, SHOT_SECONDS, SHOT_SPEED, SIZE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

HALF_VIEW = 0.6 * SIZE
SAUCER_RADIUS = 20
SHIP_RADIUS = 8
MOMENTS = 600
"""The closest approach is looked for at this many moments of a shot's flight."""


def draw(game: CompiledScenario, axes: Axes, frame: Frame) -> None:
    draw_paths(game, axes, [frame])


def draw_paths(game: CompiledScenario, axes: Axes, frames: Sequence[Frame]) -> None:
    set_field(axes, x=(-HALF_VIEW, HALF_VIEW), y=(HALF_VIEW, -HALF_VIEW))
    disc(axes, 0, 0, SAUCER_RADIUS, PLAYER)
    for frame in frames:
        if not frame.done:
            _draw_shot(axes, frame)
    caption(axes, f"{frames[-1].hits:.0f} hits in {frames[-1].steps:.0f} shots")


def _draw_shot(axes: Axes, frame: Frame) -> None:
    """Draws one shot and its ship. Points are complex numbers here."""
    ship = complex(frame.ship_x, frame.ship_y)
    velocity = complex(frame.ship_vx, frame.ship_vy)
    action = frame.actions[0]
    has_world_inputs = len(action) == 2
    angle = np.angle(complex(*action)) if has_world_inputs else np.angle(ship) + action[0] * np.pi / 2

    times = np.linspace(0, SHOT_SECONDS, MOMENTS)
    shot = (MUZZLE + SHOT_SPEED * times) * np.exp(1j * angle)
    course = ship + velocity * times
    closest = int(np.argmin(np.abs(shot - course)))
    hit = abs(shot[closest] - course[closest]) <= HIT_RADIUS

    for path, colour in (shot, PLAYER), (course, FAINT):
        axes.plot(path.real[[0, closest]], path.imag[[0, closest]], color=colour, linewidth=1)
    disc(axes, ship.real, ship.imag, SHIP_RADIUS, INK)
    disc(axes, course[closest].real, course[closest].imag, HIT_RADIUS, GOAL if hit else RIVAL, alpha=0.7)
