"""A network as a diagram: the nodes that reach an action, with named inputs and outputs."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from neuroevo.networks.genes import Genes, own_names
from neuroevo.networks.names import Aggregation, name_of
from neuroevo.networks.network import Networks
from neuroevo.networks.packing import FIRST_OBSERVATION, ONE_SLOT, ZERO_SLOT
from neuroevo.numerics.arrays import Floats
from neuroevo.reporting.network_layout import Point, lay_out

POSITIVE = "#1f6fd0"
NEGATIVE = "#d1392e"
MOST_LINKS_WITH_WEIGHTS = 30
MOST_LINKS_IN_FULL_COLOUR = 60
MOST_ROWS_WITH_TEXT = 45
LONGEST_NAME = 30
SMALLEST_FONT = 2.5
POINTS_PER_INCH = 72
SAMPLES_PER_STRETCH = 21
"""A link's curve has so many points from one column to the next."""
WEIGHT_TEXT_SIZE = (0.07, 0.04)
"""The width and height that a written weight needs, as shares of the layout."""


class NetworkDrawing:
    """A network's diagram, which can show its activations. Nodes are identified by their slots in its program."""

    def __init__(self, network: Networks, observations: Sequence[str], actions: Sequence[str]) -> None:
        programs = network.programs()
        instructions = programs.instructions[: programs.spans["stop"][0]]
        self._nodes = dict(enumerate(instructions, start=FIRST_OBSERVATION + len(observations)))
        self._activations = {key: name_of(code) for key, code in network.genes.nodes[["key", "activation"]].tolist()}

        self._has_activations = network.kind.output_activation is None
        self._weight_rows = network.kind.changing_weights(network)

        # Some kinds keep a node's values of several steps, in further runs of slots. All stand for the one node.
        first_node = FIRST_OBSERVATION + len(observations)
        longest = max(int((programs.spans["stop"] - programs.spans["first"]).max()), 1)

        def drawn_slot(slot: int) -> int:
            return slot if slot < first_node else first_node + (slot - first_node) % longest

        self._weights: dict[tuple[int, int], float] = {}
        self._terms: dict[tuple[int, int], list[int]] = {}
        for slot, node in self._nodes.items():
            for term in range(node["first_term"], node["stop_term"]):
                source, weight = programs.terms[term].tolist()
                if source != ZERO_SLOT and (weight or self._weight_rows):
                    link = (drawn_slot(source), slot)
                    self._weights[link] = self._weights.get(link, 0) + weight
                    self._terms.setdefault(link, []).append(term)

        self._inputs = dict(enumerate(observations, start=FIRST_OBSERVATION))
        if any(source == ONE_SLOT for source, _ in self._weights):
            self._inputs[ONE_SLOT] = "1"

        self._outputs: dict[int, str] = {}
        names = [*actions, *network.kind.own_outputs]
        for index, slot in enumerate(map(drawn_slot, programs.outputs["slot"][0].tolist())):
            if slot == ZERO_SLOT:
                # An output that never gets a value has no slot of its own, so it is drawn under a spare number.
                slot = -1 - index
            self._outputs[slot] = names[index]

        slots = {int(node["key"]): slot for slot, node in self._nodes.items()}
        delayed = {
            (slots[source], slots[target])
            for source, target in delayed_links(network.genes)
            if {source, target} <= slots.keys()
        }
        hidden = [slot for slot in self._nodes if slot not in self._outputs]
        self.layout = lay_out(list(self._inputs), hidden, list(self._outputs), list(self._weights), delayed)

    def draw(self, axes: Axes, inches: tuple[float, float], with_numbers: bool = True) -> None:
        """Draws into axes of the given width and height. Nodes and text shrink to fit."""
        layout = self.layout
        width, height = inches
        row_points = POINTS_PER_INCH * height / layout.rows
        column_points = 50 * width / layout.columns  # Less than the full width, since the names take some.
        self._node_size = float(np.clip(min(0.42 * row_points, 0.3 * column_points), 2, 12))

        self._draw_links(axes, with_weights=with_numbers and len(self._weights) <= MOST_LINKS_WITH_WEIGHTS)
        x, y = np.transpose(list(layout.places.values()))
        self._dots = axes.scatter(x, y, s=self._node_size**2, c="white", edgecolors="#333333", linewidths=0.8, zorder=3)

        font = min(8, 0.85 * row_points)
        if font > SMALLEST_FONT:
            for slot in layout.places:
                self._write_name(axes, slot, font)
                if with_numbers and layout.rows <= MOST_ROWS_WITH_TEXT and slot in self._nodes:
                    self._write_details(axes, slot, font)

        left = _margin(self._inputs.values(), font, width)
        # The last column also needs room for an activation's name.
        right = _margin([*self._outputs.values(), "tanh  "], font, width)
        between = 1 - left - right
        axes.set(xlim=(-left / between, 1 + right / between), ylim=(1.02, -0.02))
        axes.set_axis_off()

    def _write(self, axes: Axes, slot: int, text: str, offset: Point, **style: Any) -> None:
        axes.annotate(text, self.layout.places[slot], offset, textcoords="offset points", **style)

    def _write_name(self, axes: Axes, slot: int, font: float) -> None:
        """Writes an input's name on its left, or an output's on its right."""
        gap = self._node_size / 2 + 5
        if slot in self._inputs:
            name = self._inputs[slot][:LONGEST_NAME]
            self._write(axes, slot, name, (-gap, 0), fontsize=font, ha="right", va="center")
        elif slot in self._outputs:
            name = self._outputs[slot][:LONGEST_NAME]
            self._write(axes, slot, name, (gap, 0), fontsize=font, ha="left", va="center")

    def _write_details(self, axes: Axes, slot: int, font: float) -> None:
        """Writes a node's activation and aggregation above it, and its bias under it."""
        node = self._nodes[slot]
        gap = self._node_size / 2 + 2
        activation = self._activations[node["key"]]
        aggregation = Aggregation(node["aggregation"]).name
        # Most networks are all tanh and sum, which would only crowd the picture.
        activations_vary = len(set(self._activations.values())) > 1
        if self._has_activations and (activations_vary or activation != "tanh" or aggregation != "sum"):
            text = activation if aggregation == "sum" else f"{activation} {aggregation}"
            self._write(axes, slot, text, (0, gap), fontsize=min(font, 6), ha="center", color="#555555")
        bias = node["bias"]
        if bias:
            text = f"{bias:+.2g}"
            self._write(
                axes, slot, text, (0, -gap), fontsize=min(font, 6.5), ha="center", va="top", color=_colour(bias)
            )

    def _draw_links(self, axes: Axes, with_weights: bool) -> None:
        """Draws the links, with the strong ones wider and on top. Among many links, the weak ones fade."""
        magnitudes = np.abs(list(self._weights.values()) or [1])
        self._strongest = float(np.quantile(magnitudes, 0.98)) or 1.0
        self._drawn_links = []
        curves = []
        colours = []
        widths = []
        written: list[Floats] = []
        for (source, target), weight in sorted(self._weights.items(), key=lambda item: abs(item[1])):
            if source == target:
                offset = (self._node_size * 0.35, self._node_size * 0.3)
                self._write(axes, source, "↺", offset, color=_colour(weight))
                continue

            shade, width = self._link_style(weight)
            curve = _curve(self.layout.routes[source, target], bulge=0.3 / (self.layout.columns - 1))
            curves.append(curve)
            colours.append(shade)
            widths.append(width)
            self._drawn_links.append((source, target))

            runs_forward = curve[-1, 0] > curve[0, 0]
            if not runs_forward:
                _draw_arrowhead(axes, curve, shade)
            if with_weights:
                _write_weight(axes, curve, weight, written)
        self._lines = LineCollection(curves, colors=colours, linewidths=widths)
        axes.add_collection(self._lines)

    def _link_style(self, weight: float) -> tuple[tuple[float, float, float, float], float]:
        """Returns a link's colour and width."""
        sparseness = min(MOST_LINKS_IN_FULL_COLOUR / len(self._weights), 1)
        strength = min(abs(weight) / self._strongest, 1)
        opacity = 0.75 * (sparseness + (1 - sparseness) * (0.08 + 0.92 * strength**2))
        return to_rgba(_colour(weight), opacity), (0.4 + 2.2 * strength) * sparseness**0.3

    def scale_for(self, memories: Sequence[Floats]) -> None:
        """Where weights change, the widest link stands for the largest weight that an episode reaches."""
        if self._weight_rows:
            weights = np.nan_to_num([memory[self._weight_rows] for memory in memories])
            self._strongest = float(np.abs(weights).max(initial=0)) or 1.0

    def show(self, memory: Floats) -> None:
        """Colours each node by its value, from red at -1 to blue at 1. Weights that change are drawn anew."""
        if self._weight_rows and self._drawn_links:
            weights = np.nan_to_num(memory[self._weight_rows])
            styles = [self._link_style(weights[self._terms[link]].sum()) for link in self._drawn_links]
            self._lines.set_color([shade for shade, _ in styles])
            self._lines.set_linewidth([width for _, width in styles])
        values = np.nan_to_num([memory[max(slot, ZERO_SLOT)] for slot in self.layout.places])
        self._dots.set_facecolor(colormaps["RdBu"]((np.clip(values, -1, 1) + 1) / 2).tolist())


def delayed_links(genes: Genes) -> set[tuple[int, int]]:
    """Returns the source and target of each link by which a recurrent layer reads its own last values."""
    if "delayed" not in own_names(genes.links):
        return set()
    return set(genes.links[["source", "target"]][genes.links["delayed"] != 0].tolist())


def _colour(weight: float) -> str:
    return POSITIVE if weight > 0 else NEGATIVE


def _margin(names: Iterable[str], font: float, width: float) -> float:
    """Returns the share of the width that a column of names needs, up to a third."""
    characters = min(max(map(len, names), default=0), LONGEST_NAME)
    character_inches = font / 115
    return min((0.3 + character_inches * characters) / width, 0.33)


def _curve(route: list[Point], bulge: float) -> Floats:
    """Returns the points of a smooth curve along a route, as [point, x and y]."""
    return np.vstack([_stretch(start, end, bulge) for start, end in pairwise(route)])


def _stretch(start: Point, end: Point, bulge: float) -> Floats:
    """Returns the curve between two stops. It is level at both, so that it keeps clear of the nodes above and below."""
    start_x, start_y = start
    end_x, end_y = end
    along = np.linspace(0, 1, SAMPLES_PER_STRETCH)
    arch = np.sin(np.pi * along)
    x = start_x + (end_x - start_x) * along

    if end_x < start_x:
        # A backward link sags a little, so that it does not lie on a forward one between the same nodes.
        rise = 0.5 - np.cos(np.pi * along) / 2
        y = start_y + (end_y - start_y) * rise + 0.025 * arch
    else:
        rise = along * along * (3 - 2 * along)
        y = start_y + (end_y - start_y) * rise

    if end_x == start_x:
        # Within a column the link bows out: to the left among the outputs, and further if it runs downwards.
        side = -1 if start_x == 1 else 1
        reach = 1.0 if end_y > start_y else 0.7
        x = x + bulge * np.abs(arch) ** 0.6 * side * reach
    return np.stack([x, y], axis=1)


def _draw_arrowhead(axes: Axes, curve: Floats, shade: Any) -> None:
    """Shows a link's direction, a little before its end so that the node does not hide it."""
    style = {"arrowstyle": "-|>", "color": shade, "linewidth": 0, "mutation_scale": 11, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", xy=curve[-6], xytext=curve[-8], arrowprops=style)


def _write_weight(axes: Axes, curve: Floats, weight: float, written: list[Floats]) -> None:
    """Writes a link's weight where it overlaps no other, or else not at all, and adds the spot to `written`.

    The spots that are tried lie on the last stretch, which the link has to itself.
    """
    spots = curve[-16:-5]
    clearances = [_clearance(spot, written) for spot in spots]
    best = int(np.argmax(clearances))
    if clearances[best] >= 1:
        written.append(spots[best])
        box = {"facecolor": "white", "edgecolor": "none", "pad": 0.6, "alpha": 0.85}
        x, y = spots[best]
        axes.text(x, y, f"{weight:z.2g}", fontsize=6, ha="center", va="center", color=_colour(weight), bbox=box)


def _clearance(spot: Floats, written: list[Floats]) -> float:
    """Returns the distance to the nearest written weight, in sizes of such a text. More than ample counts as ample."""
    ample = 1.5
    distances = [float(np.abs((spot - other) / WEIGHT_TEXT_SIZE).max()) for other in written]
    return min([ample, *distances])


def network_figure(network: Networks, observations: Sequence[str], actions: Sequence[str]) -> Figure:
    drawing = NetworkDrawing(network, observations, actions)
    layout = drawing.layout
    width = float(np.clip(2.5 + 1.1 * layout.columns, 6, 16))
    height = float(np.clip(0.42 * layout.rows, 2.8, 11))
    inches = (width, height)
    figure = Figure(inches, layout="constrained")
    drawing.draw(figure.add_subplot(), inches)
    return figure
