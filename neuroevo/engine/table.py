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
from neuroevo.numerics.records import NUMBERS, ROWS, Numbers, Rows, as_rows, lane, skip
from neuroevo.numerics.rows import Row, lane_bits, lane_numbers, least, lowest_bit, maximum, minimum
from neuroevo.scenarios.contract import Scenario

PAGE = LANES * LANES
_AGENTS, _INPUTS, _OUTPUTS, _LEVELS, _ROWS, _HEADER = range(6)


@dataclass(frozen=True, eq=False)
class Table(Controller):
    """An action per cell of the observations. An observation in no listed cell takes the first nearest cell's."""

    edges: tuple[tuple[float, ...], ...]
    """For each observation, the rising values that part its levels."""
    cells: Ints
    """[row, observation]: levels. The search is quickest when they are sorted."""
    actions: Floats
    """[row, action]"""

    def parameters(self) -> int:
        return self.actions.size

    def policy(self, layout: Layout, scenario: Scenario | None = None) -> Policy:
        numbers = np.concatenate([[layout.agents], self._data])
        return KernelPolicy(address_of(look_up, ROWS, NUMBERS, ROWS, ROWS), numbers, int(layout.first_agent > 0))

    def data(self, inputs: Sequence[str], outputs: Sequence[str]) -> dict[str, Any]:
        return {"table": {"edges": self.edges, "cells": self.cells.tolist(), "actions": self.actions.tolist()}}

    @cached_property
    def _data(self) -> Floats:
        """The table as `look_up` reads it: a header, the edges, the actions, the pages' boxes and the cells."""
        (rows, inputs), levels = self.cells.shape, 1 + max(map(len, self.edges))
        edges = np.array([[*row, *[np.inf] * (levels - len(row))] for row in self.edges])
        # Copies of the last row fill whole pages, and count as that row.
        pages = np.pad(self.cells, ((0, -rows % (PAGE * LANES)), (0, 0)), "edge").reshape(-1, PAGE, inputs)
        boxes = np.stack([pages.min(axis=1), pages.max(axis=1)], axis=2)
        by_lane = [
            array.reshape(-1, LANES, width).swapaxes(1, 2) for array, width in ((boxes, 2 * inputs), (pages, inputs))
        ]
        header = [inputs, self.actions.shape[1], levels, rows]
        return np.concatenate([header, *(array.ravel() for array in (edges, self.actions, *by_lane))])


def levels_of(observations: Floats, edges: tuple[tuple[float, ...], ...]) -> Ints:
    """The cell of each observation, as [sample, observation]."""
    columns = [np.searchsorted(row, column, "right") for row, column in zip(edges, observations.T, strict=True)]
    return np.stack(columns, axis=1)


@kernel
def look_up(_state: Rows, data: Numbers, observations: Rows, actions: Rows) -> None:
    """A table as a scripted controller. It overwrites the observations with their levels."""
    inputs, outputs, levels, rows = int(data[_INPUTS]), int(data[_OUTPUTS]), int(data[_LEVELS]), int(data[_ROWS])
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
    """A row ranks by its distance x `rows` + its number, so one minimum settles ties too."""
    groups = (rows + PAGE * LANES - 1) // (PAGE * LANES)
    pages, best = skip(boxes, groups * 2 * inputs), math.inf
    # The pages that could hold the cell itself come first, since that usually ends the search.
    for exact in (True, False):
        for group in range(groups):
            bounds = _box_distances(skip(boxes, group * 2 * inputs), cell, inputs)
            waiting = lane_bits(bounds == 0) if exact else lane_bits((bounds > 0) & (bounds * rows < best))
            while waiting:
                index = lowest_bit(waiting)
                waiting &= waiting - 1
                if bounds[index] * rows < best:
                    best = min(best, _scan(pages, group * LANES + index, rows, cell, inputs))
                if best < rows:
                    return int(best)
    return int(best) % rows


@kernel
def _box_distances(box: Rows, cell: Numbers, inputs: int) -> Row:
    distance: Row = 0.0
    for index in range(inputs):
        distance += maximum(maximum(box[2 * index] - cell[index], cell[index] - box[2 * index + 1]), 0.0)
    return distance


@kernel
def _scan(pages: Rows, page: int, rows: int, cell: Numbers, inputs: int) -> float:
    ranks: Row = math.inf
    for first in range(page * PAGE, min((page + 1) * PAGE, rows), LANES):
        distance: Row = 0.0
        for index in range(inputs):
            distance += abs(pages[first // LANES * inputs + index] - cell[index])
        ranks = minimum(ranks, distance * rows + minimum(first + lane_numbers(), rows - 1))
    return float(least(ranks))
