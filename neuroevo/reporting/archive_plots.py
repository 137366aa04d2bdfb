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
from neuroevo.runs.best import population_state
from neuroevo.scenarios.registry import load_scenario
from neuroevo.search.problem import SELF
from neuroevo.storage.archive import StoredArchive, read_archive
from neuroevo.storage.run_folder import RunFolder

Statistics = dict[str, dict[str, Floats]]
GROWTH = {"coverage": "share of cells filled", "qd_score": "QD score", "hypervolume": "hypervolume"}


def read_statistics(folder: RunFolder) -> Statistics:
    found: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for row in folder.statistics.read():
        found[row["population"]][row["name"]].append((row["generation"], row["value"]))
    return {population: {name: np.transpose(rows) for name, rows in own.items()} for population, own in found.items()}


def extra_panels(folder: RunFolder, statistics: Statistics) -> list[Callable[[Axes], None]]:
    found: list[Callable[[Axes], None]] = []
    for path in sorted(folder.archive("*").parent.glob("*.npz")):
        found.append(partial(_draw_archive, read_archive(path)))
        if growth := {name: values for name, values in statistics.get(path.stem, {}).items() if name in GROWTH}:
            found.append(partial(_draw_growth, path.stem, growth))
    for label, settings in read_config(folder.config).validated().scenarios.items():
        if settings.opponent == SELF and folder.checkpointed_generations():
            league = [(one[0], one[-1]) for one in population_state(folder, label)["evaluator"]["league"]]
            found += [partial(draw, label, *_cross_table(league)) for draw in (_draw_ratings, _draw_cross_table)]
    return found


def _draw_archive(archive: StoredArchive, axes: Axes) -> None:
    """Along its first two axes. With only one, the fitness is the second."""
    x, y = np.column_stack([archive.values, archive.fitness]).T[:2]
    names, order = [*archive.names, "fitness"], np.argsort(archive.fitness)
    if archive.kind == "front":
        if len(archive.names) == 2:
            axes.plot(*np.array([y, x])[:, np.argsort(y)], color="C7", linewidth=0.8)
        axes.plot(y, x, "o", color="C0", markersize=4)
        axes.set(title=f"{archive.path.stem}: the front, on training episodes", xlabel=names[1], ylabel=names[0])
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=names[1] in ("nodes", "links")))
        return
    axes.grid(False)
    if archive.kind == "grid" and len(archive.names) > 1:
        edges, best = (
            [np.linspace(*span, archive.cells + 1) for span in archive.ranges[:2]],
            np.full([archive.cells] * 2, np.nan),
        )
        columns, rows = (np.digitize(values[order], edge[1:-1]) for values, edge in zip((x, y), edges, strict=True))
        best[rows, columns] = archive.fitness[order]
        shown: Any = axes.pcolormesh(*edges, best, cmap="viridis")
    else:
        shown = axes.scatter(x[order], y[order], 9, archive.fitness[order], cmap="viridis", linewidths=0)
    axes.figure.colorbar(shown, label="fitness", shrink=0.8)
    binding = next(iter(archive.template["scenarios"].values()))
    if binding["id"].startswith("maze-") and not binding["outside_code"] and list(archive.names) == ["x", "y"]:
        load_scenario("maze", binding["params"], str(archive.path)).draw_map(axes)  # type: ignore[attr-defined]
    axes.set(title=f"{archive.path.stem}: the archive", xlabel=names[0], ylabel=names[1])


def _draw_growth(label: str, growth: dict[str, Floats], axes: Axes) -> None:
    for index, (name, values) in enumerate(growth.items()):
        own = axes.twinx() if index else axes
        own.plot(*values, color=f"C{index + 2}")
        own.set_ylabel(GROWTH[name], color=f"C{index + 2}")
    axes.set(title=label, xlabel="generation")


def _cross_table(league: list[tuple[int, dict[str, float]]]) -> tuple[list[int], Floats]:
    """The members' generations, and each one's mean score against each other. The diagonal is an even match."""
    generations, table = [at for at, _ in league], np.zeros((len(league), len(league)))
    even = float(np.mean([scores.get(str(at), 0) for at, scores in league]))
    for row, (_, scores) in enumerate(league):
        for column, earlier in enumerate(generations[:row]):
            table[row, column] = scores.get(str(earlier), np.nan) - even
    return generations, table - table.T


def _draw_ratings(label: str, generations: list[int], table: Floats, axes: Axes) -> None:
    axes.plot(generations, np.nanmean(table, axis=1), "o-", color="C4", markersize=3)
    axes.set(title=f"{label}: ratings", xlabel="generation", ylabel="mean score against the league")


def _draw_cross_table(label: str, generations: list[int], table: Floats, axes: Axes) -> None:
    """Steady progress is blue under the diagonal. Red there is a later player that loses to an earlier one."""
    most, ticks = np.nanmax(np.abs(table)) or 1, range(0, len(generations), 1 + len(generations) // 6)
    axes.figure.colorbar(axes.imshow(table, cmap="RdBu", vmin=-most, vmax=most), label="score", shrink=0.8)
    axes.set_xticks(ticks, [str(generations[tick]) for tick in ticks])
    axes.set_yticks(ticks, [str(generations[tick]) for tick in ticks])
    axes.set(title=f"{label}: who beats whom", xlabel="opponent's generation", ylabel="player's generation")
    axes.grid(False)
