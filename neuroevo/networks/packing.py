"""Turns genes into programs. A program lists the nodes that reach an action, in the order of evaluation.

A program works on slots: the constants 0 and 1, the observations, then one slot per instruction.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from neuroevo.networks.activations import RareActivations
from neuroevo.networks.formula import Formula, packed
from neuroevo.networks.genes import Genes, without_own_genes
from neuroevo.networks.names import UNIT_RANGE, code_of
from neuroevo.networks.wiring import ZERO, Wiring
from neuroevo.numerics.arrays import Ints, Structs
from neuroevo.numerics.compiler import compiled, is_awaited, kernel

ZERO_SLOT = 0
ONE_SLOT = 1
FIRST_OBSERVATION = 2

# In the search for the order of evaluation, these stand in for a node's slot until it has one.
UNSEEN = -1
OPEN = -2

VARIOUS = 1000
"""Stands in for an activation's code when the nodes do not all have the same one."""

INSTRUCTION = np.dtype(
    [(name, "i8") for name in ("key", "activation", "aggregation", "first_term", "stop_term")]
    + [("bias", "f8"), ("response", "f8"), ("rate", "f8")]
)
TERM = np.dtype([("slot", "i8"), ("weight", "f8")])
OUTPUT = np.dtype([("slot", "i8"), ("rescaled", "i8")])
SPAN = np.dtype([("first", "i8"), ("stop", "i8")])
_VISIT = np.dtype([(name, "i8") for name in ("slot", "next_link", "parent")])


class Programs(NamedTuple):
    """Networks in the form that the forward pass runs. An instruction is a node, and a term is a link into it."""

    spans: Structs
    """Where each network's instructions start and stop."""
    instructions: Structs
    terms: Structs
    outputs: Structs
    """[network, action]"""
    observations: int
    recurrent: bool
    rare: RareActivations
    activation: int = VARIOUS
    """The activation that every node has, or VARIOUS."""
    first_result: int = 0
    """The first slot that nodes' new values are written to. A recurrent network keeps the old ones before it."""
    slots: int = 0
    first_older: int = 0
    """The first slot of a CTRNN's values from the step before, which are its outputs, as in neat-python. Else 0."""
    aggregate_address: int = 0
    """The kernel for all aggregations but the sum. Like the address in `rare`, it is set by `ready_to_run`."""


def pack(
    genes: Genes, wiring: Wiring, recurrent: bool, formulas: Mapping[str, Formula], time_step: float = 0
) -> Programs:
    """Returns the program of each genome. A time step above 0 makes them CTRNNs."""
    programs = Programs(
        spans=np.empty(genes.size, SPAN),
        instructions=np.zeros(len(genes.nodes), INSTRUCTION),
        terms=np.zeros(len(genes.links), TERM),
        outputs=np.empty((genes.size, len(wiring.outputs)), OUTPUT),
        observations=wiring.observations,
        recurrent=recurrent,
        rare=RareActivations(packed(list(formulas.values()))),
        activation=VARIOUS if formulas else _common_activation(genes),
    )
    # ZERO, ONE and the observations' indices are in the same order as their slots.
    input_slots = np.array(wiring.inputs, np.int64) - ZERO
    visits = np.empty(len(genes.nodes), _VISIT)
    order = np.empty(len(genes.nodes), np.int64)
    _pack(genes, input_slots, np.array(wiring.outputs, np.int64), visits, order, programs)

    if wiring.raw:
        programs.outputs["rescaled"] = 0
    point_at_formulas(programs.instructions["activation"], formulas)
    return _with_slots(programs, time_step)


class Origins(NamedTuple):
    """Where in the genes each instruction and each term of some programs comes from."""

    nodes: Ints
    links: Ints


def pack_traced(genes: Genes, wiring: Wiring, formulas: Mapping[str, Formula]) -> tuple[Programs, Origins]:
    """Packs genes as feed-forward ones, for a kind that must find its own genes for each instruction and term."""
    # Each gene goes through the packing with its index in place of its bias or weight.
    plain = without_own_genes(genes)
    numbered = plain._replace(nodes=plain.nodes.copy(), links=plain.links.copy())
    numbered.nodes["bias"] = np.arange(len(genes.nodes))
    numbered.links["weight"] = np.arange(len(genes.links))
    programs = pack(numbered, wiring, recurrent=False, formulas=formulas)
    origins = Origins(programs.instructions["bias"].astype(np.int64), programs.terms["weight"].astype(np.int64))
    programs.instructions["bias"] = genes.nodes["bias"][origins.nodes]
    programs.terms["weight"] = genes.links["weight"][origins.links]
    return programs, origins


def packing_is_awaited() -> bool:
    """Whether `pack` has yet to be compiled. Every run packs, so that marks the first one."""
    return is_awaited(_pack)


def _common_activation(genes: Genes) -> int:
    kinds = genes.nodes["activation"]
    if len(kinds) and (kinds == kinds[0]).all():
        return int(kinds[0])
    return VARIOUS


def point_at_formulas(activations: Ints, formulas: Mapping[str, Formula]) -> None:
    """Replaces the code of each user's activation with -1 - the first step of its packed formula."""
    first_step = 0
    for name, formula in formulas.items():
        activations[activations == code_of(name)] = -1 - first_step
        first_step += len(formula)


def _with_slots(programs: Programs, time_step: float) -> Programs:
    """Lays out the slots after the observations: remembered values, a CTRNN's older values, and then new results."""
    longest = int((programs.spans["stop"] - programs.spans["first"]).max(initial=0))
    first_result = FIRST_OBSERVATION + programs.observations
    if programs.recurrent:
        first_result += longest
    if time_step:
        programs = programs._replace(first_older=first_result)
        first_result += longest
        output_slots = programs.outputs["slot"]
        output_slots[output_slots != ZERO_SLOT] += longest
        with np.errstate(divide="ignore"):  # Until now, "rate" has held each node's time constant.
            programs.instructions["rate"] = time_step / programs.instructions["rate"]
    return programs._replace(first_result=first_result, slots=first_result + longest)


@compiled
def _pack(genes: Genes, inputs: Ints, outputs: Ints, visits: Structs, order: Ints, programs: Programs) -> None:
    """Fills in `programs`. `visits` and `order` are working memory, with an item per node."""
    for genome in range(len(programs.spans)):
        first = genes.node_starts[genome]
        for node in range(first, genes.node_starts[genome + 1]):
            visits[node].slot = UNSEEN
        stop = first
        for action in range(len(outputs)):
            node = _find(genes, genome, outputs[action])
            stop = _visit(genes, genome, node, stop, visits, order, programs)
            output = programs.outputs[genome, action]
            output.slot = visits[node].slot
            output.rescaled = 0
            for activation in UNIT_RANGE:
                output.rescaled |= genes.nodes[node].activation == activation.value
        programs.spans[genome].first = first
        programs.spans[genome].stop = stop
        _write_instructions(genes, genome, inputs, visits, order, programs)


@kernel
def _find(genes: Genes, genome: int, key: int) -> int:
    """Returns the index of a genome's node with this key."""
    for node in range(genes.node_starts[genome], genes.node_starts[genome + 1]):
        if genes.nodes[node].key == key:
            return node
    raise ValueError("a network lacks a node that a link or an action needs")


@kernel
def _next_input(genes: Genes, genome: int, node: int, link: int) -> int:
    """Returns the first enabled link into a node from `link` on, or -1."""
    for candidate in range(link, genes.link_starts[genome + 1]):
        if genes.links[candidate].target == genes.nodes[node].key and genes.links[candidate].enabled:
            return candidate
    return -1


@kernel
def _visit(genes: Genes, genome: int, node: int, stop: int, visits: Structs, order: Ints, programs: Programs) -> int:
    """Searches depth first from `node`, and appends each new node to `order` after its sources.

    `stop` is where `order` ends so far, and the new end is returned.
    """
    first_link = genes.link_starts[genome]
    parent = -1
    if visits[node].slot != UNSEEN:
        return stop
    while node >= 0:
        visit = visits[node]
        if visit.slot == UNSEEN:
            visit.slot = OPEN
            visit.next_link = first_link
            visit.parent = parent
        link = _next_input(genes, genome, node, visit.next_link)
        if link >= 0:
            visit.next_link = link + 1
            if genes.links[link].source >= 0:
                source = _find(genes, genome, genes.links[link].source)
                if visits[source].slot == UNSEEN:
                    parent = node
                    node = source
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
    """Writes an instruction for each of a genome's ordered nodes, and a term for each enabled link into it."""
    term = genes.link_starts[genome]
    for position in range(programs.spans[genome].first, programs.spans[genome].stop):
        node = genes.nodes[order[position]]
        instruction = programs.instructions[position]
        instruction.key = node.key
        instruction.bias = node.bias
        instruction.response = node.response
        instruction.activation = node.activation
        instruction.aggregation = node.aggregation
        instruction.first_term = term
        instruction.rate = node.time_constant
        for index in range(genes.link_starts[genome], genes.link_starts[genome + 1]):
            link = genes.links[index]
            if link.enabled and link.target == node.key:
                source = link.source
                slot = inputs[-source - 1] if source < 0 else visits[_find(genes, genome, source)].slot
                programs.terms[term].slot = slot
                programs.terms[term].weight = link.weight
                term += 1
        instruction.stop_term = term
