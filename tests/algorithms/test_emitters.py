import numpy as np
import pytest

from neuroevo.algorithms.emitters import Emitters
from neuroevo.algorithms.neat_cma.strategy import Strategy


class MovedByAll(Strategy):
    @staticmethod
    def mean_weights(weights, repulsion):
        return weights / 2


@pytest.mark.parametrize(("is_full", "counts"), [(True, [8, 8, 8]), (False, [9, 8, 8]), (False, [4, 3, 3])])
def test_each_emitter_learns_as_a_strategy_of_its_own_would(is_full, counts):
    rng = np.random.default_rng(0)
    means = rng.normal(size=(3, 5))
    tilt = rng.normal(size=(5, 5))
    emitters = Emitters(means, 0.5, is_full)
    strategies = [MovedByAll.around(mean, np.full(5, 0.5)) for mean in means]
    for strategy in strategies:
        strategy.root = strategy.root if is_full else None

    for generation in range(20):
        samples = emitters.draw(sum(counts), np.random.default_rng(generation))
        fitness = -np.abs(samples @ tilt).sum(axis=1).round(1)  # Rounding makes ties.
        fitness[:2] = -np.inf
        emitters.update(fitness)

        draws = np.random.default_rng(generation).standard_normal((3, (counts[0] + 1) // 2, 5))
        for strategy, drawn, own in zip(
            strategies, draws, np.split(np.arange(sum(counts)), np.cumsum(counts)[:-1]), strict=True
        ):
            # An emitter has each mirror image next to its sample, and a strategy has them all at the end.
            own = np.concatenate([own[::2], own[1::2]])
            z = np.vstack([drawn[: (len(own) + 1) // 2], -drawn[: len(own) // 2]])
            assert samples[own] == pytest.approx(strategy.mean + strategy.steps(z))
            strategy.update(z, fitness[own], mirrored=True)


def test_a_restart_forgets_all_of_one_emitter_and_nothing_of_the_others():
    emitters = Emitters(np.zeros((2, 3)), 0.5, is_full=True)
    for generation in range(5):
        emitters.update(emitters.draw(16, np.random.default_rng(generation)).sum(axis=1))
    before = emitters.state()
    emitters.restart(1, np.ones(3), 0.5)
    fresh = Emitters(np.ones((2, 3)), 0.5, is_full=True).state()
    for name, values in emitters.state().items():
        if name != "waited":
            assert values.tolist() == [before[name][0].tolist(), fresh[name][1].tolist()]
