"""How the gunner looks: each shot, and the ship's course, up to their closest approach."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from neuroevo.kernels import Frame
from neuroevo.scenarios.canvas import FAINT, GOAL, INK, PLAYER, RIVAL, caption, disc, set_field
from neuroevo.scenarios.gunner.rules import HIT_RADIUS, MUZZLE, SHOT_SECONDS, SHOT_SPEED, SIZE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from neuroevo.scenarios.gunner import Gunner


def draw(game: Gunner, axes: Axes, frame: Frame) -> None:
    draw_paths(game, axes, [frame])


def draw_paths(game: Gunner, axes: Axes, frames: Sequence[Frame]) -> None:
    set_field(axes, (-0.6 * SIZE, 0.6 * SIZE), (0.6 * SIZE, -0.6 * SIZE))
    disc(axes, 0, 0, 20, PLAYER)
    for frame in frames:
        if not frame.done:
            _draw_shot(axes, frame)
    caption(axes, f"{frames[-1].hits:.0f} hits in {frames[-1].steps:.0f} shots")


def _draw_shot(axes: Axes, frame: Frame) -> None:
    ship, velocity = complex(frame.ship_x, frame.ship_y), complex(frame.ship_vx, frame.ship_vy)
    action = frame.actions[0]
    angle = np.angle(complex(*action)) if len(action) == 2 else np.angle(ship) + action[0] * np.pi / 2
    times = np.linspace(0, SHOT_SECONDS, 600)
    shot, course = (MUZZLE + SHOT_SPEED * times) * np.exp(1j * angle), ship + velocity * times
    end = int(np.argmin(np.abs(shot - course)))
    hit = abs(shot[end] - course[end]) <= HIT_RADIUS
    for path, colour in (shot, PLAYER), (course, FAINT):
        axes.plot(path.real[[0, end]], path.imag[[0, end]], color=colour, linewidth=1)
    disc(axes, ship.real, ship.imag, 8, INK)
    disc(axes, course[end].real, course[end].imag, HIT_RADIUS, GOAL if hit else RIVAL, 0.7)
