"""From each episode's outcome to each controller's scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neuroevo.algorithms.contract import Scores
from neuroevo.networks.controller import Controller
from neuroevo.networks.wiring import Wiring
from neuroevo.numerics.arrays import Bools, Floats
from neuroevo.search.game_scorer import SIZES
from neuroevo.search.objective import Objective
from neuroevo.search.rollout import Played, finite_mean

CULLING_MARGIN = 1e-9
"""How far a culled controller's fitness lies below the worst of the others, as a share of it."""


@dataclass(frozen=True)
class Score:
    """One controller's row of a `TaskScores`. `fitness` and `headline` have an item per scenario."""

    overall: float
    fitness: list[float]
    headline: list[float]
    valid: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class TaskScores(Scores):
    """An algorithm's `Scores`, with what the selector and the history need as well.

    Every number is finite. A controller that is not valid has the worst means among the others.
    """

    controllers: Controller
    """As they were scored, with any edits by a fitness function."""
    overall: Floats
    """The same as `fitness`, except that a culled controller is not moved below the others."""
    scenario_fitness: Floats
    """[scenario, controller]"""
    headline: Floats
    """[scenario, controller]"""
    on_target: Bools
    built_as: Sequence[str | None]
    wirings: Sequence[Wiring]
    """How the networks met each scenario. It is empty for controllers that are no networks."""

    def of(self, index: int) -> Score:
        return Score(
            overall=float(self.overall[index]),
            fitness=self.scenario_fitness[:, index].tolist(),
            headline=self.headline[:, index].tolist(),
            valid=bool(self.valid[index]),
        )

    def for_algorithm(self) -> Scores:
        """A copy, which a user's algorithm is free to change."""
        metrics = {name: values.copy() for name, values in self.metrics.items()}
        return Scores(
            fitness=self.fitness.copy(),
            metrics=metrics,
            valid=self.valid.copy(),
            luck=self.luck,
            progress=self.progress,
            steps=self.steps,
            episodes=self.episodes,
            affordable=self.affordable,
        )


def scores_of(
    objective: Objective, controllers: Controller, played: Sequence[Played], wirings: Sequence[Wiring]
) -> TaskScores:
    """`played` has an item for each of the objective's problems."""
    controllers = played[0].edited or controllers
    metrics = {name: size.astype(float) for name, size in zip(SIZES, controllers.sizes(), strict=True)}
    headlines = []
    for problem, one in zip(objective.problems, played, strict=True):
        for name, values in one.metrics.items():
            metrics[objective.qualified(problem, name)] = finite_mean(values, axis=1)
        headlines.append(metrics[objective.qualified(problem, problem.scenario.headline)])
    headline = np.array(headlines)
    scenario_fitness = np.array([finite_mean(one.fitness, axis=1) for one in played])
    with np.errstate(over="ignore"):
        overall = objective.combined(scenario_fitness)

    culled = ~np.isfinite(overall)
    overflowed = np.any([one.overflowed.any(axis=1) for one in played], axis=0)
    valid = ~culled & ~overflowed
    if not valid.all():
        for row in (*scenario_fitness, overall):
            row[~valid] = _worst(row[valid] if valid.any() else row)
    fitness = overall
    if culled.any():
        for row in (*headline, *metrics.values()):
            row[~np.isfinite(row)] = _worst(row)
        fitness = np.where(culled, _just_below(overall), overall)

    return TaskScores(
        fitness=fitness,
        metrics=metrics,
        valid=valid,
        luck=max(one.luck for one in played),
        steps=sum(one.steps for one in played),
        episodes=sum(one.fitness.shape[1] for one in played),
        controllers=controllers,
        overall=overall,
        scenario_fitness=scenario_fitness,
        headline=headline,
        on_target=objective.on_target(overall, scenario_fitness, headline),
        built_as=played[0].built_as,
        wirings=wirings,
    )


def _worst(values: Floats) -> float:
    return float(min(values[np.isfinite(values)], default=0.0))


def _just_below(values: Floats) -> Floats:
    margin = np.maximum(np.abs(values), 1) * CULLING_MARGIN
    return np.asarray(np.maximum(values, np.finfo(float).min + margin) - margin)
