"""The forward pass of networks that are given as genes, with neat-python's arithmetic.

Memory is [group, agent, slot, lane], where a group is one block of lanes, or two in single precision.
"""

from typing import Any, NamedTuple

from numpy import void

from neuroevo.networks.activations import activate
from neuroevo.networks.controller import Lanes
from neuroevo.networks.names import Aggregation
from neuroevo.networks.packing import FIRST_OBSERVATION, ONE_SLOT, VARIOUS, Programs
from neuroevo.networks.transfer import groups_in, read_observation, write_action
from neuroevo.numerics.arrays import LANES, Structs
from neuroevo.numerics.compiler import kernel, subroutine
from neuroevo.numerics.records import Rows, as_rows, lane, skip, width
from neuroevo.numerics.rows import Row, accumulate, like, maximum, minimum, where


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
    """A network per lane. Each lane sums its own terms, and then they share the activation."""

    programs: Programs
    memory: Any
    first_agent: int

    def decide(self, lanes: Lanes, blocks: int) -> None:
        programs, size = self.programs, width(as_rows(self.memory))
        groups, agents, longest = groups_in(as_rows(self.memory), blocks), self.memory.shape[1], 0
        for position in range(groups * size):
            span = programs.spans[lanes.owners[position]]
            longest = max(longest, span.stop - span.first)
        _read_observations(self, lanes, groups)
        for position in range(longest):
            for group in range(groups):
                for agent in range(agents):
                    _sum_each_lane(programs, position, lanes, group * size, _values(self, group * agents + agent))
            for seat in range(groups * agents * (programs.activation != VARIOUS)):
                values, slot = _values(self, seat), programs.first_result + position
                values[slot] = activate(programs.activation, values[slot], programs.formulas)
        _remember(self, groups, longest)
        actions = programs.outputs.shape[1]
        for position in range(blocks * LANES):
            for agent in range(agents):
                values = lane(_values(self, position // size * agents + agent), position % size)
                for action in range(actions):
                    output = programs.outputs[lanes.owners[position], action]
                    value = values[output.slot]
                    value = like(value, 2 * value - 1) if output.rescaled else value
                    row = (self.first_agent + agent) * actions + action
                    lanes.actions[position // LANES, row, position % LANES] = value

    def admit(self, position: int, _network: int) -> None:
        _forget(self, position)

    def relocate(self, origin: int, position: int) -> None:
        _move(self, origin, position)


@kernel
def _sum_each_lane(programs: Programs, position: int, lanes: Lanes, first_lane: int, rows: Rows) -> None:
    """Writes the input of each lane's node at this position or, if activations differ, its value."""
    for index in range(width(rows)):
        span, values = programs.spans[lanes.owners[first_lane + index]], lane(rows, index)
        z = like(values[ONE_SLOT], 0.0)
        if span.first + position < span.stop:
            node = programs.instructions[span.first + position]
            z = _weighted_input(node, programs.terms, values)
            if programs.activation == VARIOUS:
                z = activate(node.activation, like(rows[ONE_SLOT], z), programs.formulas)[0]
        values[programs.first_result + position] = z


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
    """A node's input. `values` are rows, or one lane's numbers."""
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
