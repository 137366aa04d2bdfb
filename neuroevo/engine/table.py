"""Lookup tables as controllers.

Finding a cell's row, or the nearest one, is one search. Rows are taken in pages, each with the bounding
box of its cells, and only pages whose box is near enough are scanned. Here a SIMD row holds eight of
the table's rows or pages, not eight episodes.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from neuroevo.engine.scripts import KernelPolicy
from neuroevo.networks.controller import Controller, Layout, Policy
from neuroevo.numerics.arrays import LANES, Floats, Ints
from neuroevo.numerics.compiler import address_of, kernel
from neuroevo.numerics.maths import without_lowest_bit
from neuroevo.numerics.records import NUMBERS, ROWS, Numbers, Rows, as_rows, lane, skip
from neuroevo.numerics.rows import Row, lane_bits, lane_numbers, least, lowest_bit, maximum, minimum
from neuroevo.scenarios.contract import Scenario

PAGE = LANES * LANES
"""The number of the table's rows in a page."""

# The places in the header of the data that `look_up` reads, and the header's length.
_AGENTS, _INPUTS, _OUTPUTS, _LEVELS, _ROWS, _HEADER = range(6)


@dataclass(frozen=True, eq=False)
class Table(Controller):
    """An action per cell of the observations. An observation in no listed cell takes the first nearest cell's."""

    edges: tuple[tuple[float, ...], ...]
    """For each observation, the rising values that part its levels."""
    cells: Ints
    """[row, observation]: each cell's levels. The search is quickest when they are sorted."""
    actions: Floats
    """[row, action]"""

    def parameters(self) -> int:
        return self.actions.size

    def policy(self, layout: Layout, scenario: Scenario | None = None) -> Policy:
        numbers = np.concatenate([[layout.agents], self._data])
        side = int(layout.first_agent > 0)
        return KernelPolicy(address_of(look_up, ROWS, NUMBERS, ROWS, ROWS), numbers, side)

    def data(self, inputs: Sequence[str], outputs: Sequence[str]) -> dict[str, Any]:
        return {"table": {"edges": self.edges, "cells": self.cells.tolist(), "actions": self.actions.tolist()}}

    @cached_property
    def _data(self) -> Floats:
        """The table as `look_up` reads it: a header, the edges, the actions, the pages' boxes and the cells."""
        rows, inputs = self.cells.shape
        levels = 1 + max(map(len, self.edges))
        edges = np.full((len(self.edges), levels), np.inf)
        for padded, row in zip(edges, self.edges, strict=True):
            padded[: len(row)] = row

        # Copies of the last row fill whole pages, and count as that row.
        missing_rows = -rows % (PAGE * LANES)
        pages = np.pad(self.cells, ((0, missing_rows), (0, 0)), "edge").reshape(-1, PAGE, inputs)
        boxes = np.stack([pages.min(axis=1), pages.max(axis=1)], axis=2)
        boxes_by_lane = boxes.reshape(-1, LANES, 2 * inputs).swapaxes(1, 2)
        cells_by_lane = pages.reshape(-1, LANES, inputs).swapaxes(1, 2)

        header = [inputs, self.actions.shape[1], levels, rows]
        sections = (edges, self.actions, boxes_by_lane, cells_by_lane)
        return np.concatenate([header, *(section.ravel() for section in sections)])


def levels_of(observations: Floats, edges: tuple[tuple[float, ...], ...]) -> Ints:
    """Returns the cell of each sample, as a level for each of [sample, observation]."""
    columns = [np.searchsorted(row, column, "right") for row, column in zip(edges, observations.T, strict=True)]
    return np.stack(columns, axis=1)


@kernel
def look_up(_state: Rows, data: Numbers, observations: Rows, actions: Rows) -> None:
    """Writes a table's actions, as a scripted controller would. It overwrites the observations with their levels."""
    inputs = int(data[_INPUTS])
    outputs = int(data[_OUTPUTS])
    levels = int(data[_LEVELS])
    rows = int(data[_ROWS])
    edges = skip(data, _HEADER)
    entries = skip(edges, inputs * levels)
    for agent in range(int(data[_AGENTS])):
        cell = skip(observations, agent * inputs)
        for index in range(inputs):
            level = 0.0
            for edge in range(levels - 1):
                level += cell[index] >= edges[index * levels + edge]
            cell[index] = level
        for episode in range(LANES):
            row = _nearest_row(as_rows(skip(entries, rows * outputs)), rows, lane(cell, episode), inputs)
            for action in range(outputs):
                lane(actions, episode)[agent * outputs + action] = entries[row * outputs + action]


@kernel
def _nearest_row(boxes: Rows, rows: int, cell: Numbers, inputs: int) -> int:
    """Returns the first of the table's rows that are nearest to the cell.

    A row's rank is its distance * `rows` + its number, so one minimum settles ties too. A rank below `rows` is an exact
    match.
    """
    groups = (rows + PAGE * LANES - 1) // (PAGE * LANES)
    pages = skip(boxes, groups * 2 * inputs)
    best = math.inf
    # The pages that could hold the cell itself come first, since that usually ends the search.
    for exact in (True, False):
        for group in range(groups):
            bounds = _box_distances(skip(boxes, group * 2 * inputs), cell, inputs)
            waiting = lane_bits(bounds == 0) if exact else lane_bits((bounds > 0) & (bounds * rows < best))
            while waiting:
                index = lowest_bit(waiting)
                waiting = without_lowest_bit(waiting)
                if bounds[index] * rows < best:
                    best = min(best, _scan(pages, group * LANES + index, rows, cell, inputs))
                if best < rows:
                    return int(best)
    return int(best) % rows


@kernel
def _box_distances(box: Rows, cell: Numbers, inputs: int) -> Row:
    """Returns the Manhattan distance from the cell to each of eight pages' boxes. No row in a page is nearer."""
    distance: Row = 0.0
    for index in range(inputs):
        distance += maximum(maximum(box[2 * index] - cell[index], cell[index] - box[2 * index + 1]), 0.0)
    return distance


@kernel
def _scan(pages: Rows, page: int, rows: int, cell: Numbers, inputs: int) -> float:
    """Returns the least rank among one page's rows."""
    ranks: Row = math.inf
    for first in range(page * PAGE, min((page + 1) * PAGE, rows), LANES):
        distance: Row = 0.0
        for index in range(inputs):
            distance += abs(pages[first // LANES * inputs + index] - cell[index])
        ranks = minimum(ranks, distance * rows + minimum(first + lane_numbers(), rows - 1))
    return float(least(ranks))
