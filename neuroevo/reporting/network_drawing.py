"""A network as a layered diagram: the nodes that reach an action, with named inputs and outputs."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from neuroevo.networks.names import name_of
from neuroevo.networks.network import Networks
from neuroevo.networks.packing import FIRST_OBSERVATION, ONE_SLOT, ZERO_SLOT
from neuroevo.numerics.arrays import Floats

POSITIVE, NEGATIVE = "#1f6fd0", "#d1392e"


class NetworkDrawing:
    """Nodes are identified by their slots in the network's program."""

    def __init__(self, axes: Axes, network: Networks, observations: Sequence[str], actions: Sequence[str]) -> None:
        programs, first_node = network.programs(), FIRST_OBSERVATION + len(observations)
        nodes = dict(enumerate(programs.instructions[: programs.spans["stop"][0]], first_node))
        links = [
            (source, slot, weight)
            for slot, node in nodes.items()
            for source, weight in programs.terms[node["first_term"] : node["stop_term"]].tolist()
            if source != ZERO_SLOT
        ]
        inputs = dict(enumerate(observations, FIRST_OBSERVATION))
        inputs |= {ONE_SLOT: "1"} if any(source == ONE_SLOT for source, _, _ in links) else {}
        # An output that never gets a value has no slot of its own, so it is drawn under a spare number.
        outputs = {
            slot if slot != ZERO_SLOT else -1 - index: actions[index]
            for index, slot in enumerate(programs.outputs["slot"][0].tolist())
        }
        activations = {key: name_of(code) for key, code in network.genes.nodes[["key", "activation"]].tolist()}
        self._places = _places(list(inputs), [slot for slot in nodes if slot not in outputs], list(outputs), links)
        self._draw_links(axes, links)
        x, y = np.transpose(list(self._places.values()))
        size = float(np.clip(1500 / max(len(inputs), len(nodes)), 20, 130))
        self._dots = axes.scatter(x, y, s=size, c="white", edgecolors="#333333", zorder=3)
        for slot, place in self._places.items():
            kind = activations[nodes[slot]["key"]] if slot in nodes else ""
            if slot in inputs:
                axes.annotate(
                    inputs[slot],
                    place,
                    (-9, 0),
                    textcoords="offset points",
                    ha="right",
                    va="center",
                    fontsize=min(8, 220 / len(inputs)),
                )
            elif slot in outputs:
                axes.annotate(
                    f"{outputs[slot]}\n{kind}".strip(),
                    place,
                    (9, 0),
                    textcoords="offset points",
                    va="center",
                    fontsize=8,
                )
            else:
                axes.annotate(kind, place, (0, 7), textcoords="offset points", ha="center", fontsize=6, color="#555555")
        margins = [0.08 + 0.032 * max(map(len, names)) for names in (observations, (*actions, "sigmoid"))]
        axes.set(xlim=(-margins[0], 1 + margins[1]), ylim=(1.02, -0.02))
        axes.set_axis_off()

    def _draw_links(self, axes: Axes, links: list[tuple[int, int, float]]) -> None:
        strongest = max((abs(weight) for _, _, weight in links), default=0) or 1
        for source, target, weight in links:
            start, end = self._places[source], self._places[target]
            style: dict[str, Any] = {
                "color": POSITIVE if weight > 0 else NEGATIVE,
                "linewidth": 0.3 + 2.4 * abs(weight) / strongest,
                "alpha": 0.7,
            }
            if source == target:
                axes.scatter([start[0]], [start[1] + 0.035], s=170, facecolors="none", **style)
            elif start[0] < end[0]:
                axes.plot(*zip(start, end, strict=True), **style)
            else:
                axes.add_patch(
                    FancyArrowPatch(
                        start,
                        end,
                        connectionstyle="arc3,rad=0.3",
                        arrowstyle="->",
                        mutation_scale=10,
                        shrinkB=7,
                        **style,
                    )
                )

    def show(self, memory: Floats) -> None:
        """Colours each node by its value, from red at -1 to blue at 1."""
        values = np.nan_to_num([memory[max(slot, ZERO_SLOT)] for slot in self._places])
        self._dots.set_facecolor(colormaps["RdBu"]((np.clip(values, -1, 1) + 1) / 2).tolist())


def _places(
    inputs: list[int], hidden: list[int], outputs: list[int], links: list[tuple[int, int, float]]
) -> dict[int, tuple[float, float]]:
    depths: dict[int, int] = {}
    columns: defaultdict[int, list[int]] = defaultdict(list, {0: inputs})
    for slot in hidden:
        depths[slot] = 1 + max((depths.get(source, 0) for source, target, _ in links if target == slot), default=0)
        columns[depths[slot]].append(slot)
    last = max(columns) + 1
    columns[last] = outputs
    # Hidden columns are shifted in turn, so that a link which skips one does not run through its node.
    shifts = {depth: 0.5 + (0.22 * (-1) ** depth if 0 < depth < last else 0) for depth in columns}
    return {
        slot: (depth / last, (row + shifts[depth]) / len(column))
        for depth, column in columns.items()
        for row, slot in enumerate(column)
    }


def network_figure(network: Networks, observations: Sequence[str], actions: Sequence[str]) -> Figure:
    figure = Figure((5.5, float(np.clip(0.24 * len(observations), 2.6, 9))), layout="constrained")
    NetworkDrawing(figure.add_subplot(), network, observations, actions)
    return figure
