"""Fitness across generations, for one run or several."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from neuroevo.errors import InputError
from neuroevo.numerics.arrays import Floats
from neuroevo.reporting.figures import colour, house_style, in_legend, panels, save, shared_legend
from neuroevo.storage.ledger import TEXT_COLUMNS
from neuroevo.storage.run_folder import RunFolder
from neuroevo.training.baselines import Baselines, stored_baselines
from neuroevo.training.best import read_ancestors, read_best
from neuroevo.training.config import deciding_settings
from neuroevo.training.config_file import read_config
from neuroevo.training.experiment import GENERALIST

log = logging.getLogger(__name__)
COMBINED = "all games, on the common scale"
_OVERLAID = {"validation": ("-", 2, "champion, on validation"), "best": ("-", 0.7, "best"), "mean": (":", 0.8, "mean")}
_BUDGETS = ("seed", "generations", "budget", "time_limit", "target")


@dataclass(frozen=True)
class _Curves:
    name: str
    config_name: str
    settings: dict[str, Any]
    baselines: dict[str, Baselines]
    panels: dict[str, dict[str, Floats]]
    """Each panel's columns of the history."""


def _read(folder: RunFolder) -> _Curves:
    rows, config = folder.history.read(), read_config(folder.config).validated()
    if not rows:
        raise InputError(f"{folder.path} has not finished a generation yet, so there is nothing to plot.")
    columns = {}
    for label in dict.fromkeys(row["scenario"] for row in rows):
        own = [row for row in rows if row["scenario"] == label]
        columns[label] = {key: _plottable([row[key] for row in own]) for key in own[0] if key not in TEXT_COLUMNS}
    if config.mode == "generalist":
        first = next(iter(columns.values()))
        columns[COMBINED] = (
            first | {key: first[f"overall_{key}"] for key in ("best", "mean", "validation")} | {"std": 0 * first["std"]}
        )
    return _Curves(
        folder.name, config.name, deciding_settings(config.model_dump(mode="json")), stored_baselines(folder), columns
    )


def _plottable(values: list[float]) -> Floats:
    """A genome that is culled with -1e308 gives a mean that no axis can hold."""
    return np.where(np.abs(values) < 1e150, values, np.nan)


def _by_config(runs: Sequence[_Curves]) -> list[list[_Curves]]:
    groups: dict[str, list[_Curves]] = {}
    for run in runs:
        settings = {key: value for key, value in run.settings.items() if key not in _BUDGETS}
        groups.setdefault(json.dumps(settings, sort_keys=True), []).append(run)
    # Runs that share a seed are branches or repeats, and a median of them would hide that.
    return [
        part
        for group in groups.values()
        for part in (
            [group] if len({run.settings["seed"] for run in group}) == len(group) else [[run] for run in group]
        )
    ]


@house_style()
def plot_runs(folders: Sequence[RunFolder], out: Path, species: bool, size: bool, lineage: bool = False) -> None:
    runs = [_read(folder) for folder in folders]
    groups, labels = _by_config(runs), list(dict.fromkeys(label for run in runs for label in run.panels))
    strips = [*["species"] * species, *["size"] * size]
    figure, stacks = panels(len(labels), 1 + len(strips))
    for label, stack in zip(labels, stacks, strict=True):
        for index, group in enumerate(groups):
            if columns := [run.panels[label] for run in group if label in run.panels]:
                if len(runs) == 1:
                    _draw_one(stack[0], columns[0])
                else:
                    _draw_group(stack[0], columns, _group_name(group, groups), colour(index))
                for axes, strip in zip(stack[1:], strips, strict=True):
                    _draw_strip(axes, columns, strip, colour(index))
        if lineage:
            _draw_lineage(stack[0], folders[0], label)
        _draw_baseline(stack[0], label, [run for run in runs if label in run.baselines])
        stack[0].set(title=label, ylabel="fitness")
        stack[-1].set_xlabel("generation")
        for axes in stack:
            axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    if len(runs) > 1:
        _explain_overlay(stacks[-1][0], len(groups) < len(runs))
    shared_legend(figure)
    save(figure, out)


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
    x, mean, spread = columns["generation"], columns["mean"], columns["std"]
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


def _aligned(runs: Sequence[dict[str, Floats]], key: str) -> tuple[Floats, Floats]:
    """Generations, and [run, generation] with NaN where a run has none."""
    generations = np.unique(np.concatenate([run["generation"] for run in runs]))
    return generations, np.array([np.interp(generations, run["generation"], run[key], np.nan, np.nan) for run in runs])


def _draw_group(axes: Axes, runs: Sequence[dict[str, Floats]], name: str, shade: str) -> None:
    """Colour tells the runs apart, and the line's style tells what is drawn."""
    for key, (style, width, _) in _OVERLAID.items():
        x, values = _aligned(runs, key)
        label = in_legend(name) if key == "validation" else {}
        axes.plot(x, np.nanmedian(values, axis=0), style, color=shade, linewidth=width, marker=_marker(x), **label)
        if key == "validation" and len(runs) > 1:
            low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
            axes.fill_between(x, low, high, color=shade, alpha=0.2, linewidth=0)


def _explain_overlay(axes: Axes, has_band: bool) -> None:
    for style, width, meaning in _OVERLAID.values():
        axes.plot([], [], style, color="#555555", linewidth=width, **in_legend(meaning))
    if has_band:
        axes.fill_between([], [], [], color="#555555", alpha=0.2, linewidth=0, **in_legend("range of the seeds"))


def _group_name(group: Sequence[_Curves], groups: Sequence[Sequence[_Curves]]) -> str:
    if len(group) == 1:
        return group[0].name
    ambiguous = sum(other[0].config_name == group[0].config_name for other in groups) > 1
    return f"{group[0].name + ' etc.' if ambiguous else group[0].config_name}, median of {len(group)}"


def _draw_strip(axes: Axes, runs: Sequence[dict[str, Floats]], strip: str, shade: str) -> None:
    for key, style in (("species", "-"),) if strip == "species" else (("links", "-"), ("nodes", "--")):
        x, values = _aligned(runs, key)
        axes.plot(x, np.nanmedian(values, axis=0), style, color=shade, linewidth=1)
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
