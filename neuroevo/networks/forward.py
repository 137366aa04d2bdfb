"""The forward pass of networks that are given as genes, with neat-python's arithmetic.

Memory is [group, agent, slot, lane], where a group is one block of lanes, or two in single precision.
"""

from typing import Any, NamedTuple

from numpy import void

from neuroevo.networks.activations import activate
from neuroevo.networks.controller import Lanes
from neuroevo.networks.names import Aggregation
from neuroevo.networks.packing import FIRST_OBSERVATION, ONE_SLOT, VARIOUS, ZERO_SLOT, Programs
from neuroevo.networks.transfer import groups_in, read_observation, write_action
from neuroevo.numerics.arrays import Ints, Structs
from neuroevo.numerics.compiler import kernel, subroutine
from neuroevo.numerics.records import Rows, as_numbers, as_rows, skip, width
from neuroevo.numerics.rows import Mask, Row, accumulate, like, maximum, minimum, where


class SharedGenes(NamedTuple):
    """One network in every lane. Groups are the inner loop, so that the processor overlaps their independent work."""

    programs: Programs
    memory: Any
    first_agent: int

    def decide(self, lanes: Lanes, blocks: int) -> None:
        programs, network = self.programs, lanes.owners[0]
        groups, agents = groups_in(as_rows(self.memory), blocks), self.memory.shape[1]
        first, stop = programs.spans[network].first, programs.spans[network].stop
        _read_observations(self, lanes, groups)
        for position in range(stop - first):
            node = programs.instructions[first + position]
            for seat in range(groups * agents):
                values = _values(self, seat)
                z = _weighted_input(node, programs.terms, values)
                values[programs.first_result + position] = activate(node.activation, z, programs.formulas)
        for seat in range(groups * agents * (programs.first_older > 0)):
            _integrate(programs, network, _values(self, seat), True)
        _remember(self, groups, stop - first)
        for action in range(programs.outputs.shape[1]):
            output = programs.outputs[network, action]
            for group in range(groups):
                for agent in range(agents):
                    value = _values(self, group * agents + agent)[output.slot]
                    row = (self.first_agent + agent) * programs.outputs.shape[1] + action
                    write_action(2 * value - 1 if output.rescaled else value, lanes, group, row)

    def admit(self, position: int, _network: int) -> None:
        _forget(self, position)

    def relocate(self, origin: int, position: int) -> None:
        _move(self, origin, position)


class MixedGenes(NamedTuple):
    """A network per lane. Each sums its terms over whole rows and keeps its own lanes, and all share the activation.

    Working on one lane's numbers would be no cheaper, and a row that is written in parts is slow to read.
    """

    programs: Programs
    memory: Any
    first_agent: int
    owners: Any
    """A row per group: each lane's network."""
    present: Ints
    """Per group, how many different networks it holds and then which. A count of 0 has to be made again."""

    def decide(self, lanes: Lanes, blocks: int) -> None:
        programs, owners = self.programs, as_rows(self.owners)
        groups, agents, longest = groups_in(owners, blocks), self.memory.shape[1], 0
        for group in range(groups):
            if not self.present[group, 0]:
                _list_networks(self, group)
            for index in range(1, self.present[group, 0] + 1):
                span = programs.spans[self.present[group, index]]
                longest = max(longest, span.stop - span.first)
        _read_observations(self, lanes, groups)
        for position in range(longest):
            slot = programs.first_result + position
            for group in range(groups):
                for agent in range(agents):
                    values = _values(self, group * agents + agent)
                    values[slot] = _mixed_node(self, group, position, values)
            for seat in range(groups * agents * (programs.activation != VARIOUS)):
                values = _values(self, seat)
                values[slot] = activate(programs.activation, values[slot], programs.formulas)
        for seat in range(groups * agents * (programs.first_older > 0)):
            for index in range(1, self.present[seat // agents, 0] + 1):
                network = self.present[seat // agents, index]
                _integrate(programs, network, _values(self, seat), owners[seat // agents] == network)
        _remember(self, groups, longest)
        for action in range(programs.outputs.shape[1]):
            for group in range(groups):
                for agent in range(agents):
                    row = (self.first_agent + agent) * programs.outputs.shape[1] + action
                    write_action(
                        _mixed_output(self, group, action, _values(self, group * agents + agent)), lanes, group, row
                    )

    def admit(self, position: int, network: int) -> None:
        _assign(self, position, network)
        _forget(self, position)

    def relocate(self, origin: int, position: int) -> None:
        _assign(self, position, int(as_numbers(self.owners)[origin]))
        _move(self, origin, position)


@kernel
def _assign(policy: MixedGenes, position: int, network: int) -> None:
    as_numbers(policy.owners)[position] = network
    policy.present[position // width(as_rows(policy.owners)), 0] = 0


@subroutine
def _list_networks(policy: MixedGenes, group: int) -> None:
    count = 0
    for position in range(policy.owners.shape[1]):
        network, index = int(policy.owners[group, position]), count
        while index and policy.present[group, index] != network:
            index -= 1
        if not index:
            count += 1
            policy.present[group, count] = network
    policy.present[group, 0] = count


@kernel
def _mixed_node(policy: MixedGenes, group: int, position: int, values: Rows) -> Row:
    """The input of each lane's node at this position or, if activations differ, its value."""
    programs, owners, result = policy.programs, as_rows(policy.owners)[group], values[ZERO_SLOT]
    for index in range(1, policy.present[group, 0] + 1):
        network = policy.present[group, index]
        if programs.spans[network].first + position < programs.spans[network].stop:
            node = programs.instructions[programs.spans[network].first + position]
            z = _weighted_input(node, programs.terms, values)
            if programs.activation == VARIOUS:
                z = activate(node.activation, z, programs.formulas)
            result = where(owners == network, z, result)
    return result


@kernel
def _mixed_output(policy: MixedGenes, group: int, action: int, values: Rows) -> Row:
    owners, result = as_rows(policy.owners)[group], values[ZERO_SLOT]
    for index in range(1, policy.present[group, 0] + 1):
        output = policy.programs.outputs[policy.present[group, index], action]
        value = 2 * values[output.slot] - 1 if output.rescaled else values[output.slot]
        result = where(owners == policy.present[group, index], value, result)
    return result


@kernel
def _integrate(programs: Programs, network: int, values: Rows, its_lanes: Mask) -> None:
    """A CTRNN's Euler step. neat-python alternates two buffers, so each starts from the value of two steps ago."""
    for position in range(programs.spans[network].stop - programs.spans[network].first):
        older, new = values[programs.first_older + position], values[programs.first_result + position]
        rate = programs.instructions[programs.spans[network].first + position].rate
        values[programs.first_result + position] = where(its_lanes, accumulate(new - older, rate, older), new)


@kernel
def _values(policy: Any, seat: int) -> Rows:
    """The slots of one agent in one group."""
    return skip(as_rows(policy.memory), seat * policy.memory.shape[2])


@kernel
def _read_observations(policy: Any, lanes: Lanes, groups: int) -> None:
    count, agents = policy.programs.observations, policy.memory.shape[1]
    for group in range(groups):
        for agent in range(agents):
            values, first = _values(policy, group * agents + agent), (policy.first_agent + agent) * count
            for index in range(count):
                values[FIRST_OBSERVATION + index] = read_observation(values, lanes, group, first + index)


@kernel
def _remember(policy: Any, groups: int, nodes: int) -> None:
    """A recurrent network's nodes all take their new values at once."""
    first_node = FIRST_OBSERVATION + policy.programs.observations
    for seat in range(groups * policy.memory.shape[1] * policy.programs.recurrent):
        values = _values(policy, seat)
        for position in range(nodes * (policy.programs.first_older > 0)):
            values[policy.programs.first_older + position] = values[first_node + position]
        for position in range(nodes):
            values[first_node + position] = values[policy.programs.first_result + position]


@kernel
def _forget(policy: Any, position: int) -> None:
    size = width(as_rows(policy.memory))
    for agent in range(policy.memory.shape[1]):
        for slot in range(FIRST_OBSERVATION + policy.programs.observations, policy.programs.first_result):
            policy.memory[position // size, agent, slot, position % size] = 0.0


@kernel
def _move(policy: Any, origin: int, position: int) -> None:
    memory, size = policy.memory, width(as_rows(policy.memory))
    for agent in range(memory.shape[1]):
        for slot in range(FIRST_OBSERVATION + policy.programs.observations, policy.programs.first_result):
            memory[position // size, agent, slot, position % size] = memory[origin // size, agent, slot, origin % size]


@kernel
def _weighted_input(node: void, terms: Structs, values: Rows) -> Row:
    one = values[ONE_SLOT]
    if node["aggregation"] == Aggregation.sum:
        total = like(one, -0.0)
        for index in range(node["first_term"], node["stop_term"]):
            total = accumulate(values[terms[index].slot], terms[index].weight, total)
    else:
        total = _aggregate(node["aggregation"], terms, node["first_term"], node["stop_term"], values)
    return accumulate(total, node["response"], like(one, node["bias"]))


@kernel
def _term(terms: Structs, index: int, values: Rows) -> Row:
    value = values[terms[index].slot]
    return value * like(value, terms[index].weight)


@subroutine
def _aggregate(kind: int, terms: Structs, first: int, stop: int, values: Rows) -> Row:
    if first == stop:
        return like(values[ONE_SLOT], 1.0 * (kind == Aggregation.product))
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
            total = where(abs(term) > abs(total), term, total)
    return total / like(total, stop - first) if kind == Aggregation.mean else total


@kernel
def _median(terms: Structs, first: int, stop: int, values: Rows) -> Row:
    """Ranks by counting, since each lane would sort differently."""
    lower = upper = _term(terms, first, values)
    for index in range(first, stop):
        term, rank = _term(terms, index, values), 0.0
        for other in range(first, stop):
            rival = _term(terms, other, values)
            rank += rival <= term if other < index else rival < term
        lower = where(rank == (stop - first - 1) // 2, term, lower)
        upper = where(rank == (stop - first) // 2, term, upper)
    return (lower + upper) / like(lower, 2)
