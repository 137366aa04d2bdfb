"""Scores on the test episodes, with their intervals."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from neuroevo.engine.controllers import Controller, Script
from neuroevo.engine.engine import Engine
from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.seeds import Split
from neuroevo.storage.run_folder import RunFolder
from neuroevo.storage.saved_controller import read_controller
from neuroevo.training.baselines import scripts_of
from neuroevo.training.experiment import Experiment
from neuroevo.training.problem import Problem

NORMAL_95 = 1.959963984540054


class Interval(NamedTuple):
    """An estimate, and its 95% interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Evaluation:
    """One controller on one scenario's test episodes."""

    scenario: str
    """With its version, as in `pong-v1`."""
    controller: str
    episodes: int
    metrics: dict[str, Interval]
    """The headline metric first."""
    per_episode: dict[str, Floats] = field(repr=False)
    overflowed: int
    """Episodes in which an output was not finite, and counted as 0."""
    privileged: bool


def mean_interval(values: Floats) -> Interval:
    """Wilson's interval for yes-or-no metrics, which stays honest near 0 and 1, and otherwise Student's."""
    count, mean = len(values), float(values.mean())
    if count == 1:
        return Interval(mean, mean, mean)
    if np.isin(values, (0, 1)).all():
        pull = NORMAL_95**2 / count
        centre, half = (
            (mean + pull / 2) / (1 + pull),
            (pull * mean * (1 - mean) + pull**2 / 4) ** 0.5 / (1 + pull),
        )
        return Interval(mean, max(0.0, min(mean, centre - half)), min(1.0, max(mean, centre + half)))
    half = float(stdtrit(count - 1, 0.975) * values.std(ddof=1) / count**0.5)
    return Interval(mean, mean - half, mean + half)


def evaluate_all(entries: Sequence[tuple[Problem, str, Controller]], engine: Engine) -> list[Evaluation]:
    requests = [problem.request(controller, [name], Split.TEST) for problem, name, controller in entries]
    evaluations = []
    for (problem, name, controller), outcome in zip(entries, engine.evaluate(requests), strict=True):
        scenario = problem.scenario
        values = {metric: outcome.metrics[metric][0] for metric in scenario.metrics}
        intervals = {metric: mean_interval(episodes) for metric, episodes in values.items()}
        privileged = isinstance(controller, Script) and controller.name in scenario.privileged
        overflowed = int(outcome.overflowed.sum())
        evaluations.append(
            Evaluation(scenario.id, name, outcome.overflowed.size, intervals, values, overflowed, privileged)
        )
    return evaluations


def evaluate_run(experiment: Experiment, folder: RunFolder, engine: Engine) -> dict[str, list[Evaluation]]:
    """For each scenario, the champion and then the scripted controllers."""
    entries: list[tuple[Problem, str, Controller]] = []
    for spec in experiment.populations:
        champion = read_controller(folder.champion(spec.name))
        for problem in spec.problems:
            entries.append((problem, "champion", champion.controller(problem.label)))
            entries += [(problem, f"scripted:{name}", Script(name)) for name in scripts_of(problem)]
    results: dict[str, list[Evaluation]] = {}
    for (problem, _, _), evaluation in zip(entries, evaluate_all(entries, engine), strict=True):
        results.setdefault(problem.label, []).append(evaluation)
    return results
