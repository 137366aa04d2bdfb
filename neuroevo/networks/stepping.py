"""The policy of the kinds of network that bring a step of their own.

Each lane holds all of its network's numbers, so networks of one topology advance together even if those differ. A
network's memory is the slots of its program, and then the kind's columns: first its state, and then all else.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types

from neuroevo.networks.controller import USUAL_BLOCKS, Lanes, Layout
from neuroevo.networks.forward import assign, list_networks, read_observations, ready_to_run, seat_values
from neuroevo.networks.genes import Genes
from neuroevo.networks.packing import ONE_SLOT, ZERO_SLOT, Programs
from neuroevo.networks.transfer import groups_in, move_lane, write_action
from neuroevo.numerics.arrays import Floats, Ints, blocks_to_groups, zero_rows
from neuroevo.numerics.compiler import address_of, call, kernel
from neuroevo.numerics.records import ROWS, SINGLE_ROWS, Rows, as_numbers, as_rows, numbers_type, to_numbers, width
from neuroevo.numerics.rows import where


class Columns:
    """Lays out the networks' memory. A column has a row for each node, or for each term, of the largest network."""

    def __init__(self, programs: Programs, genes: Genes) -> None:
        self.programs = programs
        self.has_one_topology = has_one_topology(genes)
        spans = programs.spans
        self._first_nodes = spans["first"]
        self._first_terms = programs.instructions["first_term"][spans["first"]]
        self._longest = programs.slots - programs.first_result
        self.most_terms = int((programs.instructions["stop_term"][spans["stop"] - 1] - self._first_terms).max())

        slots = np.zeros((len(spans), programs.slots))
        slots[:, ONE_SLOT] = 1
        self._parts = [slots]
        self.first_rows: dict[str, int] = {}
        self.changing_rows = programs.slots

    @property
    def _rows(self) -> int:
        return sum(part.shape[1] for part in self._parts)

    def add_for_nodes(self, name: str, values: Floats) -> None:
        """Adds a column, given its first value for each of the programs' instructions."""
        self._add(name, values, self._first_nodes, self._longest)

    def add_for_terms(self, name: str, values: Floats) -> None:
        """Adds a column, given its first value for each of the programs' terms."""
        self._add(name, values, self._first_terms, self.most_terms)

    def _add(self, name: str, values: Floats, firsts: Ints, length: int) -> None:
        self.first_rows[name] = self._rows
        # A smaller network's spare rows get the numbers that follow its own, and never use them.
        self._parts.append(values.take(firsts[:, None] + np.arange(length), mode="clip"))

    def end_state(self) -> None:
        """Says that the columns so far are kept from step to step, and that later ones are constant or scratch."""
        self.changing_rows = self._rows

    def starts(self) -> Floats:
        """Returns each network's memory at the start of an episode, as [network, row]."""
        return np.hstack(self._parts)


def has_one_topology(genes: Genes) -> bool:
    """Whether the genomes differ only in their numbers."""
    parts = (
        (genes.nodes, genes.node_starts, ("key", "activation", "aggregation")),
        (genes.links, genes.link_starts, ("source", "target", "enabled")),
    )
    for records, starts, names in parts:
        if (np.diff(starts) != starts[1]).any():
            return False
        for name in names:
            by_genome = records[name].reshape(genes.size, starts[1])
            if (by_genome != by_genome[0]).any():
                return False
    return True


def shared_topology_layout(genes: Genes) -> tuple[bool, int] | None:
    """Returns the layout for genomes of one topology, whose lanes can be mixed at no cost, or None for others."""
    if genes.size > 1 and has_one_topology(genes):
        return True, USUAL_BLOCKS
    return None


class Stepping(NamedTuple):
    """Calls a kind's kernel `(programs, network, values, constants)` by its address, for each seat."""

    programs: Programs
    memory: Any
    """[group, agent, row, lane]"""
    first_agent: int
    owners: Any
    """[group, lane]: the network whose program runs in each lane."""
    present: Ints
    """For each group, the number of different owners in it, followed by those. A count of 0 marks a stale list."""
    address: int
    constants: Floats
    actions: int
    starts: Floats
    """[network, row]: the memory at the start of an episode."""
    before: Any
    """Room for one seat's changing rows."""
    mixed: bool
    has_one_topology: bool

    def decide(self, lanes: Lanes, blocks: int) -> None:
        groups = groups_in(as_rows(self.memory), blocks)
        agents = self.memory.shape[1]
        read_observations(self, lanes, groups)
        for group in range(groups):
            if not self.mixed:  # Spare lanes may still hold an earlier network, which need not run.
                self.present[group, 0] = 1
                self.present[group, 1] = lanes.owners[0]
            elif not self.present[group, 0]:
                list_networks(self, group)
            for agent in range(agents):
                values = seat_values(self, group * agents + agent)
                _advance(self, group, values)
                for action in range(self.actions):
                    row = (self.first_agent + agent) * self.actions + action
                    write_action(_output(self, group, action, values), lanes, group, row)

    def admit(self, position: int, network: int) -> None:
        assign(self, position, 0 if self.has_one_topology else network)
        size = width(as_rows(self.memory))
        for agent in range(self.memory.shape[1]):
            for row in range(self.memory.shape[2]):
                self.memory[position // size, agent, row, position % size] = self.starts[network, row]

    def relocate(self, origin: int, position: int) -> None:
        assign(self, position, int(as_numbers(self.owners)[origin]))
        move_lane(self.memory, origin, position)


@kernel
def _advance(policy: Stepping, group: int, values: Rows) -> None:
    """Each program runs on whole rows. Where there are several, each then gives the others' lanes back as they were."""
    count = policy.present[group, 0]
    kept_rows = len(policy.before) if count > 1 else 0
    before = as_rows(policy.before)
    for index in range(1, count + 1):
        network = policy.present[group, index]
        for row in range(kept_rows):
            before[row] = values[row]
        call(policy.address, (policy.programs, network, values, as_numbers(policy.constants)))
        its_lanes = as_rows(policy.owners)[group] == network
        for row in range(kept_rows):
            values[row] = where(its_lanes, values[row], before[row])


@kernel
def _output(policy: Stepping, group: int, action: int, values: Rows) -> Any:
    """Returns one action, taken in each lane from that lane's program."""
    result = values[ZERO_SLOT]
    for index in range(1, policy.present[group, 0] + 1):
        network = policy.present[group, index]
        output = policy.programs.outputs[network, action]
        value = 2 * values[output.slot] - 1 if output.rescaled else values[output.slot]
        result = value if index == 1 else where(as_rows(policy.owners)[group] == network, value, result)
    return result


def stepping_policy(
    advance: Callable[..., None],
    record: type,
    constants: Mapping[str, Any],
    columns: Columns,
    actions: int,
    layout: Layout,
    single: bool,
) -> Stepping:
    """Returns the policy that runs `advance`, with the first network ready in every lane.

    `record` is the type of that kernel's last argument. Its fields are the `constants`, and each column's first row.
    """
    programs = ready_to_run(columns.programs, single)
    starts = columns.starts()
    groups = blocks_to_groups(layout.blocks, single)
    memory = zero_rows(groups, layout.agents, starts.shape[1], single=single)
    memory[:] = starts[0, :, None]
    owners = zero_rows(groups, single=single)
    rows = SINGLE_ROWS if single else ROWS
    return Stepping(
        programs=programs,
        memory=memory,
        first_agent=layout.first_agent,
        owners=owners,
        present=np.zeros((groups, owners.shape[1] + 1), np.int64),
        address=address_of(advance, numba.typeof(programs), types.int64, rows, numbers_type(record)),
        constants=to_numbers(record, {**constants, **columns.first_rows}),
        actions=actions,
        starts=starts,
        before=zero_rows(columns.changing_rows, single=single),
        mixed=layout.mixed,
        has_one_topology=columns.has_one_topology,
    )
