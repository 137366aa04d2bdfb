"""A generation's networks, for code that feeds them itself."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neuroevo.errors import InputError
from neuroevo.networks.controller import Controller, Lanes, Layout, Policy, admit_all, empty_lanes
from neuroevo.numerics.arrays import LANES, Floats, blocks_for
from neuroevo.numerics.compiler import compiled, kernel

BLOCKS_AT_ONCE = 4


class NetworkBatch:
    """The networks of one generation, which `activate` runs together in compiled code."""

    def __init__(self, networks: Controller, inputs: int, outputs: int, recurrent: bool) -> None:
        self._networks, self._inputs, self._outputs, self._recurrent = networks, inputs, outputs, recurrent
        self._rows, self._stepped = 0, False

    def __len__(self) -> int:
        return len(self._networks)

    def activate(self, rows: ArrayLike) -> Floats:
        """Every network's raw outputs, as [genome, row, output].

        Args:
            rows: [row, input] for rows that all networks see, or [genome, row, input]. For a recurrent network each
                row is a separate copy of it, which this advances by one step.
        """
        seen = np.ascontiguousarray(rows, np.float64)
        if seen.ndim not in (2, 3) or seen.shape[-1] != self._inputs or seen.shape[:-2] not in ((), (len(self),)):
            shapes = f"(rows, {self._inputs}) or ({len(self)}, rows, {self._inputs})"
            raise InputError(f"activate takes an array of shape {shapes}, not {seen.shape}.")
        outputs = np.empty((len(self), seen.shape[-2], self._outputs))
        if outputs.size:
            self._prepare(seen.shape[-2])
            run = _activate_mixed if self._layout.mixed else _activate_shared
            run(self._policy, self._lanes, seen.reshape(-1, *seen.shape[-2:]), outputs)
            self._stepped = self._recurrent
        return outputs

    def reset(self, genomes: ArrayLike | None = None) -> None:
        """Clears what recurrent networks remember: all of them, or those with these indices or this mask."""
        if genomes is None or not self._stepped:
            self._rows, self._stepped = 0, False
            return
        for genome in np.atleast_1d(np.arange(len(self))[np.asarray(genomes) if np.size(genomes) else []]).tolist():
            _admit(self._policy, genome, self._rows)

    def _prepare(self, rows: int) -> None:
        if rows == self._rows:
            return
        if self._stepped:
            raise InputError(f"These recurrent networks remember {self._rows} rows. Call reset() before giving {rows}.")
        mixed = self._recurrent or rows < 3
        blocks = blocks_for(len(self) * rows) if mixed else min(blocks_for(rows), BLOCKS_AT_ONCE)
        self._rows, self._layout = rows, Layout(blocks, mixed)
        self._policy: Any = self._networks.policy(self._layout)
        self._lanes = empty_lanes(blocks, 0, self._inputs, self._outputs)
        if mixed:
            self._lanes.owners[: len(self) * rows] = np.repeat(np.arange(len(self)), rows)
            admit_all(self._policy, self._lanes)


def outputs_for(controller: Controller, rows: Floats, outputs: int) -> Floats:
    """[controller, row, output], with each row seen on its own."""
    mean, deviation = controller.normalisation(rows.shape[1])
    batch = NetworkBatch(controller, rows.shape[1], outputs, getattr(controller, "recurrent", False))
    return batch.activate((rows - mean) / deviation)


@compiled
def _admit(policy: Policy, genome: int, rows: int) -> None:
    for row in range(rows):
        policy.admit(genome * rows + row, genome)


@kernel
def _put(lanes: Lanes, position: int, seen: Floats, genome: int, row: int) -> None:
    for index in range(seen.shape[2]):
        lanes.observations[position // LANES, index, position % LANES] = seen[min(genome, len(seen) - 1), row, index]


@kernel
def _get(lanes: Lanes, position: int, outputs: Floats, genome: int, row: int) -> None:
    for index in range(outputs.shape[2]):
        outputs[genome, row, index] = lanes.actions[position // LANES, index, position % LANES]


@compiled
def _activate_mixed(policy: Policy, lanes: Lanes, seen: Floats, outputs: Floats) -> None:
    """Every row of every network has a lane of its own, which keeps its memory."""
    rows = outputs.shape[1]
    for genome in range(len(outputs)):
        for row in range(rows):
            _put(lanes, genome * rows + row, seen, genome, row)
    policy.decide(lanes, len(lanes.observations))
    for genome in range(len(outputs)):
        for row in range(rows):
            _get(lanes, genome * rows + row, outputs, genome, row)


@compiled
def _activate_shared(policy: Policy, lanes: Lanes, seen: Floats, outputs: Floats) -> None:
    size = len(lanes.observations) * LANES
    for genome in range(len(outputs)):
        lanes.owners[0] = genome
        for first in range(0, outputs.shape[1], size):
            count = min(size, outputs.shape[1] - first)
            for position in range(count):
                _put(lanes, position, seen, genome, first + position)
            policy.decide(lanes, (count + LANES - 1) // LANES)
            for position in range(count):
                _get(lanes, position, outputs, genome, first + position)
