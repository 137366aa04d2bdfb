"""The public functions that run many trials: compare, sweep and tune."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neuroevo.api.arguments import ConfigSource, as_paths, folder_name, raw_config_of, with_flags
from neuroevo.api.running import REPORTS
from neuroevo.config.raw_config import is_config
from neuroevo.engine.settings import EngineSettings
from neuroevo.errors import InputError
from neuroevo.messages import each_warning_once
from neuroevo.reporting.progress import notebook_meter
from neuroevo.storage.run_folder import RunFolder, locked

if TYPE_CHECKING:
    from neuroevo.reporting.comparison import Comparison
    from neuroevo.reporting.sweep import Sweep
    from neuroevo.studies.runner import OnProgress, TrialRunner
    from neuroevo.studies.tuning import Tuning


@contextmanager
def _runner(folder: Path, settings: EngineSettings, on_progress: OnProgress | None) -> Iterator[TrialRunner]:
    """Locks a study's folder and starts an engine, for as long as the study runs."""
    from neuroevo.engine.engine import Engine
    from neuroevo.studies.runner import TrialRunner

    with locked(folder / "trials"), Engine(settings) as engine, notebook_meter() as meter:
        if meter and not on_progress:
            on_progress = meter.stage
        try:
            yield TrialRunner(folder, engine, on_progress)
        except BaseException as error:
            if not isinstance(error, InputError | MemoryError):
                error.add_note("Finished work is kept. The same command continues from there.")
            raise


@each_warning_once()
def compare(
    config: ConfigSource | Sequence[str | Path],
    *,
    seeds: int | None = None,
    out: str | Path | None = None,
    workers: int | None = None,
    settings: Mapping[str, Any] | None = None,
    on_progress: OnProgress | None = None,
) -> Comparison:
    """Compares a config's algorithm with its comparators. Finished runs can stand in for the algorithm.

    Args:
        config: A YAML file, a shipped config's name or a dict. Or a list of finished runs' folders.
        seeds: How many seeds to run.
        out: The folder for report.html, results.csv, results.json and results.tex. By default, reports/NAME.
        workers: By default, one per core.
        settings: Overrides dotted keys of the config.
        on_progress: Is called with the stage, how many of its pieces are finished, and how many there are.
    """
    changes = with_flags(settings, seeds=seeds, workers=workers)
    sources: list[Any] = [config] if isinstance(config, Mapping) else as_paths(config)
    raw = None
    if len(sources) == 1 and is_config(sources[0]):
        raw = raw_config_of(sources[0], changes)

    from neuroevo.reporting.comparison import Comparison, write_report
    from neuroevo.reporting.dataset_report import announce_tables
    from neuroevo.studies.archive_summary import archives_in
    from neuroevo.studies.compare import as_stored, plan_from_config, plan_from_runs, run_trials
    from neuroevo.studies.summary import summarise

    if raw:
        folder = Path(out) if out else REPORTS / folder_name(raw)
        plan = plan_from_config(as_stored(raw, folder))
    else:
        runs = [RunFolder.open(source) for source in sources]
        folder = Path(out) if out else REPORTS / runs[0].name
        plan = plan_from_runs(runs, changes)
    announce_tables(plan.experiment.problems)

    with _runner(folder, plan.experiment.config.engine, on_progress) as runner:
        by_scenario = run_trials(plan, runner)
        untaught = {scenario.problem.label: scenario.untaught for scenario in by_scenario}
        refused = {scenario.problem.label: scenario.refused for scenario in by_scenario if scenario.refused}
        archives = archives_in(by_scenario)
        comparison = Comparison(*summarise(by_scenario), untaught, folder, refused, plan.unit, plan.amount, archives)
        write_report(plan.experiment.config.name, comparison, by_scenario)
    return comparison


@each_warning_once()
def sweep(
    config: ConfigSource,
    *,
    vary: Mapping[str, Sequence[Any]] | None = None,
    seeds: int | None = None,
    out: str | Path | None = None,
    workers: int | None = None,
    settings: Mapping[str, Any] | None = None,
    on_progress: OnProgress | None = None,
) -> Sweep:
    """Runs a grid of settings and seeds, and compares its points.

    Args:
        config: A YAML file, a shipped config's name or a dict.
        vary: Adds to the config's `sweep` section: dotted keys, or `controller`, each with a list of values.
        seeds: How many seeds to run.
        out: The folder for the tables and the figure. By default, reports/NAME.
        workers: By default, one per core.
        settings: Overrides dotted keys of the config.
        on_progress: Is called with the stage, how many of its pieces are finished, and how many there are.
    """
    raw = raw_config_of(config, with_flags(settings, seeds=seeds, workers=workers))
    grid = raw.validated().sweep | dict(vary or {})
    raw = replace(raw, data=raw.data | {"sweep": grid})

    from neuroevo.reporting.sweep import Sweep, write_sweep
    from neuroevo.studies.compare import as_stored
    from neuroevo.studies.sweep import plan_points, run_points

    folder = Path(out) if out else REPORTS / folder_name(raw)
    points = plan_points(as_stored(raw, folder))
    with _runner(folder, raw.validated().engine, on_progress) as runner:
        rows, arms, archives = run_points(points, runner)
        result = Sweep(rows, folder, arms, archives)
        write_sweep(result)
    return result


@each_warning_once()
def tune(
    config: ConfigSource,
    *,
    trials: int = 30,
    ranges: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    workers: int | None = None,
    settings: Mapping[str, Any] | None = None,
    on_progress: OnProgress | None = None,
) -> Tuning:
    """Searches for the settings that validate best. It needs the extra `tune`, and continues if it was stopped.

    Args:
        config: A YAML file, a shipped config's name or a dict.
        trials: How many settings to try in all. The first is the config's own.
        ranges: Adds to the config's `tune` section: dotted keys, each with `{low, high}` or a list of choices.
        out: The folder for best.yaml and trials.csv. By default, reports/NAME-tuning.
        workers: By default, one per core.
        settings: Overrides dotted keys of the config.
        on_progress: Is called with the stage, how many trials are finished, and how many there are.
    """
    raw = raw_config_of(config, with_flags(settings, workers=workers))
    searched = (raw.data.get("tune") or {}) | dict(ranges or {})
    raw = replace(raw, data=raw.data | {"tune": searched})

    from neuroevo.studies.tuning import Tuner

    folder = Path(out) if out else REPORTS / f"{folder_name(raw)}-tuning"
    tuner = Tuner(raw, trials)
    with _runner(folder, raw.validated().engine, on_progress) as runner:
        return tuner.run(folder, runner.engine, runner.report)
