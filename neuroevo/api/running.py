"""run, resume and plot."""

from __future__ import annotations

import logging
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neuroevo.api.arguments import (
    ConfigSource,
    as_paths,
    folder_name,
    raw_config_of,
    stop_if_starting_a_worker,
    with_flags,
)
from neuroevo.errors import InputError
from neuroevo.storage.run_folder import RUNS, RunFolder

if TYPE_CHECKING:
    from neuroevo.training.best import Ancestor, RankedGenome
    from neuroevo.training.generation import OnGeneration
    from neuroevo.training.runs import Run
    from neuroevo.training.scoring import Evaluation

log = logging.getLogger(__name__)
REPORTS = Path("reports")


@dataclass(frozen=True)
class RunResult:
    folder: Path
    generations: int
    stopped_by: str
    """`generations`, `budget`, `target`, `time_limit` or `callback`."""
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
    eval_genomes: Callable[[Any, Any], object] | None = None,
) -> RunResult:
    """Evolves a config into the folder `out`, by default populations/NAME.

    `settings` overrides dotted keys. `on_generation` gets a `Generation`, and returns True to stop.
    `eval_genome` or `eval_genomes` is the neat-python fitness function of an `eval-genome` scenario.
    """
    raw = raw_config_of(config, with_flags(settings, seed=seed, workers=workers))
    folder = RunFolder(Path(out) if out else RUNS / folder_name(raw))

    from neuroevo.training.limits import prepare_to_run
    from neuroevo.training.problem_setup import Functions
    from neuroevo.training.runs import started
    from neuroevo.training.warm_start import warm_genomes

    functions = Functions(eval_genome, eval_genomes)
    experiment = prepare_to_run(raw, functions)
    return _finish(started(experiment, folder, warm_genomes(experiment)), on_generation, functions.argument)


def resume(
    run: str | Path,
    *,
    workers: int | None = None,
    settings: Mapping[str, Any] | None = None,
    from_generation: int | None = None,
    out: str | Path | None = None,
    on_generation: OnGeneration | None = None,
    eval_genome: Callable[[Any, Any], float] | None = None,
    eval_genomes: Callable[[Any, Any], object] | None = None,
) -> RunResult:
    """Continues a run or, with `out`, a copy of it from its newest checkpoint or that of `from_generation`."""
    stop_if_starting_a_worker()
    folder, changes = RunFolder.open(run), with_flags(settings, workers=workers)
    if from_generation is not None and out is None:
        raise InputError("--from makes a branch, and keeps the original. Name the branch's folder with --out.")

    from neuroevo.training.problem_setup import Functions
    from neuroevo.training.runs import branched, resumed

    functions = Functions(eval_genome, eval_genomes)
    if out is None:
        opened = resumed(folder, changes, functions)
    else:
        generation = max(folder.checkpointed_generations(), default=0) if from_generation is None else from_generation
        opened = branched(folder, generation, RunFolder(Path(out)), changes, functions)
    return _finish(opened, on_generation, functions.argument)


def _finish(opened: AbstractContextManager[Run], on_generation: OnGeneration | None, function: str) -> RunResult:
    from neuroevo.engine.engine import Engine
    from neuroevo.training.scoring import evaluate_run

    with opened as held:
        folder, experiment = held.folder, held.experiment
        try:
            with Engine(experiment.config.engine) as engine:
                stopped_by, generations = held.advance(engine, on_generation)
                scores = evaluate_run(experiment, folder, engine)
        except BaseException as error:
            if not isinstance(error, InputError | MemoryError):
                error.add_note(f"The run can be continued with: {_resume_command(folder, function)}")
            elif not folder.checkpointed_generations():
                folder.abandon()
            raise
        champions = {spec.name: folder.champion(spec.name) for spec in experiment.populations}
        return RunResult(folder.path, generations, stopped_by, champions, scores, _final_plot(folder))


def _resume_command(folder: RunFolder, function: str) -> str:
    path = str(folder.path.resolve() if str(folder.path).startswith("-") else folder.path)
    return f"neuroevo.resume({path!r}, {function}=...)" if function else f"neuroevo resume {shlex.quote(path)}"


def _final_plot(folder: RunFolder) -> Path:
    """A run that has its scores does not fail for want of a picture."""
    fallback = folder.path / "fitness.png"
    for out in (None, fallback):
        try:
            return plot(folder.path, out=out)
        except (OSError, InputError) as error:
            log.warning("The plot was not written to %s: %s", out or REPORTS, error)
    return fallback


def best(run: str | Path, count: int | None = None, *, population: str | None = None) -> list[RankedGenome]:
    """The genomes of a run that validated best, the champion first.

    Args:
        run: The run's folder.
        count: The most to return. A run keeps its config's `keep_best`.
        population: A scenario's label, where the run has several populations.
    """
    from neuroevo.training.best import read_best

    if count is not None and count < 1:
        raise InputError(f"The count must be at least 1, not {count}.")
    return read_best(RunFolder.open(run), population)[:count]


def ancestors(run: str | Path, *, population: str | None = None, rank: int = 1) -> list[Ancestor]:
    """The champion's line of descent through each fitter parent, from the earliest ancestor to the champion.

    In a long run, some old generations are left out. An algorithm without parents, such as `cmaes`, has no line.

    Args:
        run: The run's folder.
        population: A scenario's label, where the run has several populations.
        rank: Another of the `best` genomes, instead of the champion.
    """
    from neuroevo.training.best import read_ancestors

    return read_ancestors(RunFolder.open(run), population, rank)


def plot(
    runs: str | Path | Sequence[str | Path],
    *,
    out: str | Path | None = None,
    species: bool = False,
    size: bool = False,
    lineage: bool = False,
) -> Path:
    """Plots fitness across generations to a PNG, SVG or PDF, by default reports/NAME/fitness.png.

    Several runs are overlaid, and seeds of one config become a median with a band. `lineage` adds one run's best
    genomes and its champion's ancestors.
    """
    folders = [RunFolder.open(path) for path in as_paths(runs)]
    if lineage and len(folders) > 1:
        raise InputError("--lineage shows one run. Name only that one.")

    from neuroevo.reporting.curves import plot_runs

    path = Path(out) if out else REPORTS / folders[0].name / ("fitness.png" if len(folders) == 1 else "overlay.png")
    plot_runs(folders, path, species, size, lineage)
    return path
