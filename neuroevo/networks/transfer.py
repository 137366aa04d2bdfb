"""Copies between a game's rows of doubles and a network's rows, which in single precision span two blocks."""

from typing import Any

from neuroevo.networks.controller import Lanes, block_of
from neuroevo.numerics.arrays import LANES
from neuroevo.numerics.compiler import by_precision, kernel
from neuroevo.numerics.records import Rows, as_rows, width
from neuroevo.numerics.rows import Row, halves, joined


@kernel
def groups_in(rows: Rows, blocks: int) -> int:
    """Returns how many groups cover this many blocks, where a group is as wide as one of these rows."""
    return int((blocks * LANES + width(rows) - 1) // width(rows))


@kernel
def _read_block(_rows: Rows, lanes: Lanes, group: int, row: int) -> Row:
    return block_of(lanes.observations, group)[row]


@kernel
def _read_blocks(_rows: Rows, lanes: Lanes, group: int, row: int) -> Row:
    return joined(block_of(lanes.observations, 2 * group)[row], block_of(lanes.observations, 2 * group + 1)[row])


@kernel
def _write_block(value: Row, lanes: Lanes, group: int, row: int) -> None:
    block_of(lanes.actions, group)[row] = value


@kernel
def _write_blocks(value: Row, lanes: Lanes, group: int, row: int) -> None:
    first, second = halves(value)
    block_of(lanes.actions, 2 * group)[row] = first
    block_of(lanes.actions, 2 * group + 1)[row] = second


@kernel
def move_lane(memory: Any, origin: int, position: int) -> None:
    """Copies one lane to another, in a network's memory of [group, agent, row, lane]."""
    size = width(as_rows(memory))
    for agent in range(memory.shape[1]):
        for row in range(memory.shape[2]):
            memory[position // size, agent, row, position % size] = memory[origin // size, agent, row, origin % size]


read_observation = by_precision(_read_block, _read_blocks)
write_action = by_precision(_write_block, _write_blocks)
