"""A maze's walls, start and goal. The two that ship are those of Lehman and Stanley 2011."""

from itertools import pairwise
from typing import Annotated, Self, TypeAlias

from pydantic import Field, model_validator

from neuroevo.kernels import Settings

MAX_WALLS = 200
RADIUS = 8.0
"""The robot's radius."""

Coordinate: TypeAlias = Annotated[float, Field(ge=-1e6, le=1e6)]
Point: TypeAlias = tuple[Coordinate, Coordinate]


def _distance_to_wall(point: Point, first: Point, second: Point) -> float:
    """The distance from a point to the nearest place on the wall from `first` to `second`."""
    along = complex(*second) - complex(*first)
    to_point = complex(*point) - complex(*first)
    share_of_wall = min(max((to_point / along).real, 0), 1)
    return abs(to_point - along * share_of_wall)


class Map(Settings):
    border: tuple[Point, Point]
    """Two opposite corners."""
    start: Point
    goal: Point
    walls: list[tuple[Point, Point]] = Field([], max_length=MAX_WALLS)
    """Each from one end to the other."""

    @property
    def ranges(self) -> list[tuple[float, float]]:
        """The lowest and highest x inside the border, and then the same for y."""
        return [(min(ends), max(ends)) for ends in zip(*self.border, strict=True)]

    def segments(self) -> list[tuple[Point, Point]]:
        """The border's four sides, and then the walls."""
        (left, right), (top, bottom) = self.ranges
        outline = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
        return [*pairwise(outline), *self.walls]

    @model_validator(mode="after")
    def _playable(self) -> Self:
        (left, right), (top, bottom) = self.ranges
        for name, (x, y) in (("start", self.start), ("goal", self.goal)):
            if not (left < x < right and top < y < bottom):
                raise ValueError(f"the {name} must lie inside the border")
        for first, second in self.segments():
            if first == second:
                raise ValueError(f"the wall at {list(first)} has no length")
            if _distance_to_wall(self.start, first, second) < RADIUS:
                raise ValueError(f"the start must be at least {RADIUS:g} from every wall, or the robot cannot move")
        return self


SHIPPED = {
    "medium": {
        "border": [(5, 5), (295, 135)],
        "start": (30, 22),
        "goal": (270, 100),
        "walls": [
            [(241, 135), (58, 65)],
            [(114, 5), (73, 42)],
            [(130, 91), (107, 46)],
            [(196, 5), (139, 51)],
            [(219, 125), (182, 63)],
            [(267, 5), (214, 63)],
            [(271, 135), (237, 88)],
        ],
    },
    "hard": {
        "border": [(5, 5), (200, 200)],
        "start": (36, 184),
        "goal": (31, 20),
        "walls": [
            [(5, 49), (57, 53)],
            [(56, 54), (56, 157)],
            [(57, 106), (158, 162)],
            [(77, 200), (108, 164)],
            [(5, 80), (33, 121)],
            [(200, 146), (87, 91)],
            [(56, 55), (133, 30)],
        ],
    },
}
