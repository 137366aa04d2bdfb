"""A maze's walls, start and goal. The two that ship are those of Lehman and Stanley 2011."""

from typing import Annotated, Self, TypeAlias

from pydantic import Field, model_validator

from neuroevo.kernels import Settings

MAX_WALLS, RADIUS = 200, 8.0
Coordinate: TypeAlias = Annotated[float, Field(ge=-1e6, le=1e6)]
Point: TypeAlias = tuple[Coordinate, Coordinate]


class Map(Settings):
    border: tuple[Point, Point]
    """Two opposite corners."""
    start: Point
    goal: Point
    walls: list[tuple[Point, Point]] = Field([], max_length=MAX_WALLS)
    """Each from one end to the other."""

    @property
    def ranges(self) -> list[tuple[float, float]]:
        """Of x and of y."""
        return [(min(ends), max(ends)) for ends in zip(*self.border, strict=True)]

    def segments(self) -> list[tuple[Point, Point]]:
        (left, right), (top, bottom) = self.ranges
        corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
        return [*zip(corners, [*corners[1:], corners[0]], strict=True), *self.walls]

    @model_validator(mode="after")
    def _playable(self) -> Self:
        for name in ("start", "goal"):
            if not all(low < at < high for at, (low, high) in zip(getattr(self, name), self.ranges, strict=True)):
                raise ValueError(f"the {name} must lie inside the border")
        for first, second in self.segments():
            along, to_start = complex(*second) - complex(*first), complex(*self.start) - complex(*first)
            if not along:
                raise ValueError(f"the wall at {list(first)} has no length")
            if abs(to_start - along * min(max((to_start / along).real, 0), 1)) < RADIUS:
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
