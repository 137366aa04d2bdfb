"""A grid over config keys and seeds, for evolution, its rivals or fixed controllers."""

import logging
import math
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

from neuroevo.algorithms.contract import ALGORITHMS
from neuroevo.config.experiment import Experiment
from neuroevo.config.limits import prepare_to_run
from neuroevo.config.named import SCRIPTED, controller_for
from neuroevo.config.raw_config import RawConfig
from neuroevo.errors import InputError, suggest
from neuroevo.networks.controller import Controller
from neuroevo.search.problem import Problem
from neuroevo.studies.arms import Arm, Tried, arms_of
from neuroevo.studies.compare import separate_runs
from neuroevo.studies.rivals import Rival, comparator_entries, load_rivals, main_method
from neuroevo.studies.runner import TrialRunner
from neuroevo.studies.trial import Trial

log = logging.getLogger(__name__)
CONTROLLER = "controller"
MAX_POINTS = 2000


@dataclass(frozen=True)
class Point:
    values: dict[str, Any]
    experiment: Experiment
    fixed: dict[str, Controller]
    """By scenario, if the point's controller needs no training."""
    rivals: dict[str, Rival]
    """By scenario, if it is a comparator."""
    reference: str


@dataclass(frozen=True)
class SweepRow:
    """One point, scenario and seed.

    Attributes:
        values: The swept keys' values.
        scenario: Its label.
        seed: None for a fixed controller, whose test episodes do not depend on one.
        metrics: Means on the test episodes, the headline metric first.
        validation: The headline metric on validation episodes. Choose settings by this, and report `metrics`.
        episodes: Played to make the controller.
        seconds: Spent on that.
        controller: Its file or name.
    """

    values: dict[str, Any]
    scenario: str
    seed: int | None
    metrics: dict[str, float]
    validation: float | None
    episodes: int
    seconds: float
    controller: str


def plan_points(raw: RawConfig) -> list[Point]:
    """Checks every point, and does no work."""
    grid = raw.validated().sweep
    if not grid:
        raise InputError(f"{raw.source}: there is nothing to sweep. Add --vary KEY=A,B or a `sweep` section.")
    if math.prod(map(len, grid.values())) > MAX_POINTS:
        raise InputError(f"{raw.source}: sweep: the grid is over the limit of {MAX_POINTS:,} points.")
    if "algorithm" in grid and not raw.validated().budget and "budget" not in grid:
        log.warning(
            "Algorithms play different numbers of episodes in a generation. Set `budget` to compare them fairly."
        )
    return [_point(raw, dict(zip(grid, values, strict=True))) for values in product(*grid.values())]


def _point(raw: RawConfig, values: dict[str, Any]) -> Point:
    raw = raw.changed({key: value for key, value in values.items() if key != CONTROLLER})
    experiment = prepare_to_run(raw)
    main = main_method(experiment)
    reference = str(values.get(CONTROLLER, main))
    entry = comparator_entries(experiment).get(reference, {"use": reference})
    is_rival = reference in comparator_entries(experiment)
    # Under a budget an algorithm needs no other run to learn its allowance from, and gets a run of its own.
    if reference != main and entry["use"] in ALGORITHMS.built_in and (_can_run_alone(experiment) or not is_rival):
        return replace(_point(raw.changed({"algorithm": entry, "comparators": {}}), {}), values=values)
    rivals = {problem.label: load_rivals(raw, experiment, problem) for problem in experiment.problems}
    point = Point(values, experiment, {}, {}, reference)
    if reference == main:
        return point
    if reference in comparator_entries(experiment):
        return replace(point, rivals={label: methods[reference] for label, methods in rivals.items()})
    with raw.reporting_at(f"sweep.{CONTROLLER}"):
        if not reference.lower().startswith(SCRIPTED):
            if not (raw.folder / reference).is_file():
                fix = suggest(reference, [main, *comparator_entries(experiment)])
                raise InputError(f"'{reference}' is no file, script or method. {fix}")
            reference = str(raw.folder / reference)
        fixed = {problem.label: controller_for(problem, reference, problem.label) for problem in experiment.problems}
    return replace(point, fixed=fixed, reference=reference)


def _can_run_alone(experiment: Experiment) -> bool:
    config = experiment.config
    has_overrides = any(entry.comparators or entry.algorithm for entry in config.scenarios.values())
    return bool(config.budget) and config.mode == "specialists" and not has_overrides


def run_points(points: list[Point], runner: TrialRunner) -> tuple[list[SweepRow], list[Arm]]:
    runs = [(point, run) for point in points if not point.fixed for run in separate_runs(point.experiment)]
    evolved = [
        (point, one)
        for (point, _), group in zip(runs, runner.evolve([run for _, run in runs]), strict=True)
        for one in group
    ]
    done = [(point, one.problem, runner.champion(one)) for point, one in evolved if not point.rivals]
    taught = [(point, one) for point, one in evolved if point.rivals]
    trials = runner.train([(one, point.reference, point.rivals[one.problem.label]) for point, one in taught])
    for (point, one), trial in zip(taught, trials, strict=True):
        if trial is None:
            raise InputError(f"{point.reference} needs a teacher, and {one.problem.label} has none.")
        done.append((point, one.problem, trial))
    fixed = [(point, problem) for point in points if point.fixed for problem in point.experiment.problems]
    results = runner.fixed(
        [(problem, point.fixed[problem.label], point.reference, _identity(point, problem)) for point, problem in fixed]
    )
    done += [(point, problem, trial) for (point, problem), trial in zip(fixed, results, strict=True)]
    order = [id(point.values) for point in points]
    done.sort(key=lambda one: order.index(id(one[0].values)))
    tried: dict[tuple[int, str], Tried] = {}
    for point, problem, trial in done:
        tried.setdefault((id(point), problem.label), (point.values, problem, []))[2].append(trial)
    return [_row(*one) for one in done], arms_of(list(tried.values()))


def _identity(point: Point, problem: Problem) -> Any:
    scripted = point.reference.lower().startswith(SCRIPTED)
    controller = point.reference if scripted else Path(point.reference).read_text("utf-8")
    return [
        controller,
        problem.scenario.id,
        problem.settings.params,
        problem.settings.test_episodes,
        point.experiment.provenance.digests,
    ]


def _row(point: Point, problem: Problem, trial: Trial) -> SweepRow:
    seed, validation = (None, None) if point.fixed else (problem.seed, trial.curve[-1][1])
    metrics = {metric: fmean(values) for metric, values in trial.test.items()}
    return SweepRow(
        point.values,
        problem.label,
        seed,
        metrics,
        validation,
        trial.episodes,
        trial.seconds,
        trial.controller,
    )
