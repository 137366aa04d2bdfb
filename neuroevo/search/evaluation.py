"""Scores on the test episodes, with their intervals."""

import logging
import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from neuroevo.engine.engine import Engine
from neuroevo.engine.episodes import answers_of
from neuroevo.networks.controller import Controller
from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.seeds import Split
from neuroevo.scenarios.contract import Assessment, OneStepScenario
from neuroevo.search.problem import Problem
from neuroevo.search.rollout import finite_mean

log = logging.getLogger(__name__)
NORMAL_95 = 1.959963984540054
LEAST_TO_RECOGNISE_YES_OR_NO = 10
USUAL_STUDENT_95 = {
    100: 1.9842169515864174,
    400: 1.965927295920882,
    1000: 1.9623414611334493,
    2000: 1.9611514201705613,
    10000: 1.960201263621357,
}
"""`student_95` for the games' usual numbers of test episodes. Importing scipy would be a fifth of `evaluate`'s time."""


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
        """The interval cut to a metric's bounds. It always holds its mean."""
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
        failed: Episodes that failed under `on_error: cull`. They are NaN in `per_episode`, and in no mean.
        confusion: For a table's classes, how many rows of each got each prediction: `confusion[actual][predicted]`.
    """

    scenario: str
    controller: str
    episodes: int
    metrics: dict[str, Interval]
    per_episode: dict[str, Floats] = field(repr=False)
    overflowed: int
    privileged: bool
    failed: int = 0
    confusion: dict[Any, dict[Any, int]] | None = field(default=None, repr=False)

    def to_frame(self) -> Any:
        """A row per episode, as a pandas DataFrame."""
        import pandas as pd

        return pd.DataFrame(self.per_episode).rename_axis("episode")

    def _repr_html_(self) -> str:
        import pandas as pd

        frame = pd.DataFrame(self.metrics, Interval._fields).T.rename_axis(columns=self.controller)
        return str(frame.to_html(float_format="{:z.6g}".format))


def student_95(count: int) -> float:
    """Returns how many standard errors the 95% interval of a mean of `count` values reaches to each side."""
    if count in USUAL_STUDENT_95:
        return USUAL_STUDENT_95[count]
    from scipy.special import stdtrit

    return float(stdtrit(count - 1, 0.975))


def mean_interval(values: Floats, yes_or_no: bool = False) -> Interval:
    """Wilson's interval for a yes-or-no metric, which stays honest near 0 and 1, and otherwise Student's."""
    count = len(values)
    if not count:
        return Interval.unknown(math.nan)
    mean = float(finite_mean(values))
    if count == 1 or not math.isfinite(mean):
        return Interval.unknown(mean)
    if yes_or_no:
        pull = NORMAL_95**2 / count
        centre = (mean + pull / 2) / (1 + pull)
        half = (pull * mean * (1 - mean) + pull**2 / 4) ** 0.5 / (1 + pull)
        return Interval(mean, centre - half, centre + half).within(0.0, 1.0)
    half = float(student_95(count) * values.std(ddof=1) / count**0.5)
    return Interval(mean, mean - half, mean + half)


def _is_yes_or_no(values: Floats, declared: bool) -> bool:
    """A metric that is not declared as such must take both 0 and 1, and nothing else, in enough episodes."""
    seen = set(np.unique(values).tolist())
    if declared:
        return seen <= {0, 1}
    return seen == {0, 1} and len(values) >= LEAST_TO_RECOGNISE_YES_OR_NO


def evaluate_one(
    problem: Problem, name: str, controller: Controller, engine: Engine, recorded: float = math.nan
) -> Evaluation:
    """`recorded` is the fitness that the controller was chosen with, for a function that cannot score it again."""
    scenario = problem.scenario
    if not problem.is_repeatable:
        return _as_chosen(problem, name, recorded)
    played = problem.play(controller, name, Split.TEST, engine)
    if played.edited:
        log.warning("The fitness function changes %s each time, so its score is the one that it was saved with.", name)
        return _as_chosen(problem, name, recorded)

    (failed,) = played.failed
    per_episode = {metric: np.where(failed, np.nan, played.metrics[metric][0]) for metric in scenario.metrics}
    assessment = _assessed(problem, controller)
    per_episode |= assessment.metrics
    intervals = {}
    for metric in per_episode:
        values = per_episode[metric][~failed]
        interval = mean_interval(values, _is_yes_or_no(values, metric in played.yes_or_no))
        intervals[metric] = interval.within(*scenario.limits(metric))
    return Evaluation(
        scenario=scenario.id,
        controller=name,
        episodes=played.fitness.size,
        metrics=intervals,
        per_episode=per_episode,
        overflowed=int(played.overflowed.sum()),
        privileged=controller.name in scenario.privileged,
        confusion=assessment.confusion,
        failed=int(failed.sum()),
    )


def _assessed(problem: Problem, controller: Controller) -> Assessment:
    scenario = problem.scenario
    if not isinstance(scenario, OneStepScenario):
        return Assessment({})
    seeds = problem.seeds(Split.TEST)
    outputs, _ = answers_of(scenario, controller, scenario.observe(seeds))
    return scenario.assess(seeds, outputs[0])


def _as_chosen(problem: Problem, name: str, fitness: float) -> Evaluation:
    headline = problem.scenario.headline
    return Evaluation(
        scenario=problem.scenario.id,
        controller=f"{name}, as it was chosen",
        episodes=0,
        metrics={headline: Interval.unknown(fitness)},
        per_episode={headline: np.array([fitness])},
        overflowed=0,
        privileged=False,
    )
