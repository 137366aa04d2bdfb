"""The strategy against the claims of Akimoto and Hansen 2020, with plain CMA-ES as their measure."""

import numpy as np
import pytest
from cmaes import CMA

from neuroevo.algorithms.neat_cma.strategy import Strategy

SIZE = 10
POPULATION = 10
START = np.full(SIZE, 3.0)
GOAL = 1e-8
MOST_GENERATIONS = 1500
ROTATION = np.linalg.qr(np.random.default_rng(0).normal(size=(SIZE, SIZE)))[0]
ELLIPSOID = 1e3 ** np.linspace(0, 1, SIZE)
CIGAR = np.append(1, np.full(SIZE - 1, 1e3))
AXES = {
    "sphere": np.eye(SIZE),
    "ellipsoid": np.diag(ELLIPSOID),
    "rotated ellipsoid": ROTATION * ELLIPSOID,
    "rotated cigar": ROTATION * CIGAR,
}


def loss(points, function):
    return np.sum((points @ AXES[function]) ** 2, axis=1)


def our_generations(function, mirrored):
    rng = np.random.default_rng(1)
    strategy = Strategy.around(START, np.ones(SIZE))
    for generation in range(MOST_GENERATIONS):
        z = strategy.draw(POPULATION, mirrored, rng)
        losses = loss(strategy.mean + strategy.steps(z), function)
        if losses.min() < GOAL:
            return generation
        strategy.update(z, -losses, mirrored)
    return MOST_GENERATIONS


def plain_generations(function):
    strategy = CMA(START.copy(), 1.0, seed=1, population_size=POPULATION)
    for generation in range(MOST_GENERATIONS):
        points = np.array([strategy.ask() for _ in range(POPULATION)])
        losses = loss(points, function)
        if losses.min() < GOAL:
            return generation
        strategy.tell(list(zip(points, losses, strict=True)))
    return MOST_GENERATIONS


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("function", ["sphere", "rotated ellipsoid", "rotated cigar"])
def test_diagonal_decoding_costs_little_where_it_cannot_help(function, mirrored):
    assert our_generations(function, mirrored) < 1.4 * plain_generations(function)


@pytest.mark.parametrize("mirrored", [False, True])
def test_diagonal_decoding_is_faster_where_the_axes_are_the_coordinates(mirrored):
    assert our_generations("ellipsoid", mirrored) < 0.8 * plain_generations("ellipsoid")
