"""Lookup tables as controllers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuroevo.numerics.arrays import LANES, Floats, Ints
from neuroevo.numerics.compiler import compiled, kernel
from neuroevo.numerics.records import Numbers, Rows, as_numbers, as_rows, lane, skip
from neuroevo.numerics.rows import Row, floor

# A prime that keeps every intermediate value of the hash whole in a double.
_MODULUS, _MULTIPLIER = 2_147_483_647, 1_000_003
_AGENTS, _INPUTS, _OUTPUTS, _LEVELS, _ROWS, _BUCKETS, _HEADER = range(7)


@dataclass(frozen=True, eq=False)
class Table:
    """An action per cell of the observations. An observation in no listed cell takes the nearest cell's."""

    edges: tuple[tuple[float, ...], ...]
    """For each observation, the rising values that part its levels."""
    cells: Ints
    """[row, observation]: levels."""
    actions: Floats
    """[row, action]"""

    def __len__(self) -> int:
        return 1

    def data(self, agents: int) -> Floats:
        """The table as `look_up` reads it: a header, edges, cells, actions and a hash index of the cells."""
        return np.concatenate([[agents], self._data])

    @cached_property
    def _data(self) -> Floats:
        levels = 1 + max(map(len, self.edges))
        edges = np.array([[*row, *[np.inf] * (levels - len(row))] for row in self.edges])
        buckets = np.full(4 * len(self.cells), -1.0)
        codes = np.zeros(len(self.cells), np.int64)
        for column in self.cells.T:
            codes = (codes * _MULTIPLIER + column) % _MODULUS
        for row, code in enumerate(codes.tolist()):
            while buckets[code % len(buckets)] >= 0:
                code += 1
            buckets[code % len(buckets)] = row
        header = [len(self.edges), self.actions.shape[1], levels, len(self.cells), len(buckets)]
        return np.concatenate([header, edges.ravel(), self.cells.ravel(), self.actions.ravel(), buckets])


def levels_of(observations: Floats, edges: tuple[tuple[float, ...], ...]) -> Ints:
    """The cell of each observation, as [sample, observation]."""
    columns = [np.searchsorted(row, column, "right") for row, column in zip(edges, observations.T, strict=True)]
    return np.stack(columns, axis=1)


@kernel
def look_up(_state: Rows, data: Numbers, observations: Rows, actions: Rows) -> None:
    """A table as a scripted controller. It overwrites the observations with their levels."""
    inputs, outputs, levels, rows = (
        int(data[_INPUTS]),
        int(data[_OUTPUTS]),
        int(data[_LEVELS]),
        int(data[_ROWS]),
    )
    edges = skip(data, _HEADER)
    cells = skip(edges, inputs * levels)
    entries = skip(cells, rows * inputs)
    buckets = skip(entries, rows * outputs)
    for agent in range(int(data[_AGENTS])):
        cell = skip(observations, agent * inputs)
        hashed: Row = 0.0
        for index in range(inputs):
            level = 0.0
            for edge in range(levels - 1):
                level += cell[index] >= edges[index * levels + edge]
            cell[index] = level
            hashed = hashed * _MULTIPLIER + level
            hashed -= floor(hashed / _MODULUS) * _MODULUS
        for episode in range(LANES):
            row = _find_row(data, cells, buckets, lane(cell, episode), int(hashed[episode]))
            for action in range(outputs):
                lane(actions, episode)[agent * outputs + action] = entries[row * outputs + action]


@kernel
def _distance(cells: Numbers, row: int, cell: Numbers, inputs: int, limit: float) -> float:
    total = 0.0
    for index in range(inputs):
        total += abs(cells[row * inputs + index] - cell[index])
        if total >= limit:
            break
    return total


@kernel
def _find_row(data: Numbers, cells: Numbers, buckets: Numbers, cell: Numbers, code: int) -> int:
    inputs, size = int(data[_INPUTS]), int(data[_BUCKETS])
    while buckets[code % size] >= 0:
        if _distance(cells, int(buckets[code % size]), cell, inputs, 1.0) == 0:
            return int(buckets[code % size])
        code += 1
    best, shortest = 0, np.inf
    for row in range(int(data[_ROWS])):
        distance = _distance(cells, row, cell, inputs, shortest)
        if distance < shortest:
            best, shortest = row, distance
            if distance == 1:
                break
    return best


@compiled
def step_table(data: Floats, observations: Floats, actions: Floats) -> None:
    look_up(as_rows(observations), as_numbers(data), as_rows(observations), as_rows(actions))
