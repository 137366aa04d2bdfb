"""Herding, after aimlfun's "Using sheep because cats won't herd"."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field, PlainSerializer, PlainValidator, ValidationInfo

from neuroevo.kernels import CompiledScenario, EpisodeCounts, Floats, Settings, file_or_inline
from neuroevo.scenarios.herding import drawing, field, rear, rules
from neuroevo.scenarios.herding.course import SHIPPED, SIZE, Course, shipped_course
from neuroevo.scenarios.herding.grid import grid_constants

PROGRESS_REWARD = 1.0
SPEED_REWARD = 0.1


class Inputs(NamedTuple):
    code: int
    """What the kernels know this choice of inputs by."""
    names: tuple[str, ...]
    privileged: tuple[str, ...]
    """The scripted dogs that read more than these inputs tell."""


FLOCK_NAMES = ("dog_along", "dog_across", "stray_along", "stray_across", "waypoint_distance")
SECTOR_NAMES = tuple(f"sector_{number}" for number in range(rules.SECTORS))
INPUTS = {
    "flock": Inputs(rules.FLOCK_INPUTS, FLOCK_NAMES, privileged=()),
    "rear": Inputs(rules.REAR_INPUTS, rear.NAMES, privileged=("collect", "behind")),
    "article": Inputs(rules.ARTICLE_INPUTS, ("flock_x", "flock_y", "direction"), privileged=("collect",)),
    "sectors": Inputs(rules.SECTOR_INPUTS, (*SECTOR_NAMES, "direction"), privileged=("collect",)),
}


def _number_or_course(value: Any, info: ValidationInfo) -> int | Course:
    """Reads the `course` parameter.

    A file's course is kept whole, so that checkpoints, champions and workers never need the file.
    """
    is_path = isinstance(value, Path) or (isinstance(value, str) and not value.isdecimal())
    if is_path or isinstance(value, Mapping | Course):
        return file_or_inline(Course, value, info)
    if str(value) not in map(str, SHIPPED):
        raise ValueError(f"must be 1, 2, 3 or the path of a course file, not {value!r}")
    return int(value)


def _as_data(course: int | Course) -> Any:
    return course if isinstance(course, int) else course.model_dump(mode="json")


def article_rows() -> tuple[Floats, Floats]:
    """The article's training data, as observations and the actions that `behind` answers them with.

    There is a row for each whole degree of direction, with the dog on a grid within 140 of the flock.
    """
    offsets = np.arange(-139, 132, 10)
    x, y, degrees = (grid.ravel() for grid in np.meshgrid(offsets, offsets, np.arange(-179, 181)))
    observations = np.stack([-x / SIZE, -y / SIZE, degrees / 180], axis=1)
    angles = np.radians(degrees)
    actions = -rules.BEHIND / SIZE * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    near = np.hypot(x, y) <= 140
    return observations[near], actions[near]


class Herding(CompiledScenario):
    """Drive twenty sheep through a course into a pen."""

    class Params(Settings):
        course: Annotated[int | Course, PlainValidator(_number_or_course), PlainSerializer(_as_data)] = 1
        """1, 2, 3, the path of a course file, or a course written in place."""
        inputs: Literal["flock", "article", "sectors", "rear"] = "flock"
        """What the dog sees, and the frame of its actions."""
        feelers: int = Field(0, ge=0, le=32)
        """Further inputs: how near a fence is to the flock's centre, along evenly spaced rays."""

    name = "herding"
    actions = ("point_x", "point_y")
    metrics = ("penned", "all_penned", "steps")
    yes_or_no = ("all_penned",)
    bounds = {"penned": (0, 1)}
    shaping = ("progress",)
    scripted = {"collect": rules.collect, "behind": rules.behind}
    default_episodes = EpisodeCounts(8, 64, 400)
    max_steps = rules.MAX_STEPS
    State = field.State
    Constants = field.Constants
    reset = rules.reset
    observe = rules.observe
    step = rules.step
    draw = drawing.draw
    draw_paths = drawing.draw_paths
    towards = drawing.towards

    def __init__(self, params: Settings | None = None) -> None:
        super().__init__(params)
        course = self.params.course
        self.course: Course = shipped_course(course) if isinstance(course, int) else course
        inputs = INPUTS[self.params.inputs]
        feelers = [f"feeler_{number}" for number in range(self.params.feelers)]
        self.observations = [*inputs.names, *feelers]
        self.privileged = inputs.privileged
        if self.params.inputs == "article" and not feelers:
            self.datasets = {"article": article_rows}

    def constants(self) -> Mapping[str, Any]:
        return self._constants

    @cached_property
    def _constants(self) -> Mapping[str, Any]:
        origins, ends = np.array(self.course.segments()).transpose(1, 2, 0)  # Each is [x or y, fence].
        lengths = np.hypot(*(ends - origins))

        start_centre = np.mean(self.course.start, axis=0)
        pen_centre = np.mean(self.course.pen, axis=0)
        route = np.array([start_centre, *self.course.waypoints, pen_centre])
        legs = np.hypot(*np.diff(route, axis=0).T)
        way_left = np.cumsum(legs[::-1])[::-1]  # To the pen: from the start, and then from each waypoint.
        return {
            "inputs": INPUTS[self.params.inputs].code,
            "feelers": self.params.feelers,
            "start": self.course.start,
            "pen": self.course.pen,
            "fence_x": origins[0],
            "fence_y": origins[1],
            "fence_along_x": (ends[0] - origins[0]) / lengths,
            "fence_along_y": (ends[1] - origins[1]) / lengths,
            "fence_length": lengths,
            "waypoints": len(self.course.waypoints),
            "waypoint_x": route[1:-1, 0],
            "waypoint_y": route[1:-1, 1],
            "way_left": way_left[1:],
            "route_length": max(way_left[0], 1.0),
            **grid_constants(self.course),
        }

    def substrate(self) -> list[Floats] | None:
        """The sectors lie on a circle, and each action along its axis. Other inputs lie on a third axis."""
        if self.params.inputs != "sectors":
            return None
        angles = 2 * np.pi * np.arange(rules.SECTORS) / rules.SECTORS
        circle = np.stack([np.cos(angles), np.sin(angles), np.zeros(rules.SECTORS)], axis=1)
        other_inputs = 1 + self.params.feelers
        third_axis = np.outer(np.arange(1, other_inputs + 1) / other_inputs, [0, 0, 1])
        actions = np.eye(3)[:2]
        return [np.vstack([circle, third_axis]), actions]

    def fitness(self, metrics: Mapping[str, Any]) -> Any:
        time_saved = 1 - metrics["steps"] / self.max_steps
        return metrics["penned"] + PROGRESS_REWARD * metrics["progress"] + SPEED_REWARD * time_saved
