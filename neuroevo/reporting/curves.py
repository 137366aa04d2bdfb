"""Fitness across generations, for one run or several."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from neuroevo.config.changes import flattened, labels_of
from neuroevo.config.experiment import GENERALIST
from neuroevo.config.raw_config import read_config
from neuroevo.config.schema import deciding_settings
from neuroevo.errors import InputError
from neuroevo.numerics.arrays import Floats
from neuroevo.reporting.archive_plots import extra_panels, read_statistics
from neuroevo.reporting.figures import colour, in_legend, panels, shared_legend
from neuroevo.reporting.seed_plots import MOST_POINTS, count_axis, draw_band, explain_seeds, held
from neuroevo.runs.best import read_ancestors, read_best
from neuroevo.search.baselines import Baselines, stored_baselines
from neuroevo.storage.ledger import TEXT_COLUMNS
from neuroevo.storage.run_folder import RunFolder

log = logging.getLogger(__name__)
COMBINED = "all games, on the common scale"
LONGEST_LABEL = 90
AXES = ("generation", "episodes", "steps", "seconds")
_BUDGETS = ("seed", "generations", "budget", "time_limit", "target")


@dataclass(frozen=True)
class _Curves:
    name: str
    config_name: str
    settings: dict[str, Any]
    baselines: dict[str, Baselines]
    panels: dict[str, dict[str, Floats]]
    """Each panel's columns of the history, and `seconds`."""
    statistics: dict[str, dict[str, Floats]]
    """By population and name: [generation and value, row]."""


def _read(folder: RunFolder) -> _Curves:
    rows, config = folder.history.read(), read_config(folder.config).validated()
    if not rows:
        raise InputError(f"{folder.path} has not finished a generation yet, so there is nothing to plot.")
    columns = {}
    for label in dict.fromkeys(row["scenario"] for row in rows):
        own = [row for row in rows if row["scenario"] == label]
        columns[label] = {key: _plottable([row[key] for row in own]) for key in own[0] if key not in TEXT_COLUMNS}
        timing = np.array([(row["generation"], row["seconds"]) for row in folder.timing.read()] or [(0, 0)]).T
        columns[label]["seconds"] = np.interp(columns[label]["generation"], timing[0], np.cumsum(timing[1]))
    if config.mode == "generalist":
        first = next(iter(columns.values()))
        columns[COMBINED] = (
            first | {key: first[f"overall_{key}"] for key in ("best", "mean", "validation")} | {"std": 0 * first["std"]}
        )
    settings = deciding_settings(config.model_dump(mode="json")) | {"algorithm": config.algorithm}
    return _Curves(folder.name, config.name, settings, stored_baselines(folder), columns, read_statistics(folder))


def _plottable(values: list[float]) -> Floats:
    """A genome that is culled with -1e308 gives a mean that no axis can hold."""
    return np.where(np.abs(values) < 1e150, values, np.nan)


def _arm(run: _Curves) -> dict[str, Any]:
    return {key: value for key, value in run.settings.items() if key not in _BUDGETS}


def _by_config(runs: Sequence[_Curves]) -> list[list[_Curves]]:
    groups: dict[str, list[_Curves]] = {}
    for run in runs:
        groups.setdefault(json.dumps(_arm(run), sort_keys=True), []).append(run)
    # Runs that share a seed are branches or repeats, and a mean of them would hide that.
    return [
        part
        for group in groups.values()
        for part in (
            [group] if len({run.settings["seed"] for run in group}) == len(group) else [[run] for run in group]
        )
    ]


def runs_figure(
    folders: Sequence[RunFolder], species: bool = False, size: bool = False, lineage: bool = False, x: str = AXES[0]
) -> Figure:
    runs = [_read(folder) for folder in folders]
    groups, labels = _by_config(runs), list(dict.fromkeys(label for run in runs for label in run.panels))
    strips, names = [*["species"] * species, *["size"] * size], _group_names(groups)
    extras = extra_panels(folders[0], runs[0].statistics) if len(runs) == 1 else []
    figure, stacks = panels(len(labels) + len(extras), 1 + len(strips))
    for label, stack in zip(labels, stacks, strict=False):
        for index, group in enumerate(groups):
            if columns := [run.panels[label] | {"x": run.panels[label][x]} for run in group if label in run.panels]:
                if len(runs) == 1:
                    _draw_one(stack[0], columns[0])
                    _mark_stages(stack[0], columns[0], runs[0], label)
                else:
                    curves = [(one["x"], one["validation"]) for one in columns]
                    draw_band(stack[0], curves, names[index], colour(index))
                for axes, strip in zip(stack[1:], strips, strict=True):
                    if (
                        strip == "species"
                        and len(runs) == 1
                        and (sizes := _species_sizes(folders[0], label, columns[0]))
                    ):
                        axes.stackplot(*sizes, colors=colormaps["tab20"].colors, linewidth=0)  # type: ignore[attr-defined]
                        axes.set(ylabel="genomes,\nby species", ymargin=0)
                    else:
                        _draw_strip(axes, columns, strip, colour(index))
                    axes.yaxis.set_major_locator(MaxNLocator(3, integer=True, min_n_ticks=1))
        if lineage:
            _draw_lineage(stack[0], folders[0], label)
        _draw_baseline(stack[0], label, [run for run in runs if label in run.baselines])
        stack[0].set(title=label, ylabel="fitness" if len(runs) == 1 else "champion's fitness, on validation")
        stack[-1].set_xlabel(x)
        for axes in stack:
            axes.set_xlim(stack[0].get_xlim())
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=x != "seconds"))
            if x in ("episodes", "steps"):
                count_axis(axes)
    for draw, stack in zip(extras, stacks[len(labels) :], strict=True):
        draw(stack[0])
        for axes in stack[1:]:
            axes.set_axis_off()
    if len(groups) < len(runs):
        explain_seeds(stacks[-1][0], band=True)
    shared_legend(figure)
    return figure


def _species_sizes(folder: RunFolder, label: str, columns: dict[str, Floats]) -> tuple[Floats, Floats] | None:
    """x, and [species, x]. A run of release 1 has no such record."""
    rows = [row for row in folder.species.read() if row["population"] in (label, GENERALIST)]
    if not rows:
        return None
    rows = rows[:: 1 + len(rows) // MOST_POINTS]
    sizes = [dict(pair.split(":") for pair in row["sizes"].split()) for row in rows]
    keys = sorted({key for one in sizes for key in one}, key=int)
    x = np.interp([row["generation"] for row in rows], columns["generation"], columns["x"])
    return x, np.array([[int(one.get(key, 0)) for one in sizes] for key in keys])


def _mark_stages(axes: Axes, columns: dict[str, Floats], run: _Curves, label: str) -> None:
    stages = run.statistics.get(label, {}).get("stage", run.statistics.get(GENERALIST, {}).get(f"{label}.stage"))
    for generation, stage in [] if stages is None else stages.T[np.diff(stages[1], prepend=1) > 0]:
        at = float(np.interp(generation, columns["generation"], columns["x"]))
        axes.axvline(at, color="C2", linestyle=":", linewidth=1.2, **in_legend("a new stage begins"))
        axes.annotate(f" {stage:.0f}", (at, 0.02), xycoords=("data", "axes fraction"), color="C2")


def _draw_lineage(axes: Axes, folder: RunFolder, label: str) -> None:
    """A generalist's fitness is the combined one, so it goes in that panel."""
    name = GENERALIST if label == COMBINED else label
    if not folder.champion(name).exists():
        return
    line, best = read_ancestors(folder, name), read_best(folder, name)
    if line:
        x, y = zip(*((one.generation, one.fitness) for one in line), strict=True)
        axes.plot(x, y, ".-", color="C2", linewidth=0.8, markersize=4, **in_legend("champion's ancestors, in training"))
    x, y = zip(*((one.generation, one.validation) for one in best), strict=True)
    axes.plot(x, y, "*", color="C3", markersize=6, **in_legend("best genomes, on validation"))


def _marker(generations: Floats) -> str:
    return "o" if len(generations) == 1 else ""


def _draw_one(axes: Axes, columns: dict[str, Floats]) -> None:
    x, mean, spread = columns["x"], columns["mean"], columns["std"]
    axes.plot(x, columns["best"], color="C0", linewidth=1, marker=_marker(x), **in_legend("best"))
    axes.plot(x, mean, color="C7", linewidth=1, marker=_marker(x), **in_legend("mean"))
    axes.fill_between(x, mean - spread, mean + spread, color="C7", alpha=0.18, linewidth=0, **in_legend("± 1 s.d."))
    axes.plot(
        x,
        columns["validation"],
        color="C1",
        linewidth=2,
        drawstyle="steps-post",
        marker=_marker(x),
        **in_legend("champion, on validation"),
    )


def _group_names(groups: Sequence[Sequence[_Curves]]) -> list[str]:
    """By the settings that differ or, where those are none or too many to read, by the configs' or folders' names."""
    settings = [dict(flattened(_arm(group[0]))) for group in groups]
    shared = [{key: value for key, value in one.items() if all(key in other for other in settings)} for one in settings]
    candidates = labels_of(shared), labels_of(settings), [group[0].config_name for group in groups]
    usable = (
        one for one in candidates if all(one) and len(set(one)) == len(one) and max(map(len, one)) <= LONGEST_LABEL
    )
    names = next(usable, [group[0].name for group in groups])
    return [name + f" ({len(group)} seeds)" * (len(group) > 1) for name, group in zip(names, groups, strict=True)]


def _draw_strip(axes: Axes, runs: Sequence[dict[str, Floats]], strip: str, shade: str) -> None:
    for key, style in (("species", "-"),) if strip == "species" else (("links", "-"), ("nodes", "--")):
        x, values = held([(run["x"], run[key]) for run in runs])
        axes.plot(x, values.mean(axis=0), style, color=shade, linewidth=1)
    axes.set_ylabel("species" if strip == "species" else "links (—)\nnodes (- -)")
    axes.update_datalim([(0, 0)])


def _draw_baseline(axes: Axes, label: str, runs: Sequence[_Curves]) -> None:
    games = {
        json.dumps([run.baselines[label].id, *map(run.settings["scenarios"][label].get, ("params", "fitness"))])
        for run in runs
    }
    if len(games) > 1:
        log.warning(
            "These runs play %s with different versions, parameters or fitness, so their curves are not comparable.",
            label,
        )
    elif runs and (script := runs[0].baselines[label].best_script):
        baseline = float(np.mean([run.baselines[label].fitness[script] for run in runs]))
        axes.axhline(baseline, color="black", linestyle="--", linewidth=1, **in_legend("best scripted"))
        axes.annotate(
            script,
            (1, baseline),
            (2, 0),
            ("axes fraction", "data"),
            "offset points",
            rotation=90,
            va="center",
            fontsize=8,
        )
