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
from neuroevo.errors import InputError, suggest
from neuroevo.garbage import seldom_collected
from neuroevo.messages import each_warning_once
from neuroevo.reporting.notebook import as_html, data_frame
from neuroevo.reporting.progress import notebook_meter
from neuroevo.reporting.tables import TextTable, TextTables, score_table
from neuroevo.storage.run_folder import RUNS, RunFolder

if TYPE_CHECKING:
    from neuroevo.runs.best import Ancestor, Member, RankedGenome
    from neuroevo.runs.generation import OnGeneration
    from neuroevo.runs.run import Run
    from neuroevo.search.evaluation import Evaluation

log = logging.getLogger(__name__)
REPORTS = Path("reports")
_STOPS = {
    "budget": ", with the budget spent",
    "target": ", on reaching the target",
    "patience": ", when the champion no longer improved",
    "time_limit": ", at the time limit",
}


@dataclass(frozen=True)
class RunResult:
    """What `run` and `resume` return.

    Attributes:
        folder: The run's folder. Its report.html shows the whole run.
        generations: How many generations it has had in all.
        stopped_by: Why it stopped: `generations`, `budget`, `target`, `patience`, `time_limit` or `callback`.
        champions: The file of each population's champion, by its scenario's label or as `generalist`.
        scores: By scenario, a list of results on the test episodes: the champion's first, and then the scripts'.
        plot: A picture of the fitness across the generations.
        details: For a run on a table of data, further tables: all its metrics, and its confusion matrix.
    """

    folder: Path
    generations: int
    stopped_by: str
    champions: dict[str, Path]
    scores: dict[str, list[Evaluation]]
    plot: Path
    details: Sequence[TextTable] = ()

    def table(self) -> TextTable:
        """The scores as a table, for `print` or a notebook."""
        return score_table(f"After {self.generations} generations{_STOPS.get(self.stopped_by, '')}", self.scores)

    def to_frame(self) -> Any:
        """The run's history.csv, as a pandas DataFrame."""
        frame = data_frame(RunFolder(self.folder).history.read())
        return frame.astype(dict.fromkeys(("generation", "species", "invalid", "episodes", "steps"), int))

    def _repr_html_(self) -> str:
        return as_html([self.table(), *self.details], [self.plot])


@each_warning_once()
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
    """Evolves networks as a config says, records the run in a folder, and scores its champions.

    Args:
        config: A YAML file, a shipped config's name, or a dict of the same shape.
        out: The run's folder. By default, populations/NAME.
        seed: The seed of all the run's random numbers. By default, the config's.
        workers: How many threads or processes play episodes. By default, one per core.
        settings: Overrides dotted keys of the config.
        on_generation: Is called with each `Generation`, and returns True to stop.
        eval_genome: For the scenario `eval-genome`, neat-python's function of one genome and the config.
        eval_genomes: In place of `eval_genome`, neat-python's function that scores a whole generation.
    """
    raw = raw_config_of(config, with_flags(settings, seed=seed, workers=workers))
    folder = RunFolder(Path(out) if out else RUNS / folder_name(raw))

    with seldom_collected():
        from neuroevo.config.limits import prepare_to_run
        from neuroevo.config.problem_setup import Functions
        from neuroevo.config.unused import warn_of_unused
        from neuroevo.runs.opening import started
        from neuroevo.runs.warm_start import warm_starts

    functions = Functions(eval_genome, eval_genomes)
    experiment = prepare_to_run(raw, functions)
    warn_of_unused([experiment])
    return _finish(started(experiment, folder, warm_starts(experiment)), on_generation, functions.argument)


@each_warning_once()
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
    """Continues a run exactly as if it had never stopped.

    Args:
        run: The run's folder.
        workers: How many threads or processes play episodes. By default, as many as before.
        settings: Changes dotted keys from now on. `generations` and `budget` are totals.
        from_generation: Branches from this generation's checkpoint, instead of the newest.
        out: The folder of a branch, which leaves the run as it is.
        on_generation: As for `run`.
        eval_genome: As for `run`.
        eval_genomes: As for `run`.
    """
    stop_if_starting_a_worker()
    folder = RunFolder.open(run)
    changes = with_flags(settings, workers=workers)
    if from_generation is not None and out is None:
        raise InputError("--from makes a branch, and keeps the original. Name the branch's folder with --out.")

    from neuroevo.config.problem_setup import Functions
    from neuroevo.runs.opening import branched, resumed

    functions = Functions(eval_genome, eval_genomes)
    if out is None:
        opened = resumed(folder, changes, functions)
    else:
        generation = max(folder.checkpointed_generations(), default=0) if from_generation is None else from_generation
        opened = branched(folder, generation, RunFolder(Path(out)), changes, functions)
    return _finish(opened, on_generation, functions.argument)


def _finish(opened: AbstractContextManager[Run], on_generation: OnGeneration | None, function: str) -> RunResult:
    from neuroevo.api.ahead import compiling_ahead
    from neuroevo.engine.engine import Engine
    from neuroevo.reporting.dataset_report import announce_tables, score_details
    from neuroevo.runs.failures import keeping_failures
    from neuroevo.runs.scoring import evaluate_run

    with opened as held, compiling_ahead(held.experiment):
        folder = held.folder
        experiment = held.experiment
        announce_tables(experiment.problems)
        try:
            with Engine(experiment.config.engine) as engine, notebook_meter() as meter:
                callback = meter.before(on_generation) if meter else on_generation
                stopped_by, generations = held.advance(engine, callback)
                with keeping_failures(experiment, folder):
                    scores = evaluate_run(experiment, folder, engine)
        except BaseException as error:
            if not isinstance(error, InputError | MemoryError):
                error.add_note(f"The run can be continued with: {_resume_command(folder, function)}")
            elif not folder.checkpointed_generations():
                folder.abandon()
            raise
        champions = {spec.name: folder.champion(spec.name) for spec in experiment.populations}
        details = TextTables(table for one in experiment.problems for table in score_details(one, scores[one.label]))
        result = RunResult(folder.path, generations, stopped_by, champions, scores, _final_plot(folder), details)
        _write_page(held, result, function)
        return result


@seldom_collected()
def _write_page(held: Run, result: RunResult, function: str) -> None:
    from neuroevo.reporting.pages import write_run_page

    try:
        if held.experiment.config.page:
            write_run_page(held.experiment, held.folder, [result.table(), *result.details], function)
    except OSError as error:
        log.warning("%s was not written: %s", held.folder.page, error)


def _resume_command(folder: RunFolder, function: str) -> str:
    path = str(folder.path.resolve() if str(folder.path).startswith("-") else folder.path)
    return f"neuroevo.resume({path!r}, {function}=...)" if function else f"neuroevo resume {shlex.quote(path)}"


@seldom_collected()
def _final_plot(folder: RunFolder) -> Path:
    """A run that has its scores does not fail for want of a picture."""
    fallback = folder.path / "fitness.png"
    for out in (None, fallback):
        try:
            return plot(folder.path, out=out)
        except (OSError, InputError) as error:
            log.warning("The plot was not written to %s: %s", out or REPORTS, error)
    return fallback


def replay_failure(
    file: str | Path, *, here: bool = False, eval_genome: Callable[[Any, Any], float] | None = None
) -> dict[str, float]:
    """Plays a failed episode again. It raises a `ScenarioError` if that fails again, or else returns its metrics.

    Args:
        file: A file in a run's folder `failures`, as run.log names it.
        here: Plays it in this very process, for a debugger. A crash then ends this process, and nothing ends a hang.
        eval_genome: As for `run`.
    """
    from neuroevo.config.problem_setup import Functions
    from neuroevo.runs import failures

    return failures.replay_failure(Path(file), Functions(eval_genome), is_isolated=not here)


def best(run: str | Path, count: int | None = None, *, population: str | None = None) -> list[RankedGenome]:
    """The genomes of a run that validated best, the champion first.

    Args:
        run: The run's folder.
        count: The most to return. A run keeps only as many as its config's `keep_best`.
        population: A scenario's label, where the run has several populations.
    """
    from neuroevo.runs.best import read_best

    if count is not None and count < 1:
        raise InputError(f"The count must be at least 1, not {count}.")
    return read_best(RunFolder.open(run), population)[:count]


def ancestors(run: str | Path, *, population: str | None = None, rank: int = 1) -> list[Ancestor]:
    """Lists the champion's ancestors, from the earliest to the champion. Of two parents, it follows the fitter.

    In a long run, some old generations are left out. An algorithm without parents, such as `cmaes`, has no line.

    Args:
        run: The run's folder.
        population: A scenario's label, where the run has several populations.
        rank: Which of the run's `best` genomes to trace. 1 is the champion.
    """
    from neuroevo.runs.best import read_ancestors

    return read_ancestors(RunFolder.open(run), population, rank)


def archive(run: str | Path, *, population: str | None = None) -> list[Member]:
    """The archive of `cma-mae`, `map-elites` or `novelty`, or the front of `nsga2`.

    Args:
        run: The run's folder.
        population: A scenario's label, where the run has several archives.
    """
    from neuroevo.runs.best import read_members

    return read_members(RunFolder.open(run), population)


def plot(
    runs: str | Path | Sequence[str | Path],
    *,
    out: str | Path | None = None,
    species: bool = False,
    size: bool = False,
    lineage: bool = False,
    x: str = "generation",
) -> Path:
    """Plots fitness across a run, with its archive, front or ratings if it has any.

    Args:
        runs: Run folders, finished or live. Several are overlaid, and the seeds of one config make a mean with its
            95% interval.
        out: A PNG, SVG or PDF file. By default, reports/NAME/fitness.png.
        species: Adds the species' sizes or, for several runs, their number.
        size: Adds the networks' mean size.
        lineage: Adds one run's best genomes, and its champion's ancestors.
        x: `generation`, `episodes`, `steps` or `seconds`.
    """
    folders = [RunFolder.open(path) for path in as_paths(runs)]
    if lineage and (len(folders) > 1 or x != "generation"):
        raise InputError("--lineage shows one run, over its generations. Name only that one, and leave out --x.")

    from neuroevo.reporting.curves import AXES, runs_figure
    from neuroevo.reporting.figures import house_style, save

    axis = x.lower().replace("generations", "generation")
    if axis not in AXES:
        raise InputError(f"x cannot be '{x}'. {suggest(x, AXES)}")

    default_name = "fitness.png" if len(folders) == 1 else "overlay.png"
    path = Path(out) if out else REPORTS / folders[0].name / default_name
    with house_style():
        save(runs_figure(folders, species, size, lineage, axis), path)
    return path
