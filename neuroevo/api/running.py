"""run, resume and plot."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neuroevo.api.arguments import ConfigSource, as_paths, folder_name, raw_config_of, with_flags
from neuroevo.errors import InputError
from neuroevo.storage.run_folder import RUNS, RunFolder

if TYPE_CHECKING:
    from neuroevo.training.loop import OnGeneration
    from neuroevo.training.runs import Run
    from neuroevo.training.scoring import Evaluation

REPORTS = Path("reports")


@dataclass(frozen=True)
class RunResult:
    folder: Path
    generations: int
    stopped_by: str
    """`generations`, `target`, `time_limit` or `callback`."""
    champions: dict[str, Path]
    """By population."""
    scores: dict[str, list[Evaluation]]
    """By scenario: the champion on the test episodes, and then the scripted controllers."""
    plot: Path


def run(
    config: ConfigSource,
    *,
    out: str | Path | None = None,
    seed: int | None = None,
    workers: int | None = None,
    settings: Mapping[str, Any] | None = None,
    on_generation: OnGeneration | None = None,
    eval_genome: Callable[[Any, Any], float] | None = None,
) -> RunResult:
    """Evolves a config into the folder `out`, by default populations/NAME.

    `settings` overrides dotted keys. `on_generation` gets a `Generation`, and returns True to stop.
    `eval_genome` is the neat-python fitness function of an `eval-genome` scenario.
    """
    raw = raw_config_of(config, with_flags(settings, seed=seed, workers=workers))
    folder = RunFolder(Path(out) if out else RUNS / folder_name(raw))

    from neuroevo.training.experiment import prepare
    from neuroevo.training.runs import started
    from neuroevo.training.warm_start import founders

    experiment = prepare(raw, eval_genome)
    return _finish(started(experiment, folder, founders(experiment)), on_generation, eval_genome is not None)


def resume(
    run: str | Path,
    *,
    workers: int | None = None,
    settings: Mapping[str, Any] | None = None,
    from_generation: int | None = None,
    out: str | Path | None = None,
    on_generation: OnGeneration | None = None,
    eval_genome: Callable[[Any, Any], float] | None = None,
) -> RunResult:
    """Continues a run or, with `out`, a copy of it from its newest checkpoint or that of `from_generation`."""
    folder, changes = RunFolder.open(run), with_flags(settings, workers=workers)
    if from_generation is not None and out is None:
        raise InputError("--from makes a branch, and keeps the original. Name the branch's folder with --out.")

    from neuroevo.training.runs import branched, resumed

    if out is None:
        opened = resumed(folder, changes, eval_genome)
    else:
        generation = max(folder.checkpointed_generations(), default=0) if from_generation is None else from_generation
        opened = branched(folder, generation, RunFolder(Path(out)), changes, eval_genome)
    return _finish(opened, on_generation, eval_genome is not None)


def _finish(opened: AbstractContextManager[Run], on_generation: OnGeneration | None, needs_python: bool) -> RunResult:
    from neuroevo.engine.engine import Engine
    from neuroevo.training.scoring import evaluate_run

    with opened as held:
        folder, experiment = held.folder, held.experiment
        try:
            with Engine(experiment.config.engine) as engine:
                stopped_by = held.advance(engine, on_generation)
                scores = evaluate_run(experiment, folder, engine)
            picture = plot(folder.path)
        except BaseException as error:
            path = str(folder.path.resolve() if str(folder.path).startswith("-") else folder.path)
            command = (
                f"neuroevo.resume({path!r}, eval_genome=...)"
                if needs_python
                else f"neuroevo resume {shlex.quote(path)}"
            )
            error.add_note(f"The run can be continued with: {command}")
            raise
        champions = {spec.name: folder.champion(spec.name) for spec in experiment.populations}
        generations = int(folder.history.read()[-1]["generation"]) + 1
        return RunResult(folder.path, generations, stopped_by, champions, scores, picture)


def plot(
    runs: str | Path | Sequence[str | Path],
    *,
    out: str | Path | None = None,
    species: bool = False,
    size: bool = False,
) -> Path:
    """Plots fitness across generations to a PNG, SVG or PDF, by default reports/NAME/fitness.png.

    Several runs are overlaid, and seeds of one config become a median with a band.
    """
    folders = [RunFolder.open(path) for path in as_paths(runs)]

    from neuroevo.reporting.curves import plot_runs

    path = Path(out) if out else REPORTS / folders[0].name / ("fitness.png" if len(folders) == 1 else "overlay.png")
    plot_runs(folders, path, species, size)
    return path
