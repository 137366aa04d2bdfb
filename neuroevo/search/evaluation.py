"""Scores on the test episodes, with their intervals."""

import logging
import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from neuroevo.config.experiment import Experiment
from neuroevo.engine.engine import Engine
from neuroevo.engine.scripts import Script
from neuroevo.networks.controller import Controller
from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.seeds import Split
from neuroevo.search.problem import Problem
from neuroevo.search.task import evaluator_of, finite_mean
from neuroevo.storage.run_folder import RunFolder
from neuroevo.storage.saved_controller import read_controller

log = logging.getLogger(__name__)
NORMAL_95 = 1.959963984540054


class Interval(NamedTuple):
    """An estimate, and its 95% interval.

    Attributes:
        mean: The estimate.
        low: The interval's lower end, or -inf where the data allow none.
        high: Its upper end, or inf.
    """

    mean: float
    low: float
    high: float

    @classmethod
    def unknown(cls, mean: float) -> "Interval":
        return cls(mean, -math.inf, math.inf)

    def within(self, low: float, high: float) -> "Interval":
        if math.isinf(self.low):
            return self
        return Interval(self.mean, min(max(self.low, low), self.mean), max(min(self.high, high), self.mean))

    def data(self) -> dict[str, float | None]:
        """For JSON, which has no infinity."""
        return {name: value if math.isfinite(value) else None for name, value in self._asdict().items()}


@dataclass(frozen=True)
class Evaluation:
    """One controller on one scenario's test episodes.

    Attributes:
        scenario: With its version, as in `pong-v1`.
        controller: Its file or name.
        episodes: How many were played.
        metrics: Each metric's mean and 95% interval, the headline metric first.
        per_episode: Each metric's value in each episode.
        overflowed: Episodes in which an output was not finite, and counted as 0.
        privileged: Whether it is a script that reads more than the observations.
    """

    scenario: str
    controller: str
    episodes: int
    metrics: dict[str, Interval]
    per_episode: dict[str, Floats] = field(repr=False)
    overflowed: int
    privileged: bool

    def to_frame(self) -> Any:
        """A row per episode, as a pandas DataFrame."""
        import pandas as pd

        return pd.DataFrame(self.per_episode).rename_axis("episode")

    def _repr_html_(self) -> str:
        import pandas as pd

        return str(pd.DataFrame(self.metrics, Interval._fields).T.rename_axis(columns=self.controller).to_html())


def mean_interval(values: Floats, yes_or_no: bool = False) -> Interval:
    """Wilson's interval for a yes-or-no metric, which stays honest near 0 and 1, and otherwise Student's."""
    count, mean = len(values), float(finite_mean(values))
    if count == 1 or not math.isfinite(mean):
        return Interval.unknown(mean)
    if yes_or_no:
        pull = NORMAL_95**2 / count
        centre, half = (mean + pull / 2) / (1 + pull), (pull * mean * (1 - mean) + pull**2 / 4) ** 0.5 / (1 + pull)
        return Interval(mean, centre - half, centre + half).within(0.0, 1.0)
    half = float(stdtrit(count - 1, 0.975) * values.std(ddof=1) / count**0.5)
    return Interval(mean, mean - half, mean + half)


def _is_yes_or_no(values: Floats, declared: bool) -> bool:
    """Undeclared, it takes both values and no others, in too many episodes for that to be chance."""
    seen = set(np.unique(values).tolist())
    return seen <= {0, 1} if declared else seen == {0, 1} and len(values) >= 10


def evaluate_one(
    problem: Problem, name: str, controller: Controller, engine: Engine, recorded: float = math.nan
) -> Evaluation:
    """`recorded` is the fitness that the controller was chosen with, for a function that cannot score it again."""
    scenario, evaluator = problem.scenario, evaluator_of([problem], engine)
    played = evaluator.play(problem, controller, [name], Split.TEST) if evaluator.repeatable else None
    if played is None or played.edited:
        if played:
            log.warning(
                "The fitness function changes %s each time, so its score is the one that it was saved with.", name
            )
        values, metrics = {scenario.headline: np.array([recorded])}, {scenario.headline: Interval.unknown(recorded)}
        return Evaluation(scenario.id, f"{name}, as it was chosen", 0, metrics, values, 0, False)
    values = {metric: played.metrics[metric][0] for metric in scenario.metrics}
    intervals = {
        metric: mean_interval(episodes, _is_yes_or_no(episodes, metric in played.yes_or_no)).within(
            *scenario.limits(metric)
        )
        for metric, episodes in values.items()
    }
    privileged = controller.name in scenario.privileged
    return Evaluation(
        scenario.id, name, played.fitness.size, intervals, values, int(played.overflowed.sum()), privileged
    )


def evaluate_run(experiment: Experiment, folder: RunFolder, engine: Engine) -> dict[str, list[Evaluation]]:
    """For each scenario, the champion and then the scripted controllers."""
    results = {}
    for spec in experiment.populations:
        champion = read_controller(folder.champion(spec.name))
        for problem in spec.problems:
            results[problem.label] = [
                evaluate_one(
                    problem, "champion", champion.controller(problem.label), engine, champion.origin["validation"]
                ),
                *(evaluate_one(problem, f"scripted:{name}", Script(name), engine) for name in problem.scripts),
            ]
    return results
