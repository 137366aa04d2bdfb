"""From genes to programs: the nodes that reach an action, in the order of evaluation.

A program works on slots: the constants 0 and 1, the observations, then one slot per instruction.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from neuroevo.networks.formula import Formula, packed
from neuroevo.networks.genes import Genes
from neuroevo.networks.names import UNIT_RANGE, code_of
from neuroevo.networks.wiring import ZERO, Wiring
from neuroevo.numerics.arrays import Ints, Structs
from neuroevo.numerics.compiler import compiled, kernel

ZERO_SLOT, ONE_SLOT, FIRST_OBSERVATION = 0, 1, 2
UNSEEN, OPEN = -1, -2
VARIOUS = 1000

INSTRUCTION = np.dtype(
    [(name, "i8") for name in ("key", "activation", "aggregation", "first_term", "stop_term")]
    + [("bias", "f8"), ("response", "f8"), ("rate", "f8")]
)
TERM = np.dtype([("slot", "i8"), ("weight", "f8")])
OUTPUT = np.dtype([("slot", "i8"), ("rescaled", "i8")])
SPAN = np.dtype([("first", "i8"), ("stop", "i8")])
_VISIT = np.dtype([(name, "i8") for name in ("slot", "next_link", "parent")])


class Programs(NamedTuple):
    spans: Structs
    """Each network's instructions."""
    instructions: Structs
    terms: Structs
    outputs: Structs
    """[network, action]"""
    observations: int
    recurrent: bool
    formulas: Structs
    activation: int = VARIOUS
    """That of every node, or VARIOUS."""
    first_result: int = 0
    """Where nodes' values are written. A recurrent network keeps the old ones before them."""
    slots: int = 0
    first_older: int = 0
    """Where a CTRNN keeps the values before those. They are its outputs, as in neat-python."""


def pack(
    genes: Genes, wiring: Wiring, recurrent: bool, formulas: Mapping[str, Formula], time_step: float = 0
) -> Programs:
    programs = Programs(
        np.empty(genes.size, SPAN),
        np.zeros(len(genes.nodes), INSTRUCTION),
        np.empty(len(genes.links), TERM),
        np.empty((genes.size, len(wiring.outputs)), OUTPUT),
        wiring.observations,
        recurrent,
        packed(list(formulas.values())),
    )
    input_slots = np.array(wiring.inputs, np.int64) - ZERO
    visits, order = np.empty(len(genes.nodes), _VISIT), np.empty(len(genes.nodes), np.int64)
    _pack(genes, input_slots, np.array(wiring.outputs, np.int64), visits, order, programs)
    programs.outputs["rescaled"] &= not wiring.raw
    kinds, first_step = genes.nodes["activation"], 0
    activation = int(kinds[0]) if len(kinds) and not formulas and (kinds == kinds[0]).all() else VARIOUS
    for name, formula in formulas.items():
        programs.instructions["activation"][programs.instructions["activation"] == code_of(name)] = -1 - first_step
        first_step += len(formula)
    longest = int((programs.spans["stop"] - programs.spans["first"]).max(initial=0))
    first_result = FIRST_OBSERVATION + wiring.observations + longest * recurrent
    if time_step:
        programs, first_result = programs._replace(first_older=first_result), first_result + longest
        programs.outputs["slot"] += longest * (programs.outputs["slot"] != ZERO_SLOT)
        with np.errstate(divide="ignore"):
            programs.instructions["rate"] = time_step / programs.instructions["rate"]
    return programs._replace(activation=activation, first_result=first_result, slots=first_result + longest)


@compiled
def _pack(genes: Genes, inputs: Ints, outputs: Ints, visits: Structs, order: Ints, programs: Programs) -> None:
    for genome in range(len(programs.spans)):
        first = genes.node_starts[genome]
        for node in range(first, genes.node_starts[genome + 1]):
            visits[node].slot = UNSEEN
        stop = first
        for action in range(len(outputs)):
            node = _find(genes, genome, outputs[action])
            stop = _visit(genes, genome, node, stop, visits, order, programs)
            output = programs.outputs[genome, action]
            output.slot, output.rescaled = visits[node].slot, 0
            for activation in UNIT_RANGE:
                output.rescaled |= genes.nodes[node].activation == activation.value
        programs.spans[genome].first, programs.spans[genome].stop = first, stop
        _write_instructions(genes, genome, inputs, visits, order, programs)


@kernel
def _find(genes: Genes, genome: int, key: int) -> int:
    for node in range(genes.node_starts[genome], genes.node_starts[genome + 1]):
        if genes.nodes[node].key == key:
            return node
    raise ValueError("a network lacks a node that a link or an action needs")


@kernel
def _next_input(genes: Genes, genome: int, node: int, link: int) -> int:
    """The first enabled link into a node from `link` on, or -1."""
    for candidate in range(link, genes.link_starts[genome + 1]):
        if genes.links[candidate].target == genes.nodes[node].key and genes.links[candidate].enabled:
            return candidate
    return -1


@kernel
def _visit(genes: Genes, genome: int, node: int, stop: int, visits: Structs, order: Ints, programs: Programs) -> int:
    """Depth first from `node`, appends to `order` each new node after its sources. Returns the new end."""
    first_link, parent = genes.link_starts[genome], -1
    if visits[node].slot != UNSEEN:
        return stop
    while node >= 0:
        visit = visits[node]
        if visit.slot == UNSEEN:
            visit.slot, visit.next_link, visit.parent = OPEN, first_link, parent
        link = _next_input(genes, genome, node, visit.next_link)
        if link >= 0:
            visit.next_link = link + 1
            if genes.links[link].source >= 0:
                source = _find(genes, genome, genes.links[link].source)
                if visits[source].slot == UNSEEN:
                    parent, node = node, source
            continue
        # neat-python never evaluates a recurrent node that has no inputs, so that stays 0.
        if programs.recurrent and visit.next_link == first_link:
            visit.slot = ZERO_SLOT
        else:
            visit.slot = FIRST_OBSERVATION + programs.observations + stop - genes.node_starts[genome]
            order[stop] = node
            stop += 1
        node = visit.parent
    return stop


@kernel
def _write_instructions(
    genes: Genes, genome: int, inputs: Ints, visits: Structs, order: Ints, programs: Programs
) -> None:
    term = genes.link_starts[genome]
    for position in range(programs.spans[genome].first, programs.spans[genome].stop):
        node, instruction = genes.nodes[order[position]], programs.instructions[position]
        instruction.key, instruction.bias, instruction.response = node.key, node.bias, node.response
        instruction.activation, instruction.aggregation = node.activation, node.aggregation
        instruction.first_term, instruction.rate = term, node.time_constant
        for index in range(genes.link_starts[genome], genes.link_starts[genome + 1]):
            link = genes.links[index]
            if link.enabled and link.target == node.key:
                source = link.source
                slot = inputs[-source - 1] if source < 0 else visits[_find(genes, genome, source)].slot
                programs.terms[term].slot, programs.terms[term].weight = slot, link.weight
                term += 1
        instruction.stop_term = term
