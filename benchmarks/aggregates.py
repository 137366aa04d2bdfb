"""How often the 95% intervals over seeds and tasks hold the truth, in simulation."""

from typing import NamedTuple

import numpy as np

from benchmarks.common import print_table
from benchmarks.simulated_seeds import OUTCOMES, Outcome, bootstrapped, exact
from neuroevo.numerics.arrays import Floats
from neuroevo.studies import aggregates, statistics
from neuroevo.studies.statistics import Resampled

SIMULATIONS = 600
SEEDS = (3, 5, 10)
TASKS = 8
MEASURED = ("normal", "skewed", "yes or no", "a fifth stuck")
SUITES = 20
SEEDS_FOR_TRUTH = 4000
THRESHOLD = 0.5
RIVALS = 4


class Suite(NamedTuple):
    """Made-up tasks, on each of which a method has its own level and its own spread between seeds."""

    outcome: Outcome
    levels: Floats
    spreads: Floats

    @classmethod
    def drawn(cls, rng: np.random.Generator, outcome: Outcome, tasks: int) -> "Suite":
        deviation = outcome(rng, (SEEDS_FOR_TRUTH,)).std()
        return cls(outcome, rng.uniform(0, 1, (tasks, 1)), rng.uniform(0.05, 0.3, (tasks, 1)) / deviation)

    def scores(self, rng: np.random.Generator, seeds: int) -> Floats:
        """Returns [task, seed]."""
        return self.levels + self.spreads * self.outcome(rng, (len(self.levels), seeds))


def _plain(replicates: Floats) -> Floats:
    """The paper's interval."""
    return np.quantile(replicates, [0.025, 0.975])


def _intervals(ours: list[Resampled], theirs: list[Resampled]) -> dict[str, Floats]:
    """Returns the ends of each interval. Names that end in `plain` are the paper's."""
    redrawn = np.array([task.both_redrawn for task in ours])
    their_redrawn = np.array([task.both_redrawn for task in theirs])
    wins = (1 + np.sign(redrawn[..., None] - their_redrawn[..., None, :])) / 2
    return {
        "one task's mean": np.array(statistics.mean(ours[0])[1:]),
        "interquartile mean": np.array(aggregates.interquartile_mean(ours)[1:]),
        "interquartile mean, plain": _plain(aggregates.middle_half(np.hstack(redrawn)).mean(axis=1)),
        "profile": np.array(aggregates.share_reaching(ours, THRESHOLD).interval()[1:]),
        "profile, plain": _plain((redrawn >= THRESHOLD).mean(axis=(0, 2))),
        "improvement": np.array(aggregates.improvement(ours, theirs).interval()[1:]),
        "improvement, plain": _plain(wins.mean(axis=(0, 2, 3))),
    }


def shares_covered(outcome: Outcome, seeds: int, tasks: int, simulations: int = SIMULATIONS) -> dict[str, float]:
    """Returns how often each interval held the value that very many seeds give."""
    rng = np.random.default_rng([seeds, tasks])
    covered: dict[str, list[bool]] = {}
    for _ in range(SUITES):
        suite = Suite.drawn(rng, outcome, tasks)
        rival = suite._replace(levels=suite.levels + rng.normal(-0.1, 0.2, (tasks, 1)))
        many = suite.scores(rng, SEEDS_FOR_TRUTH)
        truths = {
            "one task's mean": many[0].mean(),
            "interquartile mean": aggregates.middle_half(many.ravel()).mean(),
            "profile": (many >= THRESHOLD).mean(),
            "improvement": (many > rival.scores(rng, SEEDS_FOR_TRUTH)).mean(),
        }
        for _ in range(simulations // SUITES):
            ours, theirs = ([bootstrapped(rng, task) for task in one.scores(rng, seeds)] for one in (suite, rival))
            for name, (low, high) in _intervals(ours, theirs).items():
                covered.setdefault(name, []).append(low <= truths[name.removesuffix(", plain")] <= high)
    return {name: float(np.mean(held)) for name, held in covered.items()}


def coverage() -> None:
    rows = []
    for name in MEASURED:
        for seeds in SEEDS:
            shares = shares_covered(OUTCOMES[name], seeds, TASKS)
            rows.append([name, seeds, *(f"{share:.0%}" for share in shares.values())])
    print_table(f"Intervals that hold the truth, over {TASKS} tasks", ["outcome", "seeds", *shares], rows)


def share_with_overall_winner(
    outcome: Outcome, seeds: int, tasks: int, rivals: int, gap: float = 0, simulations: int = SIMULATIONS
) -> float:
    """Returns how often any winner is named over all tasks, where one rival is worse by `gap` on each."""
    rng = np.random.default_rng([seeds, tasks, rivals])
    scores = outcome(rng, (simulations, 1 + rivals, tasks, seeds))
    scores[:, 1] -= gap
    named = []
    for methods in scores:
        first, *others = ([exact(task) for task in method] for method in methods)
        verdicts = aggregates.verdicts_over_tasks([aggregates.improvement(first, other) for other in others])
        named.append(any(verdict.higher for verdict in verdicts))
    return float(np.mean(named))


def overall_winners() -> None:
    # The statistic uses only ranks, so every continuous outcome gives what the normal one does.
    rows = []
    for seeds in SEEDS:
        for tasks, rivals in ((2, 1), (TASKS, 1), (TASKS, RIVALS)):
            false = [share_with_overall_winner(OUTCOMES[one], seeds, tasks, rivals) for one in ("normal", "yes or no")]
            found = share_with_overall_winner(OUTCOMES["normal"], seeds, tasks, rivals, 1, SIMULATIONS // 6)
            rows.append([seeds, tasks, rivals, *(f"{share:.1%}" for share in false), f"{found:.0%}"])
    header = ["seeds", "tasks", "rivals", "equal, normal", "equal, yes or no", "1 sd apart"]
    print_table("Comparisons with a winner over all tasks", header, rows)
