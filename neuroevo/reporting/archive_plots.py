"""The panels that a run gains from its algorithm: an archive or a front, its growth, and the ratings of self-play."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from neuroevo.config.raw_config import read_config
from neuroevo.numerics.arrays import Floats
from neuroevo.runs.best import read_league
from neuroevo.scenarios.registry import load_scenario
from neuroevo.search.parts.league import SELF
from neuroevo.storage.archive import StoredArchive, read_archive
from neuroevo.storage.run_folder import RunFolder

Statistics = dict[str, dict[str, Floats]]
"""By population and then by name, an array of two rows: the generations, and the values."""
GROWTH = {"coverage": "share of cells filled", "qd_score": "QD score", "hypervolume": "hypervolume"}
"""The statistics that show how an archive grows, with their axis labels."""
MOST_TICKS = 6
ARCHIVE_TICKS = 4
"""More would run into each other where a behaviour's numbers are long."""


def read_statistics(folder: RunFolder) -> Statistics:
    points: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for row in folder.statistics.read():
        points[row["population"]][row["name"]].append((row["generation"], row["value"]))
    statistics = {}
    for population, by_name in points.items():
        statistics[population] = {name: np.transpose(pairs) for name, pairs in by_name.items()}
    return statistics


def extra_panels(folder: RunFolder, statistics: Statistics) -> list[Callable[[Axes], None]]:
    """Returns a function that draws each extra panel of a run."""
    panels: list[Callable[[Axes], None]] = []
    for path in sorted(folder.archive("*").parent.glob("*.npz")):
        population = path.stem
        archive = read_archive(path)
        draw = _draw_front if archive.kind == "front" else _draw_archive
        panels.append(partial(draw, archive))
        growth = {name: values for name, values in statistics.get(population, {}).items() if name in GROWTH}
        if growth:
            panels.append(partial(_draw_growth, population, growth))

    for label, settings in read_config(folder.config).validated().scenarios.items():
        if settings.opponent == SELF and folder.checkpointed_generations():
            league = [(member.generation, member.scores) for member in read_league(folder, label)]
            generations, table = _cross_table(league)
            panels.append(partial(_draw_ratings, label, generations, table))
            panels.append(partial(_draw_cross_table, label, generations, table))
    return panels


def _first_two_axes(archive: StoredArchive) -> tuple[Floats, Floats, list[str]]:
    """Returns the members' values on two axes, and the axes' names. If there is only one, the second is fitness."""
    columns = np.column_stack([archive.values, archive.fitness]).T
    names = [*archive.names, "fitness"]
    return columns[0], columns[1], names[:2]


def _draw_front(archive: StoredArchive, axes: Axes) -> None:
    """Draws a Pareto front, with its first objective on the vertical axis."""
    y, x, (y_name, x_name) = _first_two_axes(archive)
    if len(archive.names) == 2:
        order = np.argsort(x)
        axes.plot(x[order], y[order], color="C7", linewidth=0.8)
    axes.plot(x, y, "o", color="C0", markersize=4)
    axes.set(title=f"{archive.path.stem}: the front, on training episodes", xlabel=x_name, ylabel=y_name)
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=x_name in ("nodes", "links")))


def _draw_archive(archive: StoredArchive, axes: Axes) -> None:
    """Draws an archive's members as cells or dots, coloured by fitness."""
    x, y, (x_name, y_name) = _first_two_axes(archive)
    # The fittest come last, so that they cover any others in the same place.
    order = np.argsort(archive.fitness)
    x = x[order]
    y = y[order]
    fitness = archive.fitness[order]

    axes.grid(False)
    if archive.kind == "grid" and len(archive.names) > 1:
        x_edges, y_edges = (np.linspace(low, high, archive.cells + 1) for low, high in archive.ranges[:2])
        columns = np.digitize(x, x_edges[1:-1])
        rows = np.digitize(y, y_edges[1:-1])
        best = np.full((archive.cells, archive.cells), np.nan)
        best[rows, columns] = fitness
        shown: Any = axes.pcolormesh(x_edges, y_edges, best, cmap="viridis")
    else:
        shown = axes.scatter(x, y, s=9, c=fitness, cmap="viridis", linewidths=0)
    axes.figure.colorbar(shown, label="fitness", shrink=0.8)

    binding = next(iter(archive.template["scenarios"].values()))
    is_our_maze = binding["id"].startswith("maze-") and not binding["outside_code"]
    if is_our_maze and list(archive.names) == ["x", "y"]:
        load_scenario("maze", binding["params"], str(archive.path)).draw_map(axes)  # type: ignore[attr-defined]
    axes.set(title=f"{archive.path.stem}: the archive", xlabel=x_name, ylabel=y_name)
    axes.xaxis.set_major_locator(MaxNLocator(ARCHIVE_TICKS))


def _draw_growth(label: str, growth: dict[str, Floats], axes: Axes) -> None:
    for index, (name, (generations, values)) in enumerate(growth.items()):
        own_axes = axes if index == 0 else axes.twinx()
        shade = f"C{index + 2}"
        own_axes.plot(generations, values, color=shade)
        own_axes.set_ylabel(GROWTH[name], color=shade)
    axes.set(title=label, xlabel="generation")


def _cross_table(league: list[tuple[int, dict[str, float]]]) -> tuple[list[int], Floats]:
    """Returns the league's generations, and each member's mean score against each other member.

    Scores are relative to an even match, which is what members score against themselves.
    """
    generations = [generation for generation, _ in league]
    even = float(np.mean([scores.get(str(generation), 0) for generation, scores in league]))
    table = np.zeros((len(league), len(league)))
    for row, (_, scores) in enumerate(league):
        for column, earlier in enumerate(generations[:row]):
            table[row, column] = scores.get(str(earlier), np.nan) - even
    return generations, table - table.T


def _draw_ratings(label: str, generations: list[int], table: Floats, axes: Axes) -> None:
    axes.plot(generations, np.nanmean(table, axis=1), "o-", color="C4", markersize=3)
    axes.set(title=f"{label}: ratings", xlabel="generation", ylabel="mean score against the league")


def _draw_cross_table(label: str, generations: list[int], table: Floats, axes: Axes) -> None:
    """Draws who beats whom.

    Steady progress is blue under the diagonal. Red there is a later player that loses to an earlier one.
    """
    largest = np.nanmax(np.abs(table)) or 1
    picture = axes.imshow(table, cmap="RdBu", vmin=-largest, vmax=largest)
    axes.figure.colorbar(picture, label="score", shrink=0.8)
    ticks = range(0, len(generations), 1 + len(generations) // MOST_TICKS)
    tick_labels = [str(generations[tick]) for tick in ticks]
    axes.set_xticks(ticks, tick_labels)
    axes.set_yticks(ticks, tick_labels)
    axes.set(title=f"{label}: who beats whom", xlabel="opponent's generation", ylabel="player's generation")
    axes.grid(False)
