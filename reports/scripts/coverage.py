"""How often the intervals hold the truth, and equal methods get a winner, in simulations."""

from pathlib import Path

import numpy as np

from neuroevo.studies import statistics
from reports.scripts.pages import filled, markdown

SIMULATIONS, EPISODES, REPLICATES, RIVALS, LOSS = 2000, 40, 400, 7, 20


def _method(rng: np.random.Generator, redrawn: np.ndarray, seeds: int, stuck: float) -> statistics.Resampled:
    scores = rng.normal(size=(seeds, 1)) + rng.normal(size=(seeds, EPISODES)) - LOSS * (rng.random((seeds, 1)) < stuck)
    episodes = (scores @ redrawn).T
    return statistics.Resampled(
        scores.mean(axis=1), episodes, np.take_along_axis(episodes, rng.integers(seeds, size=episodes.shape), 1)
    )


def _rates(seeds: int, stuck: float) -> list[str]:
    rng, covered, false = np.random.default_rng(1), 0, 0
    redrawn = rng.multinomial(EPISODES, np.full(EPISODES, 1 / EPISODES), REPLICATES).T / EPISODES
    for _ in range(SIMULATIONS):
        first, *rivals = (_method(rng, redrawn, seeds, stuck) for _ in range(1 + RIVALS))
        interval = statistics.mean(first)
        covered += interval.low <= -LOSS * stuck <= interval.high
        false += any(statistics.winners(first, rivals))
    return [f"{covered / SIMULATIONS:.0%}", f"{false / SIMULATIONS:.1%}"]


def make() -> None:
    header = ("seeds", "coverage", "false winners", "coverage, with one seed in five stuck", "false winners, likewise")
    table, page = (
        markdown(header, [[seeds, *_rates(seeds, 0), *_rates(seeds, 0.2)] for seeds in (3, 5, 10)]),
        Path("docs/comparing.md"),
    )
    page.write_text(filled(page.read_text("utf-8"), "coverage", table), "utf-8")
