"""Plans and runs a grid over config keys and seeds, for evolution, its rivals or fixed controllers."""

import logging
import math
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from neuroevo.algorithms.contract import ALGORITHMS
from neuroevo.config.experiment import Experiment
from neuroevo.config.limits import prepare_to_run
from neuroevo.config.named import SCRIPTED, controller_for
from neuroevo.config.raw_config import RawConfig
from neuroevo.config.unused import warn_of_unused
from neuroevo.errors import InputError, suggest
from neuroevo.networks.controller import Controller
from neuroevo.search.problem import Problem
from neuroevo.studies.archive_summary import ArchiveResult, Entrant, summarise_archives
from neuroevo.studies.arms import Arm, Tried, arms_of
from neuroevo.studies.compare import separate_runs
from neuroevo.studies.rivals import Rival, comparator_entries, main_method, rivals_by_scenario
from neuroevo.studies.runner import TrialRunner
from neuroevo.studies.trial import Trial

log = logging.getLogger(__name__)
CONTROLLER = "controller"
MAX_POINTS = 2000


@dataclass(frozen=True)
class Point:
    """One combination of the swept values."""

    values: dict[str, Any]
    experiment: Experiment
    fixed: dict[str, Controller]
    """The controller for each scenario, if the point's controller needs no training."""
    rivals: dict[str, Rival]
    """The rival for each scenario, if the point's controller is a comparator."""
    reference: str
    """What names the controller: a method, a file or `scripted:NAME`."""


class _Outcome(NamedTuple):
    point: Point
    problem: Problem
    trial: Trial


@dataclass(frozen=True)
class SweepRow:
    """One point, scenario and seed.

    Attributes:
        values: The swept keys' values.
        scenario: The scenario's label.
        seed: The run's seed. It is None for a fixed controller, whose test episodes do not depend on one.
        metrics: Means on the test episodes, the headline metric first.
        validation: The headline metric on validation episodes. Choose settings by this, and report `metrics`.
        episodes: The episodes played to make the controller.
        seconds: The time spent on making it.
        controller: The controller's file or name.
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
    """Returns the points of a config's grid. It checks every one, and trains nothing."""
    grid = raw.validated().sweep
    if not grid:
        raise InputError(f"{raw.source}: there is nothing to sweep. Add --vary KEY=A,B or a `sweep` section.")
    if math.prod(map(len, grid.values())) > MAX_POINTS:
        raise InputError(f"{raw.source}: sweep: the grid is over the limit of {MAX_POINTS:,} points.")
    has_budget = raw.validated().budget or any(key.partition(".")[0] == "budget" for key in grid)
    if "algorithm" in grid and not has_budget:
        log.warning(
            "Algorithms play different numbers of episodes in a generation. Set `budget` to compare them fairly."
        )
    points = [_point(raw, dict(zip(grid, values, strict=True))) for values in product(*grid.values())]
    searches = [rival.spec for point in points for rival in point.rivals.values() if rival.spec]
    warn_of_unused([point.experiment for point in points], searches)
    return points


def _point(raw: RawConfig, values: dict[str, Any]) -> Point:
    """Plans a point, whose controller is the config's algorithm, another one, a comparator, a script or a file."""
    raw = raw.changed({key: value for key, value in values.items() if key != CONTROLLER})
    experiment = prepare_to_run(raw)
    main = main_method(experiment)
    reference = str(values.get(CONTROLLER, main))
    comparators = comparator_entries(experiment)
    entry = comparators.get(reference, {"use": reference})
    is_rival = reference in comparators

    is_other_algorithm = reference != main and entry["use"] in ALGORITHMS.built_in
    if is_other_algorithm and (_can_run_alone(experiment) or not is_rival):
        own_config = raw.changed({"algorithm": entry, "comparators": {}})
        return replace(_point(own_config, {}), values=values)

    # The rivals are loaded for every point, so that a mistake in them is always reported.
    rivals = rivals_by_scenario(raw, experiment)
    point = Point(values, experiment, fixed={}, rivals={}, reference=reference)
    if reference == main:
        return point
    if is_rival:
        for methods in rivals.values():
            if methods[reference].refusal:
                raise raw.error(f"comparators.{reference}", methods[reference].refusal)
        return replace(point, rivals={label: methods[reference] for label, methods in rivals.items()})

    with raw.reporting_at(f"sweep.{CONTROLLER}"):
        if not reference.lower().startswith(SCRIPTED):
            if not (raw.folder / reference).is_file():
                fix = suggest(reference, [main, *comparators])
                raise InputError(f"'{reference}' is no file, script or method. {fix}")
            reference = str(raw.folder / reference)
        fixed = {problem.label: controller_for(problem, reference, problem.label) for problem in experiment.problems}
    return replace(point, fixed=fixed, reference=reference)


def _can_run_alone(experiment: Experiment) -> bool:
    """Whether a rival algorithm can have a run of its own. With a budget, no other run need set its allowance."""
    config = experiment.config
    has_overrides = any(entry.comparators or entry.algorithm for entry in config.scenarios.values())
    return bool(config.budget) and config.mode == "specialists" and not has_overrides


def run_points(points: list[Point], runner: TrialRunner) -> tuple[list[SweepRow], list[Arm], list[ArchiveResult]]:
    """Runs every point. Returns a row for each trial, an arm for each point and scenario, and any archives."""
    outcomes = _run_trained([point for point in points if not point.fixed], runner)
    outcomes += _run_fixed([point for point in points if point.fixed], runner)
    positions = {id(point): position for position, point in enumerate(points)}
    outcomes.sort(key=lambda outcome: positions[id(outcome.point)])

    tried: dict[tuple[int, str], Tried] = {}
    for point, problem, trial in outcomes:
        key = (id(point), problem.label)
        if key not in tried:
            tried[key] = Tried(point.values, problem, trials=[])
        tried[key].trials.append(trial)
    arms = arms_of(list(tried.values()))
    entrants = [Entrant(arm.label, one.problem, one.trials) for arm, one in zip(arms, tried.values(), strict=True)]
    return [_row(*outcome) for outcome in outcomes], arms, summarise_archives(entrants, against_best=True)


def _run_trained(points: list[Point], runner: TrialRunner) -> list[_Outcome]:
    """Evolves each point's runs. Where the point is a rival, that is then trained with each run's allowance."""
    planned = [(point, experiment) for point in points for experiment in separate_runs(point.experiment)]
    finished = runner.evolve([experiment for _, experiment in planned])

    outcomes = []
    for_rivals = []
    for (point, _), runs in zip(planned, finished, strict=True):
        for run in runs:
            if point.rivals:
                for_rivals.append((point, run))
            else:
                outcomes.append(_Outcome(point, run.problem, runner.champion(run)))

    trials = runner.train([(run, point.reference, point.rivals[run.problem.label]) for point, run in for_rivals])
    for (point, run), trial in zip(for_rivals, trials, strict=True):
        if trial is None:
            raise InputError(f"{point.reference} needs a teacher, and {run.problem.label} has none.")
        outcomes.append(_Outcome(point, run.problem, trial))
    return outcomes


def _run_fixed(points: list[Point], runner: TrialRunner) -> list[_Outcome]:
    """Tests the controllers that need no training."""
    pairs = [(point, problem) for point in points for problem in point.experiment.problems]
    trials = runner.fixed(
        [(problem, point.fixed[problem.label], point.reference, _identity(point, problem)) for point, problem in pairs]
    )
    return [_Outcome(point, problem, trial) for (point, problem), trial in zip(pairs, trials, strict=True)]


def _identity(point: Point, problem: Problem) -> Any:
    """Returns all that decides a fixed controller's result, by which a stored trial is found again."""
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
    return SweepRow(
        values=point.values,
        scenario=problem.label,
        seed=None if point.fixed else problem.seed,
        metrics={metric: fmean(values) for metric, values in trial.test.items()},
        validation=None if point.fixed else trial.curve[-1][1],
        episodes=trial.episodes,
        seconds=trial.seconds,
        controller=trial.controller,
    )
