"""The `encoding` section of a config."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, field_validator

from neuroevo.errors import InputError
from neuroevo.numerics.arrays import Floats
from neuroevo.settings.model import Settings

MOST_NODES, MOST_AXES = 10_000, 3
Point = Annotated[list[Annotated[float, Field(ge=-1e6, le=1e6)]], Field(min_length=1, max_length=MOST_AXES)]


class Grid(Settings):
    grid: Annotated[list[Annotated[int, Field(ge=1)]], Field(min_length=1, max_length=MOST_AXES)]

    @field_validator("grid")
    @classmethod
    def _within_limit(cls, grid: list[int]) -> list[int]:
        if math.prod(grid) > MOST_NODES:
            raise ValueError(f"a layer is limited to {MOST_NODES:,} nodes")
        return grid


def _grid_points(shape: Sequence[int]) -> Floats:
    axes = [np.linspace(-1, 1, count) if count > 1 else np.zeros(1) for count in shape]
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(shape))


class HyperNeatSettings(Settings):
    use: Literal["hyperneat"] = "hyperneat"
    """The only encoding beside the direct one."""
    substrate: list[Literal["inputs", "outputs"] | Grid | Annotated[list[Point], Field(min_length=1)]] = Field(
        ["inputs", "outputs"], min_length=2, max_length=10
    )
    """The layers in order. Each is a list of points, `{grid: [rows, columns]}`, or `inputs` or `outputs` for the
    scenario's own coordinates. Where it has none, those lie on a line."""
    threshold: float = Field(0.2, ge=0, lt=1)
    """A pattern that is weaker than this gives no link."""
    most_weight: float = Field(3.0, gt=0, le=1000)
    """The weight where the pattern is 1."""

    def coordinates(self, scenario: Any) -> list[Floats]:
        """Each layer's, as [node, axis]. An axis that a layer lacks is 0."""
        counts = len(scenario.observations), len(scenario.actions)
        own = scenario.substrate() or [_grid_points([count]) for count in counts]
        layers: list[Any] = []
        for layer in self.substrate:
            if isinstance(layer, str):
                layers += [own[0]] if layer == "inputs" else own[1:] if len(self.substrate) == 2 else [own[-1]]
            else:
                layers.append(_grid_points(layer.grid) if isinstance(layer, Grid) else layer)
        for end, layer, count in zip(("first", "last"), (layers[0], layers[-1]), counts, strict=True):
            if len(layer) != count:
                raise InputError(f"the {end} layer has {len(layer)} nodes, and {scenario.name} needs {count}.")
        axes = max(len(point) for layer in layers for point in layer)
        return [np.array([[*point, *[0] * (axes - len(point))] for point in layer], float) for layer in layers]
