"""The deceptive mazes of Lehman and Stanley 2011."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator, ValidationInfo

from neuroevo.kernels import CompiledScenario, EpisodeCounts, Settings, file_or_inline
from neuroevo.scenarios.maze import drawing, rules
from neuroevo.scenarios.maze.maps import SHIPPED, Map


def _name_or_map(value: Any, info: ValidationInfo) -> str | Map:
    """Reads the `map` parameter.

    A file's map is kept whole, so that checkpoints, champions and workers never need the file.
    """
    if isinstance(value, str) and value.strip().lower() in SHIPPED:
        return value.strip().lower()
    if isinstance(value, str) and value.isalpha():
        raise ValueError(f"must be {', '.join(SHIPPED)} or the path of a map's file, not '{value}'")
    return file_or_inline(Map, value, info)


def _as_data(value: str | Map) -> Any:
    return value if isinstance(value, str) else value.model_dump(mode="json")


class Maze(CompiledScenario):
    """Drive a robot to a goal, where heading straight for it leads into a dead end."""

    class Params(Settings):
        map: Annotated[str | Map, PlainValidator(_name_or_map), PlainSerializer(_as_data)] = "hard"
        """`medium`, `hard`, the path of a map's file, or a map written in place."""

    name = "maze"
    observations = (
        "wall_left",
        "wall_half_left",
        "wall_ahead",
        "wall_half_right",
        "wall_right",
        "wall_behind",
        "goal_ahead",
        "goal_right",
        "goal_behind",
        "goal_left",
    )
    actions = ("turn", "accelerate")
    metrics = ("solved", "distance", "x", "y")
    yes_or_no = ("solved",)
    default_episodes = EpisodeCounts(1, 1, 1)
    max_steps = rules.MAX_STEPS
    State = rules.State
    Constants = rules.Constants
    reset = rules.reset
    observe = rules.observe
    step = rules.step
    draw = drawing.draw
    draw_paths = drawing.draw_paths
    draw_map = drawing.draw_map

    def __init__(self, params: Settings | None = None) -> None:
        super().__init__(params)
        chosen = self.params.map
        self.map: Map = Map.model_validate(SHIPPED[chosen]) if isinstance(chosen, str) else chosen
        x_range, y_range = self.map.ranges
        self.bounds = {"x": x_range, "y": y_range}

    def constants(self) -> Mapping[str, Any]:
        origins, ends = np.array(self.map.segments()).transpose(1, 2, 0)  # Each is [x or y, wall].
        lengths = np.hypot(*(ends - origins))
        return {
            "start": self.map.start,
            "goal": self.map.goal,
            "walls": len(lengths),
            "wall_x": origins[0],
            "wall_y": origins[1],
            "along_x": (ends[0] - origins[0]) / lengths,
            "along_y": (ends[1] - origins[1]) / lengths,
            "wall_length": lengths,
        }

    def fitness(self, metrics: Mapping[str, Any]) -> Any:
        diagonal = math.dist(*self.map.border)
        return 1 - metrics["distance"] / diagonal
