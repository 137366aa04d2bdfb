"""The `encoding` section of a config."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, field_validator

from neuroevo.errors import InputError
from neuroevo.numerics.arrays import Floats
from neuroevo.settings.model import Settings

MOST_NODES = 10_000
MOST_AXES = 3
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
    """Returns the points of an even grid over -1..1, as [node, axis]."""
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
    """Where the CPPN's output is weaker than this, there is no link."""
    most_weight: float = Field(3.0, gt=0, le=1000)
    """The weight of a link for which the CPPN's output is 1."""

    def coordinates(self, scenario: Any) -> list[Floats]:
        """Returns each layer's coordinates, as [node, axis]. An axis that a layer lacks is 0."""
        input_count = len(scenario.observations)
        output_count = len(scenario.actions)
        own_layers = scenario.substrate() or [_grid_points([input_count]), _grid_points([output_count])]
        layers = self._layers(own_layers)

        for end, layer, count in (("first", layers[0], input_count), ("last", layers[-1], output_count)):
            if len(layer) != count:
                raise InputError(f"the {end} layer has {len(layer)} nodes, and {scenario.name} needs {count}.")

        axes = max(len(point) for layer in layers for point in layer)
        return [_padded(layer, axes) for layer in layers]

    def _layers(self, own_layers: Sequence[Floats]) -> list[Any]:
        """Returns each layer's points, with the scenario's own in place of `inputs` and `outputs`."""
        layers: list[Any] = []
        for layer in self.substrate:
            if layer == "inputs":
                layers.append(own_layers[0])
            elif layer == "outputs" and len(self.substrate) == 2:
                # The config names no hidden layers, so any that the scenario has come along.
                layers.extend(own_layers[1:])
            elif layer == "outputs":
                layers.append(own_layers[-1])
            elif isinstance(layer, Grid):
                layers.append(_grid_points(layer.grid))
            else:
                layers.append(layer)
        return layers


def _padded(layer: Any, axes: int) -> Floats:
    """Returns a layer's points as an array, with zeros for the axes that they lack."""
    points = np.zeros((len(layer), axes))
    for index, point in enumerate(layer):
        points[index, : len(point)] = point
    return points
