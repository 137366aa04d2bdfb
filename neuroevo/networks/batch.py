"""A generation's networks, for code that feeds them itself."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neuroevo.errors import InputError
from neuroevo.networks.controller import Controller, Lanes, Layout, Policy, admit_all, empty_lanes
from neuroevo.networks.handles import handle_of
from neuroevo.numerics.arrays import LANES, Floats, blocks_for
from neuroevo.numerics.compiler import compiled, kernel

BLOCKS_AT_ONCE = 4
MOST_LANES_WITH_MEMORY = 4096
FEWEST_SHARED_ROWS = 3
"""With fewer rows than this, networks share blocks instead of taking turns."""


class NetworkBatch:
    """The networks of one generation, which `activate` runs together in compiled code."""

    def __init__(self, networks: Controller, inputs: int, outputs: int, recurrent: bool) -> None:
        self._networks = networks
        self._inputs = inputs
        self._outputs = outputs
        self._recurrent = recurrent
        self._rows = 0
        self._stepped = False

    def __len__(self) -> int:
        return len(self._networks)

    def activate(self, rows: ArrayLike) -> Floats:
        """Returns every network's raw outputs, as [genome, row, output].

        Args:
            rows: [row, input] for rows that all networks see, or [genome, row, input]. For a recurrent network each
                row is a separate copy of it, which this advances by one step.
        """
        seen = np.ascontiguousarray(rows, np.float64)
        is_shared = seen.ndim == 2
        is_per_genome = seen.ndim == 3 and len(seen) == len(self)
        if not (is_shared or is_per_genome) or seen.shape[-1] != self._inputs:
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
            self._rows = 0
            self._stepped = False
            return
        selection: Any = np.asarray(genomes) if np.size(genomes) else []
        chosen = np.atleast_1d(np.arange(len(self))[selection])
        for genome in chosen.tolist():
            _admit(self._policy, genome, self._rows)

    def _prepare(self, rows: int) -> None:
        """Lays out the lanes for this many rows per network, unless they are laid out so already."""
        if rows == self._rows:
            return
        if self._stepped:
            raise InputError(f"These recurrent networks remember {self._rows} rows. Call reset() before giving {rows}.")
        mixed = self._recurrent or rows < FEWEST_SHARED_ROWS
        blocks = blocks_for(len(self) * rows) if mixed else min(blocks_for(rows), BLOCKS_AT_ONCE)
        self._rows = rows
        self._layout = Layout(blocks, mixed)
        self._policy: Any = handle_of(self._networks.policy(self._layout))
        self._lanes = empty_lanes(blocks, state=0, observations=self._inputs, actions=self._outputs)
        if mixed:
            self._lanes.owners[: len(self) * rows] = np.repeat(np.arange(len(self)), rows)
            admit_all(self._policy, self._lanes)


def outputs_for(controller: Controller, rows: Floats, outputs: int) -> Floats:
    """Returns [controller, row, output], with each row seen on its own, from a blank memory."""
    mean, deviation = controller.normalisation(rows.shape[1])
    seen = (rows - mean) / deviation
    if not controller.remembers:
        return NetworkBatch(controller, rows.shape[1], outputs, recurrent=False).activate(seen)
    # Each row of each such network takes a lane with a memory of its own, so only so many are run at once.
    together = max(MOST_LANES_WITH_MEMORY // max(len(rows), 1), 1)
    parts = [
        controller.between(first, min(first + together, len(controller)))
        for first in range(0, len(controller), together)
    ]
    return np.concatenate([NetworkBatch(part, rows.shape[1], outputs, recurrent=True).activate(seen) for part in parts])


@compiled
def _admit(policy: Policy, genome: int, rows: int) -> None:
    """Readies the lanes of all of one genome's rows."""
    for row in range(rows):
        policy.admit(genome * rows + row, genome)


@kernel
def _put(lanes: Lanes, position: int, seen: Floats, genome: int, row: int) -> None:
    """Copies one row of inputs into a lane. If `seen` has a single genome's rows, all genomes get those."""
    for index in range(seen.shape[2]):
        lanes.observations[position // LANES, index, position % LANES] = seen[min(genome, len(seen) - 1), row, index]


@kernel
def _get(lanes: Lanes, position: int, outputs: Floats, genome: int, row: int) -> None:
    """Copies a lane's actions into one row of the outputs."""
    for index in range(outputs.shape[2]):
        outputs[genome, row, index] = lanes.actions[position // LANES, index, position % LANES]


@compiled
def _activate_mixed(policy: Policy, lanes: Lanes, seen: Floats, outputs: Floats) -> None:
    """Runs all networks at once. Every row of every network has a lane of its own, which keeps its memory."""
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
    """Runs one network after another, each on as many rows at a time as there are lanes."""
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
