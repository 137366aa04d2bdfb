"""Herding, after aimlfun's "Using sheep because cats won't herd"."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, PlainSerializer, PlainValidator, ValidationInfo

from neuroevo.kernels import CompiledScenario, EpisodeCounts, Floats, Settings, file_or_inline
from neuroevo.scenarios.herding import drawing, field, rear, rules
from neuroevo.scenarios.herding.course import SHIPPED, SIZE, Course, shipped_course

PROGRESS_REWARD, SPEED_REWARD = 1.0, 0.1
INPUTS = {
    "flock": (
        rules.FLOCK_INPUTS,
        ("dog_along", "dog_across", "stray_along", "stray_across", "waypoint_distance"),
    ),
    "rear": (rules.REAR_INPUTS, rear.NAMES),
    "article": (rules.ARTICLE_INPUTS, ("flock_x", "flock_y", "direction")),
    "sectors": (rules.SECTOR_INPUTS, (*(f"sector_{n}" for n in range(rules.SECTORS)), "direction")),
}


def _number_or_course(value: Any, info: ValidationInfo) -> int | Course:
    """A file's course is kept whole, so that checkpoints, champions and workers never need the file."""
    if isinstance(value, Mapping | Course | Path) or (isinstance(value, str) and not value.isdecimal()):
        return file_or_inline(Course, value, info)
    if str(value) not in map(str, SHIPPED):
        raise ValueError(f"must be 1, 2, 3 or the path of a course file, not {value!r}")
    return int(value)


def _as_data(course: int | Course) -> Any:
    return course if isinstance(course, int) else course.model_dump(mode="json")


def article_rows() -> tuple[Floats, Floats]:
    """The article's lessons from `behind`: each whole degree, with the dog on a grid within 140 of the flock."""
    offsets = np.arange(-139, 132, 10)
    x, y, degrees = (grid.ravel() for grid in np.meshgrid(offsets, offsets, np.arange(-179, 181)))
    near, angles = np.hypot(x, y) <= 140, np.radians(degrees)
    actions = -rules.BEHIND / SIZE * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return np.stack([-x / SIZE, -y / SIZE, degrees / 180], axis=1)[near], actions[near]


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
    yes_or_no, bounds = ("all_penned",), {"penned": (0, 1)}
    shaping = ("progress",)
    scripted = {"collect": rules.collect, "behind": rules.behind}
    default_episodes = EpisodeCounts(8, 64, 400)
    max_steps = rules.MAX_STEPS
    State, Constants = field.State, field.Constants
    reset, observe, step = rules.reset, rules.observe, rules.step
    draw, draw_paths, towards = drawing.draw, drawing.draw_paths, drawing.towards

    def __init__(self, params: Settings | None = None) -> None:
        super().__init__(params)
        course, inputs = self.params.course, self.params.inputs
        self.course = shipped_course(course) if isinstance(course, int) else course
        self.observations = [*INPUTS[inputs][1], *(f"feeler_{n}" for n in range(self.params.feelers))]
        self.privileged = () if inputs == "flock" else ("collect", "behind") if inputs == "rear" else ("collect",)
        self.datasets = {"article": article_rows} if inputs == "article" and not self.params.feelers else {}

    def constants(self) -> Mapping[str, Any]:
        return self._constants

    @cached_property
    def _constants(self) -> Mapping[str, Any]:
        origins, ends = np.array(self.course.segments()).transpose(1, 2, 0)
        lengths = np.hypot(*(ends - origins))
        route = np.array([np.mean(self.course.start, axis=0), *self.course.waypoints, np.mean(self.course.pen, axis=0)])
        way_left = np.cumsum(np.hypot(*np.diff(route, axis=0).T)[::-1])[::-1]
        return {
            "inputs": INPUTS[self.params.inputs][0],
            "feelers": self.params.feelers,
            "start": self.course.start,
            "pen": self.course.pen,
            "fences": len(lengths),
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
        }

    def substrate(self) -> list[Floats] | None:
        """The sectors lie on a circle, and each action along its axis. Other inputs lie on a third axis."""
        if self.params.inputs != "sectors":
            return None
        angles, others = 2 * np.pi * np.arange(rules.SECTORS) / rules.SECTORS, 1 + self.params.feelers
        circle = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)
        return [np.vstack([circle, np.outer(np.arange(1, others + 1) / others, [0, 0, 1])]), np.eye(3)[:2]]

    def fitness(self, metrics: Mapping[str, Any]) -> Any:
        time_saved = 1 - metrics["steps"] / self.max_steps
        return metrics["penned"] + PROGRESS_REWARD * metrics["progress"] + SPEED_REWARD * time_saved
