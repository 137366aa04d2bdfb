"""compare and sweep."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neuroevo.api.arguments import ConfigSource, as_paths, folder_name, raw_config_of, with_flags
from neuroevo.api.running import REPORTS
from neuroevo.engine.settings import EngineSettings
from neuroevo.errors import InputError
from neuroevo.storage.run_folder import RunFolder, locked
from neuroevo.training.config_file import is_config

if TYPE_CHECKING:
    from neuroevo.reporting.comparison import Comparison
    from neuroevo.studies.runner import OnProgress, TrialRunner
    from neuroevo.studies.sweep import SweepRow


@dataclass(frozen=True)
class Sweep:
    rows: list[SweepRow]
    folder: Path
    """Holds sweep.csv and sweep.png."""


@contextmanager
def _runner(folder: Path, settings: EngineSettings, on_progress: OnProgress | None) -> Iterator[TrialRunner]:
    from neuroevo.engine.engine import Engine
    from neuroevo.studies.runner import TrialRunner

    with locked(folder / "trials"), Engine(settings) as engine:
        try:
            yield TrialRunner(folder, engine, on_progress)
        except BaseException as error:
            if not isinstance(error, InputError | MemoryError):
                error.add_note("Finished work is kept. The same command continues from there.")
            raise


def compare(
    config: ConfigSource | Sequence[str | Path],
    *,
    seeds: int | None = None,
    out: str | Path | None = None,
    workers: int | None = None,
    settings: Mapping[str, Any] | None = None,
    on_progress: OnProgress | None = None,
) -> Comparison:
    """A config's algorithm against its comparators. Given finished runs instead, those stand for the algorithm.

    Writes report.html, results.csv and results.json to `out`, by default reports/NAME.
    """
    changes = with_flags(settings, seeds=seeds, workers=workers)
    sources: list[Any] = [config] if isinstance(config, Mapping) else as_paths(config)
    raw = raw_config_of(sources[0], changes) if len(sources) == 1 and is_config(sources[0]) else None

    from neuroevo.reporting.comparison import Comparison, write_report
    from neuroevo.studies.compare import as_stored, plan_from_config, plan_from_runs, run_trials
    from neuroevo.studies.summary import summarise

    runs = [] if raw else [RunFolder.open(source) for source in sources]
    folder = Path(out) if out else REPORTS / (folder_name(raw) if raw else runs[0].name)
    plan = plan_from_config(as_stored(raw, folder)) if raw else plan_from_runs(runs, changes)
    with _runner(folder, plan.experiment.config.engine, on_progress) as runner:
        by_scenario = run_trials(plan, runner)
        comparison = Comparison(
            *summarise(by_scenario), {one.problem.label: one.untaught for one in by_scenario}, folder
        )
        write_report(plan.experiment.config.name, comparison, by_scenario)
    return comparison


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
    """Runs the grid of the config's `sweep` section, to which `vary` adds dotted keys or `controller`."""
    raw = raw_config_of(config, with_flags(settings, seeds=seeds, workers=workers))
    raw = replace(raw, data=raw.data | {"sweep": raw.validated().sweep | dict(vary or {})})

    from neuroevo.reporting.sweep import write_sweep
    from neuroevo.studies.compare import as_stored
    from neuroevo.studies.sweep import plan_points, run_points

    folder = Path(out) if out else REPORTS / folder_name(raw)
    points = plan_points(as_stored(raw, folder))
    with _runner(folder, raw.validated().engine, on_progress) as runner:
        rows = run_points(points, runner)
        write_sweep(rows, folder)
    return Sweep(rows, folder)
