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

MOST_LINKS_IN_A_DIAGRAM, TARGETS_SHOWN = 3000, 3


def controller_figure(saved: SavedController, label: str) -> Figure:
    if saved.substrate:
        return _pattern_figure(saved)
    network, binding = saved.controller(label).networks(), saved.scenarios[label]
    assert network
    if network.sizes()[1][0] <= MOST_LINKS_IN_A_DIAGRAM:
        return network_figure(network, binding.observations, binding.actions)
    figure = Figure((6, 4.5), layout="constrained")
    _draw_matrix(figure.add_subplot(), _as_matrix(network), "weights")
    return figure


def _as_matrix(network: Networks) -> Floats:
    links = network.genes.links[network.genes.links["enabled"] != 0]
    rows, columns = (np.unique(links[end], return_inverse=True)[1] for end in ("source", "target"))
    matrix = np.zeros((rows.max() + 1, columns.max() + 1))
    matrix[rows, columns] = links["weight"]
    return matrix


def _scale(weights: Floats) -> dict[str, Any]:
    most = np.abs(weights).max() or 1
    return {"cmap": "RdBu", "vmin": -most, "vmax": most}


def _draw_matrix(axes: Axes, matrix: Floats, title: str) -> None:
    axes.figure.colorbar(
        axes.imshow(matrix.T, aspect="auto", interpolation="nearest", **_scale(matrix)), label="weight"
    )
    axes.set(title=title, xlabel="from node", ylabel="to node")


def _pattern_figure(saved: SavedController) -> Figure:
    """The CPPN and, for each layer, its matrix and what a few of its nodes receive from each place in the last."""
    assert saved.substrate and saved.network
    decoded, cppn = saved.decoded(saved.substrate), saved.network
    layers, first = decoded.substrate.layers, 0
    figure = Figure((10, 3.2 + 2.5 * (len(layers) - 1)), layout="constrained")
    grid = figure.add_gridspec(len(layers), 1 + TARGETS_SHOWN, height_ratios=[3.2, *[2.5] * (len(layers) - 1)])
    network = cppn.networks(Wiring.direct(len(cppn.inputs), len(cppn.outputs)))
    NetworkDrawing(network, cppn.inputs, cppn.outputs).draw(figure.add_subplot(grid[0, :], title="the CPPN"), (10, 3.2))
    for row, (before, after) in enumerate(pairwise(layers), 1):
        matrix = decoded.weights[0, first : (first := first + len(before) * len(after))].reshape(len(before), -1)
        _draw_matrix(figure.add_subplot(grid[row, 0]), matrix, f"into layer {row}")
        y, x = np.pad(before, ((0, 0), (0, 1))).T[:2]
        for column, target in enumerate(np.unique(np.linspace(0.15, 0.85, TARGETS_SHOWN) * len(after) // 1), 1):
            place = ", ".join(f"{value:.2g}" for value in after[int(target)])
            axes = figure.add_subplot(grid[row, column], title=f"into the node at ({place})", aspect="equal")
            size = min(9000 / len(before), 120)
            axes.scatter(
                x, y, size, matrix[:, int(target)], marker="s", edgecolors="#cccccc", linewidths=0.3, **_scale(matrix)
            )
            axes.set(xticks=[], yticks=[])
            axes.invert_yaxis()
    return figure
