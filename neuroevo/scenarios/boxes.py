"""Finding the larger of two boxes, as in Stanley, D'Ambrosio and Gauci 2009."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import field_validator

from neuroevo.kernels import EpisodeCounts, Floats, Frame, OneStepScenario, Settings
from neuroevo.scenarios.canvas import PLAYER, caption

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CELLS = 11
"""Along each side of the field, whatever the resolution."""
GAP = 5
"""From the small box's centre to the large one's, in cells."""
RESOLUTIONS = (11, 33, 55)
DIRECTIONS = np.array([(0, 1), (1, 0), (1, 1)])
SMALL_HALF_SIDE = 0.5
LARGE_HALF_SIDE = 1.5


class Boxes(OneStepScenario):
    """Point at the centre of the larger of two boxes in a picture. It is HyperNEAT's own test."""

    class Params(Settings):
        resolution: int = CELLS
        """Pixels along a side: 11, 33 or 55. The boxes grow with it, and `error` stays in cells of 11 x 11."""

        @field_validator("resolution")
        @classmethod
        def _odd_multiple(cls, resolution: int) -> int:
            if resolution not in RESOLUTIONS:
                raise ValueError("must be 11, 33 or 55, so that each box has a pixel at its centre")
            return resolution

    name = "boxes"
    metrics = ("error", "exact")
    higher_is_better = False
    yes_or_no = ("exact",)
    bounds = {"error": (0, np.inf)}
    shaping = ("squared_error",)
    default_episodes = EpisodeCounts(75, 300, 1000)

    def __init__(self, params: Settings | None = None) -> None:
        super().__init__(params)
        side = self.params.resolution
        rows_and_columns = np.indices((side, side)).reshape(2, -1).T
        self._pixels = (rows_and_columns + 0.5) * CELLS / side - 0.5
        """Each pixel's centre, in cells."""
        self.observations = [f"pixel_{row}_{column}" for row, column in rows_and_columns]
        self.actions = [f"at_{row}_{column}" for row, column in rows_and_columns]

    def _centres(self, seeds: Floats) -> tuple[Floats, Floats]:
        """The centres of the small and of the large box, each as [episode, row and column].

        The large box is five cells from the small one, across the edge if need be, and always whole.
        """
        layout = seeds.astype(np.int64) % (len(DIRECTIONS) * CELLS**2)
        row, column, direction = np.unravel_index(layout, (CELLS, CELLS, len(DIRECTIONS)))
        small = np.stack([row, column], axis=1)
        large = np.clip((small + GAP * DIRECTIONS[direction]) % CELLS, 1, CELLS - 2)
        return small.astype(float), large.astype(float)

    def _covered(self, centres: Floats, half_side: float) -> Any:
        """Which pixels a box covers, as [episode, pixel]."""
        return np.abs(self._pixels - centres[:, None]).max(axis=2) < half_side

    def observe(self, seeds: Floats) -> Floats:
        small, large = self._centres(seeds)
        return np.array(self._covered(small, SMALL_HALF_SIDE) | self._covered(large, LARGE_HALF_SIDE), float)

    def measure(self, seeds: Floats, outputs: Floats, squared_weights: Floats) -> Mapping[str, Any]:
        _, large = self._centres(seeds)
        pointed_at = self._pixels[outputs.argmax(axis=2)]
        error = np.linalg.norm(pointed_at - large, axis=2)
        return {"error": error, "exact": error < 0.5, "squared_error": error**2}

    def fitness(self, metrics: Mapping[str, Any]) -> Any:
        return -metrics["squared_error"]

    def substrate(self) -> list[Floats]:
        """The observations and the actions lie on the same grid, whose outermost cells are at -1 and 1."""
        layer = self._pixels / (CELLS // 2) - 1
        return [layer, layer]

    def draw(self, axes: Axes, frame: Frame) -> None:
        side = self.params.resolution
        row, column = divmod(int(frame.actions[0].argmax()), side)
        axes.imshow(frame.observations[0].reshape(side, side), cmap="Greys", vmax=1.5)
        axes.plot(column, row, "X", color=PLAYER, markersize=12, markeredgecolor="white")
        axes.set(xticks=[], yticks=[])
        caption(axes, "the cross marks the largest output")
