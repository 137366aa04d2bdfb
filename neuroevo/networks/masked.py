"""Genomes of one topology with one hidden layer, run as matrices in which a missing link is a weight of 0.

That is several times as fast as following their links. Adding 0 changes no sum, so the results are the same to the bit.
"""

import numpy as np

from neuroevo.networks.controller import Controller
from neuroevo.networks.kinds.feed_forward import FeedForward
from neuroevo.networks.names import Aggregation, name_of
from neuroevo.networks.network import Networks
from neuroevo.networks.stack import Stack, StackedNetworks
from neuroevo.networks.stepping import has_one_topology
from neuroevo.numerics.arrays import Ints, Structs

LEAST_DENSITY = 0.3
"""With a smaller share of all possible links, following them is faster."""


def as_matrices_if_faster(controller: Controller) -> Controller:
    """Returns the same controllers as matrices, or as they are if they have another shape."""
    if not isinstance(controller, Networks) or not isinstance(controller.kind, FeedForward):
        return controller
    genes = controller.genes
    if controller.formulas or not has_one_topology(genes):
        return controller
    nodes = genes.nodes.reshape(genes.size, -1)
    links = genes.links.reshape(genes.size, len(genes.links) // genes.size)
    links = links[:, links[0]["enabled"] != 0]
    if (nodes["response"] != 1).any():
        return controller

    inputs = len(controller.wiring.inputs)
    stack = _stack_of(nodes[0], links[0], inputs, least_outputs=max(controller.wiring.outputs) + 1)
    if stack is None or links.shape[1] < LEAST_DENSITY * stack.weight_count:
        return controller
    places = _places_of(links[0], nodes[0]["key"], stack)
    if not _is_summed_in_order(links[0]["target"], places):
        return controller

    outputs = stack.sizes[-1]
    weights = np.zeros((genes.size, stack.weight_count))
    weights[:, places] = links["weight"]
    parameters = np.hstack([weights, nodes["bias"][:, outputs:], nodes["bias"][:, :outputs]])
    return StackedNetworks(stack, np.ascontiguousarray(parameters), controller.wiring, controller.single)


def _stack_of(nodes: Structs, links: Structs, inputs: int, least_outputs: int) -> Stack | None:
    """The layers of one genome, unless it has several hidden ones or mixes activations within a layer."""
    keys = nodes["key"]
    if (np.diff(keys) <= 0).any() or (nodes["aggregation"] != Aggregation.sum).any():
        return None
    is_hidden = np.isin(keys, links["source"])
    output_count = len(keys) - int(is_hidden.sum())
    if output_count < least_outputs or not np.array_equal(keys[~is_hidden], np.arange(output_count)):
        return None
    links_hidden_nodes = (links["source"] >= 0) & (links["target"] >= output_count)
    if links_hidden_nodes.any():
        return None

    output_activations = set(nodes["activation"][~is_hidden].tolist())
    hidden_activations = set(nodes["activation"][is_hidden].tolist()) or output_activations
    if len(output_activations) > 1 or len(hidden_activations) > 1:
        return None
    hidden_layers = [int(is_hidden.sum())] if is_hidden.any() else []
    return Stack(
        sizes=(inputs, *hidden_layers, output_count),
        activation=name_of(min(hidden_activations)),
        output_activation=name_of(min(output_activations)),
        cell="plain",
        direct_links=True,
        response=1.0,
    )


def _places_of(links: Structs, keys: Ints, stack: Stack) -> Ints:
    """Each link's index among the stack's weights. `keys` are the nodes', in rising order."""
    inputs = stack.sizes[0]
    outputs = stack.sizes[-1]
    hidden_keys = keys[outputs:]
    sources = links["source"]
    targets = links["target"]
    rows = np.where(sources < 0, -1 - sources, inputs + np.searchsorted(hidden_keys, sources))
    in_first_matrix = rows * len(hidden_keys) + np.searchsorted(hidden_keys, targets)
    in_last_matrix = inputs * len(hidden_keys) + rows * outputs + targets
    return np.asarray(np.where(targets < outputs, in_last_matrix, in_first_matrix))


def _is_summed_in_order(targets: Ints, places: Ints) -> bool:
    """Whether each node's links come in the order of the matrix's rows, since another order would round otherwise."""
    by_target = np.argsort(targets, kind="stable")
    is_same_target = np.diff(targets[by_target]) == 0
    return bool((np.diff(places[by_target])[is_same_target] > 0).all())
