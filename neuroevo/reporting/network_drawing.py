"""A network as a diagram: the nodes that reach an action, with named inputs and outputs."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from neuroevo.networks.names import Aggregation, name_of
from neuroevo.networks.network import Networks
from neuroevo.networks.packing import FIRST_OBSERVATION, ONE_SLOT, ZERO_SLOT
from neuroevo.numerics.arrays import Floats
from neuroevo.reporting.network_layout import Point, lay_out

POSITIVE, NEGATIVE = "#1f6fd0", "#d1392e"
MOST_LINKS_WITH_WEIGHTS, MOST_LINKS_IN_FULL_COLOUR, MOST_ROWS_WITH_TEXT = 30, 60, 45


class NetworkDrawing:
    """Nodes are identified by their slots in the network's program."""

    def __init__(self, network: Networks, observations: Sequence[str], actions: Sequence[str]) -> None:
        programs, first_node = network.programs(), FIRST_OBSERVATION + len(observations)
        self._nodes = dict(enumerate(programs.instructions[: programs.spans["stop"][0]], first_node))
        self._weights: dict[tuple[int, int], float] = {}
        for slot, node in self._nodes.items():
            for source, weight in programs.terms[node["first_term"] : node["stop_term"]].tolist():
                if source != ZERO_SLOT and weight:
                    self._weights[source, slot] = self._weights.get((source, slot), 0) + weight
        self._inputs = dict(enumerate(observations, FIRST_OBSERVATION))
        self._inputs |= {ONE_SLOT: "1"} if any(source == ONE_SLOT for source, _ in self._weights) else {}
        # An output that never gets a value has no slot of its own, so it is drawn under a spare number.
        self._outputs = {
            slot if slot != ZERO_SLOT else -1 - index: actions[index]
            for index, slot in enumerate(programs.outputs["slot"][0].tolist())
        }
        self._activations = {key: name_of(code) for key, code in network.genes.nodes[["key", "activation"]].tolist()}
        hidden = [slot for slot in self._nodes if slot not in self._outputs]
        self.layout = lay_out(list(self._inputs), hidden, list(self._outputs), list(self._weights))

    def draw(self, axes: Axes, inches: tuple[float, float], with_numbers: bool = True) -> None:
        layout = self.layout
        row_points, column_points = 72 * inches[1] / layout.rows, 50 * inches[0] / layout.columns
        self._size = float(np.clip(min(0.42 * row_points, 0.3 * column_points), 2, 12))
        self._draw_links(axes, with_numbers and len(self._weights) <= MOST_LINKS_WITH_WEIGHTS)
        x, y = np.transpose(list(layout.places.values()))
        self._dots = axes.scatter(x, y, s=self._size**2, c="white", edgecolors="#333333", linewidths=0.8, zorder=3)
        font = min(8, 0.85 * row_points)
        for slot in layout.places if font > 2.5 else ():
            self._label(axes, slot, font, with_numbers and layout.rows <= MOST_ROWS_WITH_TEXT)
        names = (self._inputs.values(), (*self._outputs.values(), "tanh  "))
        left, right = (
            min((0.3 + font / 115 * min(max(map(len, one), default=0), 30)) / inches[0], 0.33) for one in names
        )
        axes.set(xlim=(-left / (1 - left - right), 1 + right / (1 - left - right)), ylim=(1.02, -0.02))
        axes.set_axis_off()

    def _label(self, axes: Axes, slot: int, font: float, with_numbers: bool) -> None:
        def write(text: str, offset: Point, size: float, **style: Any) -> None:
            axes.annotate(text, self.layout.places[slot], offset, textcoords="offset points", fontsize=size, **style)

        gap, node = self._size / 2 + 2, self._nodes.get(slot)
        if slot in self._inputs or slot in self._outputs:
            side, name = (-1, self._inputs[slot]) if slot in self._inputs else (1, self._outputs[slot])
            write(name[:30], (side * (gap + 3), 0), font, ha="right" if side < 0 else "left", va="center")
        if node is not None and with_numbers:
            kinds = self._activations[node["key"]], Aggregation(node["aggregation"]).name
            # Most networks are all tanh and sum, which would only crowd the picture.
            if len(set(self._activations.values())) > 1 or kinds != ("tanh", "sum"):
                write(" ".join(kinds).removesuffix(" sum"), (0, gap), min(font, 6), ha="center", color="#555555")
            if node["bias"]:
                write(
                    f"{node['bias']:+.2g}",
                    (0, -gap),
                    min(font, 6.5),
                    ha="center",
                    va="top",
                    color=_colour(node["bias"]),
                )

    def _draw_links(self, axes: Axes, with_weights: bool) -> None:
        """Among many links, the weak ones fade."""
        sizes = np.abs(list(self._weights.values()) or [1])
        strongest, crowding = np.quantile(sizes, 0.98), min(MOST_LINKS_IN_FULL_COLOUR / len(sizes), 1)
        curves, colours, widths, written = [], [], [], list[Floats]()
        for link, weight in sorted(self._weights.items(), key=lambda item: abs(item[1])):
            strength, shade = min(abs(weight) / strongest, 1), _colour(weight)
            width = (0.4 + 2.2 * strength) * crowding**0.3
            if link[0] == link[1]:
                place = self.layout.places[link[0]]
                axes.annotate(
                    "↺", place, (self._size * 0.35, self._size * 0.3), textcoords="offset points", color=shade
                )
                continue
            curves.append(curve := _curve(self.layout.routes[link], 0.3 / (self.layout.columns - 1)))
            colours.append(to_rgba(shade, 0.75 * (crowding + (1 - crowding) * (0.08 + 0.92 * strength**2))))
            widths.append(width)
            if curve[-1, 0] <= curve[0, 0]:
                arrow = {"arrowstyle": "-|>", "color": colours[-1], "linewidth": 0, "mutation_scale": 11}
                axes.annotate("", curve[-6], curve[-8], arrowprops=arrow | {"shrinkA": 0, "shrinkB": 0})
            if with_weights:
                _write_weight(axes, curve, weight, written)
        axes.add_collection(LineCollection(curves, colors=colours, linewidths=widths))

    def show(self, memory: Floats) -> None:
        """Colours each node by its value, from red at -1 to blue at 1."""
        values = np.nan_to_num([memory[max(slot, ZERO_SLOT)] for slot in self.layout.places])
        self._dots.set_facecolor(colormaps["RdBu"]((np.clip(values, -1, 1) + 1) / 2).tolist())


def _colour(weight: float) -> str:
    return POSITIVE if weight > 0 else NEGATIVE


def _curve(route: list[Point], bulge: float) -> Floats:
    """Level at every column, so that it keeps clear of the nodes above and below. Within a column it bows out."""
    along, parts = np.linspace(0, 1, 21), []
    for (x, y), (next_x, next_y) in pairwise(route):
        bow = bulge * np.abs(np.sin(np.pi * along)) ** 0.6 * (-1 if x == 1 else 1) * (0.7 + 0.3 * (next_y > y))
        is_forward = next_x > x
        rise = along * along * (3 - 2 * along) if is_forward or next_x == x else 0.5 - np.cos(np.pi * along) / 2
        drop = 0 if is_forward or next_x == x else 0.025 * np.sin(np.pi * along)
        parts.append(np.stack([x + (next_x - x) * along + bow * (next_x == x), y + (next_y - y) * rise + drop], axis=1))
    return np.vstack(parts)


def _write_weight(axes: Axes, curve: Floats, weight: float, written: list[Floats]) -> None:
    """On the last stretch, which the link has to itself, and as far as can be from other numbers."""
    spots = curve[-16:-5]
    gaps = [min((np.abs((spot - other) / (0.07, 0.04)).max() for other in written), default=9) for spot in spots]
    best = int(np.argmax(np.minimum(gaps, 1.5)))
    if gaps[best] >= 1:
        written.append(spots[best])
        box = {"facecolor": "white", "edgecolor": "none", "pad": 0.6, "alpha": 0.85}
        x, y = spots[best]
        axes.text(x, y, f"{weight:.2g}", fontsize=6, ha="center", va="center", color=_colour(weight), bbox=box)


def network_figure(network: Networks, observations: Sequence[str], actions: Sequence[str]) -> Figure:
    drawing = NetworkDrawing(network, observations, actions)
    layout = drawing.layout
    inches = float(np.clip(2.5 + 1.1 * layout.columns, 6, 16)), float(np.clip(0.42 * layout.rows, 2.8, 11))
    figure = Figure(inches, layout="constrained")
    drawing.draw(figure.add_subplot(), inches)
    return figure
