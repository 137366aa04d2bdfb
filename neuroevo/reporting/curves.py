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

from neuroevo.config.dotted import flattened, labels_of
from neuroevo.config.raw_config import read_config
from neuroevo.config.schema import GENERALIST, deciding_settings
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
LARGEST_PLOTTABLE = 1e150
_NOT_OF_THE_METHOD = ("seed", "generations", "budget", "time_limit", "target")
"""Runs that differ only in these settings are drawn as seeds of one method."""


@dataclass(frozen=True)
class _Curves:
    """What is plotted of one run."""

    name: str
    config_name: str
    settings: dict[str, Any]
    baselines: dict[str, Baselines]
    panels: dict[str, dict[str, Floats]]
    """Each panel's columns of the history, and `seconds`."""
    statistics: dict[str, dict[str, Floats]]
    """By population and then by name, an array of two rows: the generations, and the values."""


def _read(folder: RunFolder) -> _Curves:
    rows = folder.history.read()
    config = read_config(folder.config).validated()
    if not rows:
        raise InputError(f"{folder.path} has not finished a generation yet, so there is nothing to plot.")

    timing = [(row["generation"], row["seconds"]) for row in folder.timing.read()] or [(0, 0)]
    timed_generations, seconds = np.array(timing).T
    columns = {}
    for label in dict.fromkeys(row["scenario"] for row in rows):
        own = [row for row in rows if row["scenario"] == label]
        columns[label] = {key: _plottable([row[key] for row in own]) for key in own[0] if key not in TEXT_COLUMNS}
        columns[label]["seconds"] = np.interp(columns[label]["generation"], timed_generations, np.cumsum(seconds))

    if config.mode == "generalist":
        # Every game's rows repeat the overall figures. No spread is recorded for those.
        first = next(iter(columns.values()))
        overall = {key: first[f"overall_{key}"] for key in ("best", "mean", "validation")}
        columns[COMBINED] = first | overall | {"std": 0 * first["std"]}

    settings = deciding_settings(config.model_dump(mode="json")) | {"algorithm": config.algorithm}
    return _Curves(folder.name, config.name, settings, stored_baselines(folder), columns, read_statistics(folder))


def _plottable(values: list[float]) -> Floats:
    """Replaces huge values by NaN. A genome that is culled with -1e308 gives a mean that no axis can hold."""
    return np.where(np.abs(values) < LARGEST_PLOTTABLE, values, np.nan)


def _method_settings(run: _Curves) -> dict[str, Any]:
    return {key: value for key, value in run.settings.items() if key not in _NOT_OF_THE_METHOD}


def _by_config(runs: Sequence[_Curves]) -> list[list[_Curves]]:
    """Groups the runs that are seeds of one method."""
    by_settings: dict[str, list[_Curves]] = {}
    for run in runs:
        by_settings.setdefault(json.dumps(_method_settings(run), sort_keys=True), []).append(run)

    groups = []
    for group in by_settings.values():
        seeds = {run.settings["seed"] for run in group}
        if len(seeds) == len(group):
            groups.append(group)
        else:
            # Runs that share a seed are branches or repeats, and a mean of them would hide that.
            groups += [[run] for run in group]
    return groups


def runs_figure(
    folders: Sequence[RunFolder], species: bool = False, size: bool = False, lineage: bool = False, x: str = AXES[0]
) -> Figure:
    """Draws a panel for each scenario, with strips under it for `species` and `size`.

    A single run is shown in detail, with any extra panels of its algorithm. Several are compared by their champions.
    """
    runs = [_read(folder) for folder in folders]
    is_single = len(runs) == 1
    groups = _by_config(runs)
    names = _group_names(groups)
    labels = list(dict.fromkeys(label for run in runs for label in run.panels))
    strips = []
    if species:
        strips.append("species")
    if size:
        strips.append("size")
    extras = extra_panels(folders[0], runs[0].statistics) if is_single else []
    figure, stacks = panels(len(labels) + len(extras), rows_each=1 + len(strips))

    for label, stack in zip(labels, stacks, strict=False):
        main_axes = stack[0]
        strip_axes = dict(zip(strips, stack[1:], strict=True))
        if is_single:
            _draw_single_run(main_axes, strip_axes, folders[0], runs[0], label, x)
        else:
            _draw_groups(main_axes, strip_axes, groups, names, label, x)
        if lineage:
            _draw_lineage(main_axes, folders[0], label)
        _draw_baseline(main_axes, label, [run for run in runs if label in run.baselines])
        main_axes.set(title=label, ylabel="fitness" if is_single else "champion's fitness, on validation")
        _format_axes(stack, x)

    for draw, stack in zip(extras, stacks[len(labels) :], strict=True):
        draw(stack[0])
        for axes in stack[1:]:
            axes.set_axis_off()

    if len(groups) < len(runs):
        explain_seeds(stacks[-1][0], band=True)
    shared_legend(figure)
    return figure


def _columns(run: _Curves, label: str, x: str) -> dict[str, Floats]:
    """Returns a panel's columns, with the one for the horizontal axis also under "x"."""
    return run.panels[label] | {"x": run.panels[label][x]}


def _draw_single_run(
    main_axes: Axes, strip_axes: dict[str, Axes], folder: RunFolder, run: _Curves, label: str, x: str
) -> None:
    columns = _columns(run, label, x)
    _draw_fitness(main_axes, columns)
    _mark_stages(main_axes, columns, run, label)
    for strip, axes in strip_axes.items():
        sizes = _species_sizes(folder, label, columns) if strip == "species" else None
        if sizes:
            axes.stackplot(*sizes, colors=colormaps["tab20"].colors, linewidth=0)  # type: ignore[attr-defined]
            axes.set(ylabel="genomes,\nby species", ymargin=0)
        else:
            _draw_strip(axes, [columns], strip, colour(0))


def _draw_groups(
    main_axes: Axes, strip_axes: dict[str, Axes], groups: list[list[_Curves]], names: list[str], label: str, x: str
) -> None:
    for index, (group, name) in enumerate(zip(groups, names, strict=True)):
        seeds = [_columns(run, label, x) for run in group if label in run.panels]
        if not seeds:
            continue
        curves = [(columns["x"], columns["validation"]) for columns in seeds]
        draw_band(main_axes, curves, name, colour(index))
        for strip, axes in strip_axes.items():
            _draw_strip(axes, seeds, strip, colour(index))


def _format_axes(stack: Sequence[Axes], x: str) -> None:
    """Gives a panel and its strips the same horizontal axis, and the strips a few whole numbers as ticks."""
    for axes in stack[1:]:
        axes.yaxis.set_major_locator(MaxNLocator(3, integer=True, min_n_ticks=1))
    stack[-1].set_xlabel(x)
    for axes in stack:
        axes.set_xlim(stack[0].get_xlim())
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=x != "seconds"))
        if x in ("episodes", "steps"):
            count_axis(axes)


def _species_sizes(folder: RunFolder, label: str, columns: dict[str, Floats]) -> tuple[Floats, Floats] | None:
    """Returns x, and the species' sizes as [species, x]. It is None for a run of release 1, which recorded none."""
    rows = [row for row in folder.species.read() if row["population"] in (label, GENERALIST)]
    if not rows:
        return None
    stride = 1 + len(rows) // MOST_POINTS
    rows = rows[::stride]
    # A cell of `sizes` holds KEY:SIZE for each species, with spaces between them.
    sizes = [dict(pair.split(":") for pair in row["sizes"].split()) for row in rows]
    keys = sorted({key for one in sizes for key in one}, key=int)
    x = np.interp([row["generation"] for row in rows], columns["generation"], columns["x"])
    return x, np.array([[int(one.get(key, 0)) for one in sizes] for key in keys])


def _mark_stages(axes: Axes, columns: dict[str, Floats], run: _Curves, label: str) -> None:
    """Draws a line wherever a new stage of the curriculum begins."""
    stages = run.statistics.get(label, {}).get("stage")
    if stages is None:
        stages = run.statistics.get(GENERALIST, {}).get(f"{label}.stage")
    if stages is None:
        return
    generations, numbers = stages
    begins = np.diff(numbers, prepend=1) > 0
    for generation, stage in zip(generations[begins], numbers[begins], strict=True):
        at = float(np.interp(generation, columns["generation"], columns["x"]))
        axes.axvline(at, color="C2", linestyle=":", linewidth=1.2, **in_legend("a new stage begins"))
        axes.annotate(f" {stage:.0f}", (at, 0.02), xycoords=("data", "axes fraction"), color="C2")


def _draw_lineage(axes: Axes, folder: RunFolder, label: str) -> None:
    """Draws the champion's ancestors and the best genomes. A generalist's go in the panel of the combined fitness."""
    name = GENERALIST if label == COMBINED else label
    if not folder.champion(name).exists():
        return
    ancestors = read_ancestors(folder, name)
    best = read_best(folder, name)
    if ancestors:
        x = [ancestor.generation for ancestor in ancestors]
        y = [ancestor.fitness for ancestor in ancestors]
        axes.plot(x, y, ".-", color="C2", linewidth=0.8, markersize=4, **in_legend("champion's ancestors, in training"))
    x = [genome.generation for genome in best]
    y = [genome.validation for genome in best]
    axes.plot(x, y, "*", color="C3", markersize=6, **in_legend("best genomes, on validation"))


def _marker(generations: Floats) -> str:
    """Returns a dot for a curve of one point, which would be invisible as a line."""
    return "o" if len(generations) == 1 else ""


def _draw_fitness(axes: Axes, columns: dict[str, Floats]) -> None:
    x = columns["x"]
    mean = columns["mean"]
    spread = columns["std"]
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
    """Returns the legend's name for each group, with its number of seeds if it has several."""
    names = []
    for name, group in zip(_distinct_names(groups), groups, strict=True):
        names.append(f"{name} ({len(group)} seeds)" if len(group) > 1 else name)
    return names


def _distinct_names(groups: Sequence[Sequence[_Curves]]) -> list[str]:
    """Names groups by the settings that differ. Where those are none or too many, configs or folders name them."""
    settings = [dict(flattened(_method_settings(group[0]))) for group in groups]
    common_keys = {key for key in settings[0] if all(key in other for other in settings)}
    common_settings = [{key: value for key, value in own.items() if key in common_keys} for own in settings]
    config_names = [group[0].config_name for group in groups]
    for names in (labels_of(common_settings), labels_of(settings), config_names):
        are_distinct = len(set(names)) == len(names)
        if are_distinct and all(0 < len(name) <= LONGEST_LABEL for name in names):
            return names
    return [group[0].name for group in groups]


def _draw_strip(axes: Axes, runs: Sequence[dict[str, Floats]], strip: str, shade: str) -> None:
    """Draws the runs' mean number of species, or of links and nodes."""
    if strip == "species":
        line_styles = {"species": "-"}
        axis_label = "species"
    else:
        line_styles = {"links": "-", "nodes": "--"}
        axis_label = "links (—)\nnodes (- -)"
    for key, style in line_styles.items():
        x, values = held([(run["x"], run[key]) for run in runs])
        axes.plot(x, values.mean(axis=0), style, color=shade, linewidth=1)
    axes.set_ylabel(axis_label)
    axes.update_datalim([(0, 0)])


def _game_key(run: _Curves, label: str) -> str:
    """Returns a text that is the same for runs whose fitness on a scenario means the same."""
    settings = run.settings["scenarios"][label]
    return json.dumps([run.baselines[label].id, settings.get("params"), settings.get("fitness")])


def _draw_baseline(axes: Axes, label: str, runs: Sequence[_Curves]) -> None:
    """Draws the best scripted controller's fitness as a line, if all the runs played the same game."""
    if not runs:
        return
    if len({_game_key(run, label) for run in runs}) > 1:
        log.warning(
            "These runs play %s with different versions, parameters or fitness, so their curves are not comparable.",
            label,
        )
        return
    script = runs[0].baselines[label].best_script
    if not script:
        return

    baseline = float(np.mean([run.baselines[label].fitness[script] for run in runs]))
    axes.axhline(baseline, color="black", linestyle="--", linewidth=1, **in_legend("best scripted"))
    axes.annotate(
        script,
        xy=(1, baseline),
        xycoords=("axes fraction", "data"),
        xytext=(2, 0),
        textcoords="offset points",
        rotation=90,
        va="center",
        fontsize=8,
    )
