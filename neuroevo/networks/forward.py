"""The forward pass of networks that are given as genes, with neat-python's arithmetic.

Memory is [group, agent, slot, lane], where a group is one block of lanes, or two in single precision.
A seat is one agent in one group, numbered group * agents + agent.
"""

from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types

from neuroevo.networks.activations import COMMON, activate, rare_activations_address
from neuroevo.networks.controller import Lanes, Layout, Policy
from neuroevo.networks.names import Aggregation
from neuroevo.networks.packing import FIRST_OBSERVATION, ONE_SLOT, TERM, VARIOUS, ZERO_SLOT, Programs
from neuroevo.networks.transfer import groups_in, read_observation, write_action
from neuroevo.numerics.arrays import Ints, Structs, blocks_to_groups, zero_rows
from neuroevo.numerics.compiler import address_of, call_for, kernel, subroutine
from neuroevo.numerics.records import ROWS, SINGLE_ROWS, Rows, as_numbers, as_rows, skip, width
from neuroevo.numerics.rows import Mask, Row, accumulate, like, maximum, minimum, where


def policy_for(programs: Programs, layout: Layout, single: bool) -> Policy:
    programs = ready_to_run(programs, single)
    groups = blocks_to_groups(layout.blocks, single)
    memory = zero_rows(groups, layout.agents, programs.slots, single=single)
    memory[:, :, ONE_SLOT] = 1
    if not layout.mixed:
        return SharedGenes(programs, memory, layout.first_agent)
    owners = zero_rows(groups, single=single)
    present = np.zeros((groups, owners.shape[1] + 1), np.int64)
    return MixedGenes(programs, memory, layout.first_agent, owners, present)


def ready_to_run(programs: Programs, single: bool) -> Programs:
    """Adds the addresses of the seldom used kernels that these programs need. They are compiled at their first use."""
    nodes = programs.instructions
    if programs.activation not in COMMON and not np.isin(nodes["activation"], COMMON).all():
        programs = programs._replace(rare=programs.rare._replace(address=rare_activations_address()))
    if (nodes["aggregation"] != Aggregation.sum.value).any():
        programs = programs._replace(aggregate_address=_aggregate_address(single))
    return programs


@cache
def _aggregate_address(single: bool) -> int:
    rows = SINGLE_ROWS if single else ROWS
    terms = numba.typeof(np.empty(0, TERM))
    return address_of(_aggregate, types.int64, terms, types.int64, types.int64, rows, returns=rows.item)


class SharedGenes(NamedTuple):
    """The policy that runs the same network in every lane.

    Groups are the inner loop, so that the processor overlaps their independent work.
    """

    programs: Programs
    memory: Any
    first_agent: int

    def decide(self, lanes: Lanes, blocks: int) -> None:
        programs = self.programs
        network = lanes.owners[0]
        groups = groups_in(as_rows(self.memory), blocks)
        agents = self.memory.shape[1]
        first = programs.spans[network].first
        stop = programs.spans[network].stop
        read_observations(self, lanes, groups)

        for position in range(stop - first):
            node = programs.instructions[first + position]
            for seat in range(groups * agents):
                values = seat_values(self, seat)
                z = _weighted_input(node, programs, values)
                values[programs.first_result + position] = activate(node.activation, z, programs.rare)

        if programs.first_older > 0:  # Only a CTRNN keeps older values.
            for seat in range(groups * agents):
                _integrate(programs, network, seat_values(self, seat), True)
        _remember(self, groups, stop - first)

        for action in range(programs.outputs.shape[1]):
            output = programs.outputs[network, action]
            for group in range(groups):
                for agent in range(agents):
                    value = seat_values(self, group * agents + agent)[output.slot]
                    row = (self.first_agent + agent) * programs.outputs.shape[1] + action
                    write_action(2 * value - 1 if output.rescaled else value, lanes, group, row)

    def admit(self, position: int, _network: int) -> None:
        _forget(self, position)

    def relocate(self, origin: int, position: int) -> None:
        _move(self, origin, position)


class MixedGenes(NamedTuple):
    """The policy that runs a different network in each lane.

    Each network sums its terms over whole rows and keeps the result in its own lanes. If all nodes have the same
    activation, it is then applied once to the row. Working on one lane's numbers would be no cheaper, and a row that is
    written in parts is slow to read.
    """

    programs: Programs
    memory: Any
    first_agent: int
    owners: Any
    """[group, lane]: the network in each lane."""
    present: Ints
    """For each group, the number of different networks in it, followed by those. A count of 0 marks a stale list."""

    def decide(self, lanes: Lanes, blocks: int) -> None:
        programs = self.programs
        groups = groups_in(as_rows(self.owners), blocks)
        agents = self.memory.shape[1]
        longest = _longest_program(self, groups)
        read_observations(self, lanes, groups)

        for position in range(longest):
            slot = programs.first_result + position
            for group in range(groups):
                for agent in range(agents):
                    values = seat_values(self, group * agents + agent)
                    values[slot] = _mixed_node(self, group, position, values)
            if programs.activation != VARIOUS:
                for seat in range(groups * agents):
                    values = seat_values(self, seat)
                    values[slot] = activate(programs.activation, values[slot], programs.rare)

        if programs.first_older > 0:  # Only a CTRNN keeps older values.
            for seat in range(groups * agents):
                _integrate_each(self, seat // agents, seat_values(self, seat))
        _remember(self, groups, longest)

        for action in range(programs.outputs.shape[1]):
            for group in range(groups):
                for agent in range(agents):
                    row = (self.first_agent + agent) * programs.outputs.shape[1] + action
                    output = _mixed_output(self, group, action, seat_values(self, group * agents + agent))
                    write_action(output, lanes, group, row)

    def admit(self, position: int, network: int) -> None:
        assign(self, position, network)
        _forget(self, position)

    def relocate(self, origin: int, position: int) -> None:
        assign(self, position, int(as_numbers(self.owners)[origin]))
        _move(self, origin, position)


@kernel
def _longest_program(policy: MixedGenes, groups: int) -> int:
    """Brings the groups' lists of networks up to date, and returns the most instructions that any network has."""
    longest = 0
    for group in range(groups):
        if not policy.present[group, 0]:
            list_networks(policy, group)
        for index in range(1, policy.present[group, 0] + 1):
            span = policy.programs.spans[policy.present[group, index]]
            longest = max(longest, span.stop - span.first)
    return longest


@kernel
def _integrate_each(policy: MixedGenes, group: int, values: Rows) -> None:
    """Takes the Euler step of each CTRNN in a group, in its own lanes."""
    owners = as_rows(policy.owners)[group]
    for index in range(1, policy.present[group, 0] + 1):
        network = policy.present[group, index]
        _integrate(policy.programs, network, values, owners == network)


@kernel
def assign(policy: Any, position: int, network: int) -> None:
    """Gives a lane to a network, and marks its group's list of networks as stale."""
    as_numbers(policy.owners)[position] = network
    policy.present[position // width(as_rows(policy.owners)), 0] = 0


@subroutine
def list_networks(policy: Any, group: int) -> None:
    """Writes a group's different networks, and their number, into `present`."""
    count = 0
    for position in range(policy.owners.shape[1]):
        network = int(policy.owners[group, position])
        index = count
        while index and policy.present[group, index] != network:  # Stops at 0 if it is not listed yet.
            index -= 1
        if not index:
            count += 1
            policy.present[group, count] = network
    policy.present[group, 0] = count


@kernel
def _mixed_node(policy: MixedGenes, group: int, position: int, values: Rows) -> Row:
    """Returns the input of each lane's node at this position or, if activations differ, the node's value."""
    programs = policy.programs
    owners = as_rows(policy.owners)[group]
    result = values[ZERO_SLOT]
    for index in range(1, policy.present[group, 0] + 1):
        network = policy.present[group, index]
        if programs.spans[network].first + position < programs.spans[network].stop:
            node = programs.instructions[programs.spans[network].first + position]
            z = _weighted_input(node, programs, values)
            if programs.activation == VARIOUS:
                z = activate(node.activation, z, programs.rare)
            result = where(owners == network, z, result)
    return result


@kernel
def _mixed_output(policy: MixedGenes, group: int, action: int, values: Rows) -> Row:
    """Returns one action, taken in each lane from that lane's network."""
    owners = as_rows(policy.owners)[group]
    result = values[ZERO_SLOT]
    for index in range(1, policy.present[group, 0] + 1):
        output = policy.programs.outputs[policy.present[group, index], action]
        value = 2 * values[output.slot] - 1 if output.rescaled else values[output.slot]
        result = where(owners == policy.present[group, index], value, result)
    return result


@kernel
def _integrate(programs: Programs, network: int, values: Rows, its_lanes: Mask) -> None:
    """Takes a CTRNN's Euler step in the lanes of a mask.

    neat-python alternates between two buffers, so each step starts from the value of two steps ago.
    """
    for position in range(programs.spans[network].stop - programs.spans[network].first):
        older = values[programs.first_older + position]
        new = values[programs.first_result + position]
        rate = programs.instructions[programs.spans[network].first + position].rate
        values[programs.first_result + position] = where(its_lanes, accumulate(new - older, rate, older), new)


@kernel
def seat_values(policy: Any, seat: int) -> Rows:
    """Returns the slots of one agent in one group."""
    return skip(as_rows(policy.memory), seat * policy.memory.shape[2])


@kernel
def read_observations(policy: Any, lanes: Lanes, groups: int) -> None:
    count = policy.programs.observations
    agents = policy.memory.shape[1]
    for group in range(groups):
        for agent in range(agents):
            values = seat_values(policy, group * agents + agent)
            first = (policy.first_agent + agent) * count
            for index in range(count):
                values[FIRST_OBSERVATION + index] = read_observation(values, lanes, group, first + index)


@kernel
def _remember(policy: Any, groups: int, nodes: int) -> None:
    """Gives all nodes of a recurrent network their new values at once. A CTRNN also keeps the values they replace."""
    if not policy.programs.recurrent:
        return
    first_node = FIRST_OBSERVATION + policy.programs.observations
    for seat in range(groups * policy.memory.shape[1]):
        values = seat_values(policy, seat)
        if policy.programs.first_older > 0:
            for position in range(nodes):
                values[policy.programs.first_older + position] = values[first_node + position]
        for position in range(nodes):
            values[first_node + position] = values[policy.programs.first_result + position]


@kernel
def _forget(policy: Any, position: int) -> None:
    """Clears what a recurrent network remembers in one lane."""
    size = width(as_rows(policy.memory))
    for agent in range(policy.memory.shape[1]):
        for slot in range(FIRST_OBSERVATION + policy.programs.observations, policy.programs.first_result):
            policy.memory[position // size, agent, slot, position % size] = 0.0


@kernel
def _move(policy: Any, origin: int, position: int) -> None:
    """Copies what a recurrent network remembers from the lane `origin` to the lane `position`."""
    memory = policy.memory
    size = width(as_rows(policy.memory))
    for agent in range(memory.shape[1]):
        for slot in range(FIRST_OBSERVATION + policy.programs.observations, policy.programs.first_result):
            memory[position // size, agent, slot, position % size] = memory[origin // size, agent, slot, origin % size]


@kernel
def _weighted_input(node: np.void, programs: Programs, values: Rows) -> Row:
    """Returns bias + response * the node's aggregated terms, which is what its activation is applied to."""
    one = values[ONE_SLOT]
    terms = programs.terms
    if node["aggregation"] == Aggregation.sum:
        total = like(one, -0.0)  # Adding to -0.0 leaves every number as it is, even a zero's sign.
        for index in range(node["first_term"], node["stop_term"]):
            total = accumulate(values[terms[index].slot], terms[index].weight, total)
    else:
        arguments = (node["aggregation"], terms, node["first_term"], node["stop_term"], values)
        total = call_for(one, programs.aggregate_address, arguments)
    return accumulate(total, node["response"], like(one, node["bias"]))


@kernel
def _term(terms: Structs, index: int, values: Rows) -> Row:
    value = values[terms[index].slot]
    return value * like(value, terms[index].weight)


@kernel
def _aggregate(kind: int, terms: Structs, first: int, stop: int, values: Rows) -> Row:
    """Combines a node's terms by any aggregation other than the sum."""
    if first == stop:
        of_no_terms = 1.0 if kind == Aggregation.product else 0.0
        return like(values[ONE_SLOT], of_no_terms)
    if kind == Aggregation.median:
        return _median(terms, first, stop, values)
    total = _term(terms, first, values)
    for index in range(first + 1, stop):
        term = _term(terms, index, values)
        if kind == Aggregation.mean:
            total += term
        elif kind == Aggregation.product:
            total *= term
        elif kind == Aggregation.max:
            total = maximum(total, term)
        elif kind == Aggregation.min:
            total = minimum(total, term)
        else:
            total = where(abs(term) > abs(total), term, total)  # maxabs
    return total / like(total, stop - first) if kind == Aggregation.mean else total


@kernel
def _median(terms: Structs, first: int, stop: int, values: Rows) -> Row:
    """Returns the terms' median. It ranks them by counting, since each lane would sort differently."""
    lower = upper = _term(terms, first, values)
    for index in range(first, stop):
        term = _term(terms, index, values)
        rank = 0.0
        for other in range(first, stop):
            rival = _term(terms, other, values)
            comes_first = rival <= term if other < index else rival < term  # Equal terms keep their order.
            rank += comes_first
        lower = where(rank == (stop - first - 1) // 2, term, lower)
        upper = where(rank == (stop - first) // 2, term, upper)
    return (lower + upper) / like(lower, 2)
