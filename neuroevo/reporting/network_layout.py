"""Where a network's nodes and links go, after Sugiyama, Tagawa and Toda 1981.

Nodes stand in columns. A link gets a place of its own in each column that it passes, so it never runs through a node.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

Point = tuple[float, float]
Item = Hashable
"""What stands in a column: a node's number, or (node, column) where links from that node pass through."""
SWEEPS = 6
LINK_ROOM = 0.3
"""The height that a passing link gets, where a node gets 1."""
MOST_ROOM_FOR_LINKS = 1.5
"""The links that pass a column share at most this much height for each of its nodes."""


class Layout(NamedTuple):
    """The places of a network's nodes and the routes of its links. Both x and y run from 0 to 1."""

    places: dict[int, Point]
    routes: dict[tuple[int, int], list[Point]]
    """Each link's points, from its source to its target. A loop on one node has none."""
    columns: int
    rows: float


def lay_out(
    inputs: Sequence[int],
    hidden: Sequence[int],
    outputs: Sequence[int],
    links: Sequence[tuple[int, int]],
    delayed: Collection[tuple[int, int]] = (),
) -> Layout:
    """The `delayed` ones among the links have no say in a node's column, so that a recurrent layer stays in one."""
    depths = _depths(inputs, hidden, outputs, [link for link in links if link not in delayed])
    columns: list[list[Item]] = [[] for _ in range(max(depths.values()) + 1)]
    for node, depth in depths.items():
        columns[depth].append(node)

    chains: dict[tuple[int, int], list[Item]] = {}
    for source, target in links:
        if source != target:
            chains[source, target] = _add_chain(source, target, depths, columns)

    heights, rows = _heights(columns, list(chains.values()))
    points = {}
    for depth, column in enumerate(columns):
        for item in column:
            points[item] = (depth / (len(columns) - 1), heights[item])
    routes = {link: [points[item] for item in chain] for link, chain in chains.items()}
    return Layout({node: points[node] for node in depths}, routes, len(columns), rows)


def _add_chain(source: int, target: int, depths: dict[int, int], columns: list[list[Item]]) -> list[Item]:
    """Returns the items along a link, from its source to its target, and adds any new ones to their columns."""
    left, right = sorted((source, target), key=lambda node: depths[node])
    chain: list[Item] = [left]
    for depth in range(depths[left] + 1, depths[right]):
        # Links that leave one node share these stops, so they travel together until each turns off to its target.
        stop = (left, depth)
        if stop not in columns[depth]:
            columns[depth].append(stop)
        chain.append(stop)
    chain.append(right)
    if left != source:
        chain.reverse()
    return chain


def _depths(
    inputs: Sequence[int], hidden: Sequence[int], outputs: Sequence[int], links: Sequence[tuple[int, int]]
) -> dict[int, int]:
    """Returns each node's column. A hidden node stands after its sources, and the outputs after all others."""
    depths = dict.fromkeys(inputs, 0)
    sources = defaultdict(list)
    for source, target in links:
        sources[target].append(source)
    for node in hidden:
        depths[node] = 1 + max((depths.get(source, 0) for source in sources[node]), default=0)
    last_column = max(depths.values(), default=0) + 1
    return depths | dict.fromkeys(outputs, last_column)


def _heights(columns: list[list[Item]], chains: list[list[Item]]) -> tuple[dict[Item, float], float]:
    """Returns each item's y, and the height of the tallest column in nodes.

    Each inner column is sorted by its neighbours' heights, again and again, which undoes most crossings.
    """
    neighbours = defaultdict(set)
    for chain in chains:
        for first, second in pairwise(chain):
            neighbours[first].add(second)
            neighbours[second].add(first)

    heights: dict[Item, float] = {}
    rows = 0.0
    for column in columns:
        rows = max(rows, _spread(column, heights))

    def mean_height_of_neighbours(item: Item) -> float:
        if not neighbours[item]:
            return 0.5
        return fmean([heights[other] for other in neighbours[item]])

    inner_columns = columns[1:-1]
    for _ in range(SWEEPS):
        for column in (*inner_columns, *reversed(inner_columns)):
            column.sort(key=mean_height_of_neighbours)
            _spread(column, heights)
    return heights, rows


def _spread(column: list[Item], heights: dict[Item, float]) -> float:
    """Spreads a column's items from 0 to 1 in their order, into `heights`. Returns the column's height in nodes."""
    passing = sum(isinstance(item, tuple) for item in column)
    nodes = len(column) - passing
    room_for_links = MOST_ROOM_FOR_LINKS * max(nodes, 4)  # A column with hardly any nodes still has room.
    link_room = min(LINK_ROOM, room_for_links / max(passing, 1))
    rooms = [link_room if isinstance(item, tuple) else 1.0 for item in column]

    total = sum(rooms)
    top = 0.0
    for item, room in zip(column, rooms, strict=True):
        heights[item] = (top + room / 2) / total
        top += room
    return top
