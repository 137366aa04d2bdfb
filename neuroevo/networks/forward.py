"""The forward pass: one network, over many lanes at once, with neat-python's arithmetic."""

from numpy import void

from neuroevo.networks.names import TANH_GAIN, Activation, Aggregation
from neuroevo.networks.packing import FIRST_OBSERVATION, ONE_SLOT, Programs
from neuroevo.numerics.arrays import Floats, Structs
from neuroevo.numerics.compiler import compiled, kernel
from neuroevo.numerics.maths import clip, exp, log, sin_cos, tanh
from neuroevo.numerics.records import Rows, as_rows, skip
from neuroevo.numerics.rows import Row, maximum, minimum, where

SELU_SCALE, SELU_ALPHA = 1.0507009873554805, 1.6732632423543772


@kernel
def forward(
    programs: Programs, network: int, memory: Rows, slots: int, observations: Rows, actions: Rows, agents: int
) -> None:
    """Advances a network one step for `agents` rows of agents, each with `slots` rows of memory.

    Outputs that span 0..1 are rescaled; none is clipped. Agents are the inner loop, so that the
    processor overlaps their independent work.
    """
    first, stop = programs.spans[network].first, programs.spans[network].stop
    first_node = FIRST_OBSERVATION + programs.observations
    first_result = first_node + (stop - first) * programs.recurrent
    for agent in range(agents):
        memory[agent * slots + ONE_SLOT] = 1.0
        for index in range(programs.observations):
            observation = observations[agent * programs.observations + index]
            memory[agent * slots + FIRST_OBSERVATION + index] = observation
    for position in range(stop - first):
        node = programs.instructions[first + position]
        for agent in range(agents):
            values = skip(memory, agent * slots)
            z = node.bias + node.response * _aggregate(node, programs.terms, values)
            # neat-python's clamps would turn NaN into a plausible number. Here it reaches the output.
            values[first_result + position] = where(z == z, _activate(node.activation, z), z)
    width = programs.outputs.shape[1]
    for agent in range(agents):
        values = skip(memory, agent * slots)
        for position in range(first_result - first_node):
            values[first_node + position] = values[first_result + position]
        for action in range(width):
            output = programs.outputs[network, action]
            value = values[output.slot]
            actions[agent * width + action] = 2 * value - 1 if output.rescaled else value


@compiled
def step_network(programs: Programs, memory: Floats, observations: Floats, actions: Floats) -> None:
    """`forward` of the first network, on arrays of shape [agent, row, lane]."""
    forward(programs, 0, as_rows(memory), memory.shape[1], as_rows(observations), as_rows(actions), len(memory))


@kernel
def _term(terms: Structs, index: int, values: Rows) -> Row:
    return values[terms[index].slot] * terms[index].weight


@kernel
def _aggregate(node: void, terms: Structs, values: Rows) -> Row:
    first, stop, kind = node["first_term"], node["stop_term"], node["aggregation"]
    if first == stop:
        return values[ONE_SLOT] * (kind == Aggregation.product)
    total = _term(terms, first, values)
    if kind == Aggregation.sum or kind == Aggregation.mean:
        for index in range(first + 1, stop):
            total += _term(terms, index, values)
        return total if kind == Aggregation.sum else total / (stop - first)
    if kind == Aggregation.median:
        return _median(terms, first, stop, values)
    for index in range(first + 1, stop):
        term = _term(terms, index, values)
        if kind == Aggregation.product:
            total *= term
        elif kind == Aggregation.max:
            total = maximum(total, term)
        elif kind == Aggregation.min:
            total = minimum(total, term)
        else:
            total = where(abs(term) > abs(total), term, total)
    return total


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
    return (lower + upper) / 2


@kernel
def _activate(kind: int, z: Row) -> Row:
    if kind == Activation.tanh:
        return tanh(TANH_GAIN * z)
    if kind == Activation.sigmoid:
        return 1 / (1 + exp(-clip(5 * z, -60.0, 60.0)))
    if kind == Activation.sin:
        return sin_cos(clip(5 * z, -60.0, 60.0))[0]
    if kind == Activation.gauss:
        return exp(-5 * minimum(z * z, 3.4 * 3.4))
    if kind == Activation.relu:
        return where(z > 0, z, 0.0)
    if kind == Activation.elu:
        return where(z > 0, z, exp(z) - 1)
    if kind == Activation.lelu:
        return where(z > 0, z, 0.005 * z)
    if kind == Activation.selu:
        return where(z > 0, SELU_SCALE * z, SELU_SCALE * SELU_ALPHA * (exp(z) - 1))
    if kind == Activation.softplus:
        return 0.2 * log(1 + exp(clip(5 * z, -60.0, 60.0)))
    if kind == Activation.clamped:
        return clip(z, -1.0, 1.0)
    if kind == Activation.inv:
        return where(z == 0, 0.0, 1 / z)
    if kind == Activation.log:
        return log(maximum(z, 1e-7))
    if kind == Activation.exp:
        return exp(clip(z, -60.0, 60.0))
    if kind == Activation.abs:
        return abs(z)
    if kind == Activation.hat:
        return maximum(1 - abs(z), 0.0)
    if kind == Activation.square:
        return z * z
    if kind == Activation.cube:
        return z * z * z
    return z
