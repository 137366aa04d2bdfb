"""Made-up scores of methods whose truth is known, for measuring verdicts and intervals."""

from collections.abc import Callable

import numpy as np

from neuroevo.numerics.arrays import Floats
from neuroevo.studies.statistics import Resampled

Outcome = Callable[[np.random.Generator, tuple[int, ...]], Floats]
"""Draws each seed's score, in an array of the given shape."""
EPISODES = 40
EPISODE_REPLICATES = 200
SEED_REPLICATES = 500
STUCK_LOSS = 20


def _sometimes_stuck(share: float) -> Outcome:
    return lambda rng, shape: rng.normal(size=shape) - STUCK_LOSS * (rng.random(shape) < share)


OUTCOMES: dict[str, Outcome] = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "skewed": lambda rng, shape: rng.lognormal(size=shape),
    "yes or no": lambda rng, shape: rng.integers(2, size=shape).astype(float),
    "constant": lambda rng, shape: np.full(shape, 0.1),
    "a fifth stuck": _sometimes_stuck(0.2),
    "half stuck": _sometimes_stuck(0.5),
}


def exact(scores: Floats) -> Resampled:
    """Returns a method whose seeds score the same in every test episode. It serves for verdicts only."""
    return Resampled(scores, scores[None], scores[None])


def bootstrapped(rng: np.random.Generator, scores: Floats) -> Resampled:
    """As `exact`, with the seeds redrawn for intervals."""
    return Resampled(scores, scores[None], rng.choice(scores, (SEED_REPLICATES, len(scores))))


def with_noisy_episodes(rng: np.random.Generator, scores: Floats, noise: float) -> list[Resampled]:
    """Returns methods from scores of [method, seed], as measured on shared episodes that each add normal noise."""
    played = scores[..., None] + noise * rng.normal(size=(*scores.shape, EPISODES))
    drawn = rng.integers(EPISODES, size=(EPISODE_REPLICATES, EPISODES))
    weights = (drawn[..., None] == np.arange(EPISODES)).mean(axis=1)
    methods = []
    for episodes in played:
        episodes_redrawn = weights @ episodes.T
        seeds = rng.integers(len(episodes), size=episodes_redrawn.shape)
        methods.append(
            Resampled(episodes.mean(axis=1), episodes_redrawn, np.take_along_axis(episodes_redrawn, seeds, 1))
        )
    return methods
