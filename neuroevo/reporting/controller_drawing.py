"""A saved network as a picture: a diagram, a matrix where it is too large for one, or HyperNEAT's weight pattern."""

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuroevo.networks.network import Networks
from neuroevo.networks.wiring import Wiring
from neuroevo.numerics.arrays import Floats
from neuroevo.reporting.network_drawing import NetworkDrawing, network_figure
from neuroevo.storage.saved_controller import SavedController

MOST_LINKS_IN_A_DIAGRAM = 3000
TARGETS_SHOWN = 3
"""For so many nodes of each HyperNEAT layer, the incoming weights are drawn."""
PATTERN_WIDTH_INCHES = 10
CPPN_HEIGHT_INCHES = 3.2
LAYER_HEIGHT_INCHES = 2.5


def controller_figure(saved: SavedController, label: str) -> Figure:
    if saved.substrate:
        return _pattern_figure(saved)
    network = saved.controller(label).networks()
    binding = saved.scenarios[label]
    assert network
    _, link_counts = network.sizes()
    if link_counts[0] <= MOST_LINKS_IN_A_DIAGRAM:
        return network_figure(network, binding.observations, binding.actions)
    figure = Figure((6, 4.5), layout="constrained")
    _draw_matrix(figure.add_subplot(), _as_matrix(network), "weights")
    return figure


def _as_matrix(network: Networks) -> Floats:
    """Returns the weights of the enabled links, as [source, target]."""
    links = network.genes.links[network.genes.links["enabled"] != 0]
    _, rows = np.unique(links["source"], return_inverse=True)
    _, columns = np.unique(links["target"], return_inverse=True)
    matrix = np.zeros((rows.max() + 1, columns.max() + 1))
    matrix[rows, columns] = links["weight"]
    return matrix


def _colour_scale(weights: Floats) -> dict[str, Any]:
    """Returns matplotlib's arguments for a scale on which negative is red, zero is white and positive is blue."""
    largest = np.abs(weights).max() or 1
    return {"cmap": "RdBu", "vmin": -largest, "vmax": largest}


def _draw_matrix(axes: Axes, matrix: Floats, title: str) -> None:
    picture = axes.imshow(matrix.T, aspect="auto", interpolation="nearest", **_colour_scale(matrix))
    axes.figure.colorbar(picture, label="weight")
    axes.set(title=title, xlabel="from node", ylabel="to node")


def _pattern_figure(saved: SavedController) -> Figure:
    """Draws the CPPN, and under it a row for each layer: its weight matrix, and the weights into a few of its nodes."""
    assert saved.substrate and saved.network
    decoded = saved.decoded(saved.substrate)
    layers = decoded.substrate.layers
    layer_rows = len(layers) - 1
    height = CPPN_HEIGHT_INCHES + LAYER_HEIGHT_INCHES * layer_rows
    figure = Figure((PATTERN_WIDTH_INCHES, height), layout="constrained")
    row_heights = [CPPN_HEIGHT_INCHES] + [LAYER_HEIGHT_INCHES] * layer_rows
    grid = figure.add_gridspec(len(layers), 1 + TARGETS_SHOWN, height_ratios=row_heights)

    cppn = saved.network
    network = cppn.networks(Wiring.direct(len(cppn.inputs), len(cppn.outputs)))
    drawing = NetworkDrawing(network, cppn.inputs, cppn.outputs)
    drawing.draw(figure.add_subplot(grid[0, :], title="the CPPN"), (PATTERN_WIDTH_INCHES, CPPN_HEIGHT_INCHES))

    start = 0
    for row, (sources, targets) in enumerate(pairwise(layers), start=1):
        stop = start + len(sources) * len(targets)
        matrix = decoded.weights[0, start:stop].reshape(len(sources), -1)
        start = stop
        _draw_matrix(figure.add_subplot(grid[row, 0]), matrix, f"into layer {row}")
        for column, target in enumerate(_targets_to_show(len(targets)), start=1):
            place = ", ".join(f"{value:z.2g}" for value in targets[target])
            axes = figure.add_subplot(grid[row, column], title=f"into the node at ({place})", aspect="equal")
            _draw_incoming_weights(axes, sources, matrix, target)
    return figure


def _targets_to_show(count: int) -> list[int]:
    """Returns a few indices that are spread over a layer, away from its edges."""
    return sorted({int(share * count) for share in np.linspace(0.15, 0.85, TARGETS_SHOWN)})


def _draw_incoming_weights(axes: Axes, sources: Floats, matrix: Floats, target: int) -> None:
    """Draws a square at each source node's place on the substrate, coloured by its weight to the target."""
    y = sources[:, 0]
    x = sources[:, 1] if sources.shape[1] > 1 else np.zeros(len(sources))
    area = min(9000 / len(sources), 120)
    weights = matrix[:, target]
    axes.scatter(x, y, s=area, c=weights, marker="s", edgecolors="#cccccc", linewidths=0.3, **_colour_scale(matrix))
    axes.set(xticks=[], yticks=[])
    axes.invert_yaxis()
