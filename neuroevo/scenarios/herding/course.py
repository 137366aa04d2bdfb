"""Herding courses: the shipped ones, and users' YAML files."""

from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

from pydantic import field_validator, model_validator

from neuroevo.kernels import Settings, file_or_inline

SIZE = 300.0
EDGE_LOW = 2.0
EDGE_HIGH = 297.0
"""The boundary fence runs along these two values of x, and of y."""
BOUNDARY_FENCES = 4
"""The first of a course's segments are the boundary."""
MAX_FENCES = 256
MAX_WAYPOINTS = 64
SHIPPED = (1, 2, 3)

Point = tuple[float, float]
Box = tuple[Point, Point]


def _refuse_outside(points: Any, low: float, high: float, what: str) -> None:
    for x, y in points:
        if not (low <= x <= high and low <= y <= high):
            raise ValueError(f"({x:g}, {y:g}) is outside the field. Keep {what} within {low:g} to {high:g}")


class Course(Settings):
    start: Box
    """Opposite corners of the box where the sheep start."""
    pen: Box
    """Opposite corners of the pen. Fences around it are listed with the others."""
    fences: tuple[tuple[Point, ...], ...] = ()
    """Polylines. The field's own boundary is added."""
    waypoints: tuple[Point, ...]
    """The way from the start to the pen."""

    @field_validator("start", "pen")
    @classmethod
    def _ordered(cls, box: Box) -> Box:
        _refuse_outside(box, 0, SIZE, "its corners")
        xs, ys = zip(*box, strict=True)
        left, right = sorted(xs)
        top, bottom = sorted(ys)
        if left == right or top == bottom:
            raise ValueError("the box has no area. Give two opposite corners")
        return (left, top), (right, bottom)

    @field_validator("fences")
    @classmethod
    def _lines(cls, fences: tuple[tuple[Point, ...], ...]) -> tuple[tuple[Point, ...], ...]:
        for number, fence in enumerate(fences, 1):
            if len(set(fence)) < 2:
                raise ValueError(f"fence {number} needs at least two different points")
            _refuse_outside(fence, 0, SIZE, "fences")
        return fences

    @field_validator("waypoints")
    @classmethod
    def _route(cls, waypoints: tuple[Point, ...]) -> tuple[Point, ...]:
        if not 1 <= len(waypoints) <= MAX_WAYPOINTS:
            raise ValueError(f"give 1 to {MAX_WAYPOINTS} waypoints, not {len(waypoints)}")
        _refuse_outside(waypoints, EDGE_LOW, EDGE_HIGH, "waypoints")
        return waypoints

    @model_validator(mode="after")
    def _playable(self) -> Self:
        _refuse_outside(self.start, EDGE_LOW, EDGE_HIGH, "the start box")
        if len(self.segments()) > MAX_FENCES:
            raise ValueError(f"the limit is {MAX_FENCES} fence segments, the boundary's four included")
        return self

    def segments(self) -> list[tuple[Point, Point]]:
        """The straight pieces of all fences, with the boundary's four first."""
        low = EDGE_LOW
        high = EDGE_HIGH
        boundary = ((low, low), (high, low), (high, high), (low, high), (low, low))
        segments = []
        for fence in (boundary, *self.fences):
            segments += [(start, end) for start, end in pairwise(fence) if start != end]
        return segments


@cache
def shipped_course(number: int) -> Course:
    return file_or_inline(Course, Path(__file__).parent / "courses" / f"{number}.yaml")
