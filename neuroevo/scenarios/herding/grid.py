"""Tables over a grid of the field, which spare the kernels most of their tests against fences.

They only rule out tests whose answer is certain, so they change no result. Each entry is a set, held as the bits of a
whole number.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from neuroevo.kernels import Floats
from neuroevo.scenarios.herding.course import BOUNDARY_FENCES, SIZE, Course

CELLS = 60
"""Along each side of the field."""
CELL_SIZE = SIZE / CELLS
BITS = 52
"""The most members that a set can have, since constants are doubles."""
MARGIN = 1e-3
"""Room for rounding. Nothing is ruled out by less than this distance."""


@lru_cache(maxsize=16)  # A worker process gets a new copy of the scenario with each job.
def grid_constants(course: Course) -> dict[str, Floats]:
    """The tables, by their names in `Constants`."""
    segments = np.array(course.segments())  # [fence, start or end, x or y]
    group_starts = _group_starts(len(segments))
    lowest = np.minimum.reduceat(segments.min(axis=1), group_starts[:-1]) - MARGIN
    highest = np.maximum.reduceat(segments.max(axis=1), group_starts[:-1]) + MARGIN
    left, top = np.floor(lowest / CELL_SIZE).T
    right, bottom = np.floor(highest / CELL_SIZE).T

    cells = np.arange(CELLS)[:, None]
    # The outermost cells also stand for all that lies beyond the field.
    last = CELLS - 1
    return {
        "group_starts": np.array(group_starts, float),
        "begun_by_column": _as_sets(np.minimum(left, last) <= cells),
        "begun_by_row": _as_sets(np.minimum(top, last) <= cells),
        "reaching_column": _as_sets(np.maximum(right, 0) >= cells),
        "reaching_row": _as_sets(np.maximum(bottom, 0) >= cells),
        "hidden_waypoints": _hidden_waypoints(course, segments[BOUNDARY_FENCES:]),
    }


def _group_starts(fences: int) -> list[int]:
    """Each group's first fence, and then the number of fences.

    A group is a run of fences that share one bit. Each fence has its own, unless there are more fences than bits.
    """
    group_size = max(math.ceil((fences - BOUNDARY_FENCES) / (BITS - BOUNDARY_FENCES)), 1)
    return [*range(BOUNDARY_FENCES), *range(BOUNDARY_FENCES, fences, group_size), fences]


def _as_sets(is_member: NDArray[np.bool_]) -> Floats:
    """Turns truth values along the last axis into the bits of one number."""
    sets: Floats = is_member @ 2.0 ** np.arange(is_member.shape[-1])
    return sets


def _hidden_waypoints(course: Course, segments: Floats) -> Floats:
    """For each cell, as [row, column], the waypoints that no point of it sees. Only the first BITS can be members."""
    hidden = [_cells_in_shadow(np.array(waypoint), segments) for waypoint in course.waypoints[:BITS]]
    return _as_sets(np.stack(hidden, axis=-1))


def _cells_in_shadow(waypoint: Floats, segments: Floats) -> NDArray[np.bool_]:
    """Whether each cell lies wholly behind one fence, as seen from the waypoint.

    A fence's shadow is convex, so it holds a cell if it holds the cell's four corners.
    """
    edges = np.arange(CELLS + 1) * CELL_SIZE
    corner_x, corner_y = np.meshgrid(edges, edges, sparse=True)
    in_any = np.zeros((CELLS, CELLS), bool)
    for start, end in segments:
        waypoint_side = float(_beside(start, end, *waypoint))
        if abs(waypoint_side) < MARGIN:  # Seen edge-on, a fence casts no shadow.
            continue
        if waypoint_side < 0:
            start, end = end, start
        is_behind = _beside(start, end, corner_x, corner_y) < -MARGIN
        is_past_start = _beside(waypoint, start, corner_x, corner_y) > MARGIN
        is_short_of_end = _beside(waypoint, end, corner_x, corner_y) < -MARGIN
        inside = is_behind & is_past_start & is_short_of_end
        in_any |= inside[:-1, :-1] & inside[:-1, 1:] & inside[1:, :-1] & inside[1:, 1:]
    return in_any


def _beside(start: Floats, end: Floats, x: Floats, y: Floats) -> Floats:
    """The signed distances of the points (x, y) from the line through `start` and `end`."""
    along_x, along_y = (end - start) / math.dist(start, end)
    distances: Floats = (y - start[1]) * along_x - (x - start[0]) * along_y
    return distances
