"""Where a network's nodes and links go, after Sugiyama, Tagawa and Toda 1981.

Nodes stand in columns. A link gets a place of its own in each column that it passes, so it never runs through a node.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

Point = tuple[float, float]
SWEEPS, LINK_ROOM, MOST_ROOM_FOR_LINKS = 6, 0.3, 1.5
"""The room of a passing link, and of all in a column, is in nodes."""


class Layout(NamedTuple):
    """x runs from 0 to 1, and so does y."""

    places: dict[int, Point]
    routes: dict[tuple[int, int], list[Point]]
    """From the source to the target. A loop on one node has none."""
    columns: int
    rows: float


def lay_out(
    inputs: Sequence[int], hidden: Sequence[int], outputs: Sequence[int], links: Sequence[tuple[int, int]]
) -> Layout:
    depths = _depths(inputs, hidden, outputs, links)
    columns: list[list[Hashable]] = [[] for _ in range(max(depths.values()) + 1)]
    for node, depth in depths.items():
        columns[depth].append(node)
    chains: dict[tuple[int, int], list[Hashable]] = {}
    for source, target in (link for link in links if link[0] != link[1]):
        low, high = sorted((source, target), key=depths.__getitem__)
        # Links that leave one node travel together, until each turns off to its target.
        passing = [(low, depth) for depth in range(depths[low] + 1, depths[high])]
        for stop in (stop for stop in passing if stop not in columns[stop[1]]):
            columns[stop[1]].append(stop)
        chains[source, target] = [low, *passing, high][:: 1 if low == source else -1]
    heights, rows = _heights(columns, list(chains.values()))
    points = {
        item: (depth / (len(columns) - 1), heights[item]) for depth, column in enumerate(columns) for item in column
    }
    routes = {link: [points[item] for item in chain] for link, chain in chains.items()}
    return Layout({node: points[node] for node in depths}, routes, len(columns), rows)


def _depths(
    inputs: Sequence[int], hidden: Sequence[int], outputs: Sequence[int], links: Sequence[tuple[int, int]]
) -> dict[int, int]:
    sources, depths = defaultdict(list), dict.fromkeys(inputs, 0)
    for source, target in links:
        sources[target].append(source)
    for node in hidden:
        depths[node] = 1 + max((depths.get(source, 0) for source in sources[node]), default=0)
    return depths | dict.fromkeys(outputs, max(depths.values(), default=0) + 1)


def _heights(columns: list[list[Hashable]], chains: list[list[Hashable]]) -> tuple[dict[Hashable, float], float]:
    """Each inner column is sorted by its neighbours' heights, which undoes most crossings."""
    neighbours, heights = defaultdict(set), dict[Hashable, float]()
    for first, second in (pair for chain in chains for pair in pairwise(chain)):
        neighbours[first].add(second)
        neighbours[second].add(first)
    rows = max(_spread(column, heights) for column in columns)
    for column in (columns[1:-1] + columns[-2:0:-1]) * SWEEPS:
        column.sort(key=lambda item: fmean([heights[other] for other in neighbours[item]] or [0.5]))
        _spread(column, heights)
    return heights, rows


def _spread(column: list[Hashable], heights: dict[Hashable, float]) -> float:
    passing = sum(isinstance(item, tuple) for item in column)
    room = min(LINK_ROOM, MOST_ROOM_FOR_LINKS * max(len(column) - passing, 4) / max(passing, 1))
    rooms, top = [room if isinstance(item, tuple) else 1.0 for item in column], 0.0
    for item, own in zip(column, rooms, strict=True):
        heights[item], top = (top + own / 2) / sum(rooms), top + own
    return top
