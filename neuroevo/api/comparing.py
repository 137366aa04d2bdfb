"""compare and sweep."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neuroevo.api.arguments import ConfigSource, as_paths, draft_of, folder_name, with_flags
from neuroevo.api.running import REPORTS
from neuroevo.engine.settings import EngineSettings
from neuroevo.experiments.config_file import is_config
from neuroevo.storage.run_folder import RunFolder, locked

if TYPE_CHECKING:
    from neuroevo.experiments.comparison.sweep import SweepRow
    from neuroevo.experiments.comparison.workshop import OnProgress, Workshop
    from neuroevo.reporting.comparison import Comparison


@dataclass(frozen=True)
class Sweep:
    rows: list[SweepRow]
    folder: Path
    """Holds sweep.csv and sweep.png."""


@contextmanager
def _workshop(folder: Path, settings: EngineSettings, on_progress: OnProgress | None) -> Iterator[Workshop]:
    from neuroevo.engine.engine import Engine
    from neuroevo.experiments.comparison.workshop import Workshop

    with locked(folder / "trials"), Engine(settings) as engine:
        try:
            yield Workshop(folder, engine, on_progress)
        except BaseException as error:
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
    """NEAT against a config's comparators. Given finished runs instead, those stand for NEAT.

    Writes report.html, results.csv and results.json to `out`, by default reports/NAME.
    """
    changes = with_flags(settings, seeds=seeds, workers=workers)
    sources: list[Any] = [config] if isinstance(config, Mapping) else as_paths(config)
    draft = draft_of(sources[0], changes) if len(sources) == 1 and is_config(sources[0]) else None

    from neuroevo.experiments.comparison.compare import hold_contests, lineup_from_config, lineup_from_runs
    from neuroevo.experiments.comparison.summary import summarise
    from neuroevo.reporting.comparison import Comparison, write_report

    runs = [] if draft else [RunFolder.open(source) for source in sources]
    lineup = lineup_from_config(draft) if draft else lineup_from_runs(runs, changes)
    folder = Path(out) if out else REPORTS / (folder_name(draft) if draft else runs[0].name)
    with _workshop(folder, lineup.experiment.config.engine, on_progress) as workshop:
        contests = hold_contests(lineup, workshop)
        comparison = Comparison(*summarise(contests), {one.problem.label: one.untaught for one in contests}, folder)
        write_report(lineup.experiment.config.name, comparison, contests)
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
    draft = draft_of(config, with_flags(settings, seeds=seeds, workers=workers))
    draft = replace(draft, data=draft.data | {"sweep": draft.validated().sweep | dict(vary or {})})

    from neuroevo.experiments.comparison.sweep import plan_points, run_points
    from neuroevo.reporting.sweep import write_sweep

    points, folder = plan_points(draft), Path(out) if out else REPORTS / folder_name(draft)
    with _workshop(folder, draft.validated().engine, on_progress) as workshop:
        rows = run_points(points, workshop)
        write_sweep(rows, folder)
    return Sweep(rows, folder)
