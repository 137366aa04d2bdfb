import numpy as np
import pytest

import neuroevo
from neuroevo.algorithms.cma_mae import Thresholds
from neuroevo.storage.archive import read_archive
from neuroevo.storage.same_topology import SameTopology
from tests.support import algorithm_of, same_genes, statistic, tell

GRID = {"use": "cma-mae", "behaviour": {"a": [-25.6, 25.6], "b": [-25.6, 25.6]}, "cells": 20}


def sphere(x):
    """The paper's task, in ten dimensions."""
    clipped = np.where(np.abs(x) > 5.12, 5.12 / x, x)
    fitness = 100 * (1 - np.mean((x - 2.048) ** 2, axis=1) / 7.168**2)
    return fitness, {"a": clipped[:, :5].sum(axis=1), "b": clipped[:, 5:].sum(axis=1)}


def archive_of(told_as=lambda fitness: fitness, generations=150, **settings):
    """The coverage and the paper's QD score, for a search that is told a function of the fitness."""
    search = neuroevo.Search(dimensions=10, algorithm=GRID | {"emitters": 3, "covariance": "diagonal"} | settings)
    for _ in range(generations):
        fitness, behaviours = sphere(search.ask().weights)
        search.tell(told_as(fitness), behaviours)
    fitness, _ = sphere(search.archive.to_frame().filter(like="weight_").to_numpy())
    return search.archive.coverage, np.maximum(fitness, 0).sum() / 400


def test_a_batch_moves_a_threshold_as_its_samples_would_one_by_one_with_their_mean():
    thresholds = Thresholds(3)
    plain = [-7.0, -7.0, -7.0]
    for cells, fitness in (([0, 2, 0], [4.0, 1.0, 10.0]), ([2], [5.0])):
        thresholds.anneal(np.array(cells), np.array(fitness), rate=0.1)
        for cell in cells:
            mean = np.mean([value for other, value in zip(cells, fitness, strict=True) if other == cell])
            plain[cell] = 0.9 * plain[cell] + 0.1 * mean
    assert thresholds.of(np.arange(3), floor=-7) == pytest.approx(plain)


def test_the_thresholds_are_what_fills_the_archive():
    assert archive_of()[1] > 55
    assert archive_of(learning_rate=0, floor=0)[1] < 45  # This is CMA-ES.


@pytest.mark.parametrize(
    "told_as",
    [
        lambda fitness: fitness - 1e6,
        lambda fitness: fitness * 1e-9 + 1,
        lambda fitness: np.where(np.arange(len(fitness)) == 7, -1e308, fitness),
    ],
    ids=["negative", "tiny differences", "one huge penalty"],
)
def test_the_floor_suits_any_fitness(told_as):
    assert archive_of(told_as)[1] > 55


def test_a_flat_fitness_still_spreads_out():
    assert archive_of(np.zeros_like)[0] > 0.55


def test_generations_that_are_culled_whole_are_survived():
    search = neuroevo.Search(dimensions=10, algorithm=GRID, population=8)
    for is_culled in (True, False, True, False):
        fitness, behaviours = sphere(search.ask().weights)
        search.tell(np.where(is_culled, -np.inf, fitness), behaviours)
        assert (len(search.archive.to_frame()) > 0) == (search.generation > 1)


def test_a_lucky_episode_does_not_hold_a_cell():
    search = algorithm_of("cma-mae", params={"behaviour": {"x": [0, 1]}, "cells": 2, "population": 40})
    rng = np.random.default_rng(0)
    for generation in range(60):
        assert len(search.ask()) == 40
        tell(search, rng.normal(0, 0.1, 40) + 100 * (np.arange(40) == 3) * (generation == 0), x=np.full(40, 0.2))
    assert search.archive().fitness.max() < 5


def test_emitters_stay_within_the_bounds_of_the_weights():
    search = algorithm_of("cma-mae", params={"behaviour": {"x": [0, 1]}, "cells": 1, "population": 16})
    for _ in range(25):
        weights = search.ask()
        tell(search, weights[:, 0] - np.abs(weights[:, 1] - 1), x=np.zeros(16))
    assert np.abs(search.emitters.mean).max() <= 30 / 0.4
    assert np.median(weights[:, :2], axis=0) == pytest.approx([30, 1], abs=1)


def test_thousands_of_weights_keep_no_matrix(tmp_path):
    search = neuroevo.Search(dimensions=5000, algorithm=GRID, population=8)
    search.tell(*sphere(search.ask().weights))
    assert search.save(tmp_path / "search.npz").stat().st_size < 1_000_000


def test_too_many_emitters_are_refused():
    with pytest.raises(neuroevo.InputError, match="5 emitters need a population of 20"):
        neuroevo.Search(dimensions=10, algorithm=GRID | {"emitters": 5}, population=12)


def test_each_member_of_a_run_is_the_network_that_filled_its_cell():
    algorithm = {"use": "cma-mae", "behaviour": ["x", "y"], "cells": 8, "layers": [3], "emitters": 2}
    run = neuroevo.run({"scenarios": ["maze"], "algorithm": algorithm, "generations": 10, "page": False})
    members = neuroevo.archive(run.folder)
    assert len(members) == 64 * statistic(run, "coverage")[-1] > 8
    assert isinstance(read_archive(run.folder / "archives/maze.npz").genes, SameTopology)
    for member in (members[0], members[-1]):
        metrics = neuroevo.evaluate(member.controller).metrics
        assert {name: metrics[name].mean for name in "xy"} == pytest.approx(member.values)
        assert (member.nodes, member.links) == (5, 36)


def test_genomes_of_one_topology_are_stored_without_loss():
    weights = np.random.default_rng(0).normal(size=(5, 9))
    weights[:3, 6:] = 0  # The biases differ only from the second part on.
    genes = neuroevo.layered([2, 2, 1], weights).genes
    shared = SameTopology.of([genes.between(0, 3), genes.between(3, 5)], size=5)
    assert same_genes(shared.between(0, 5), genes)
    assert (list(shared.nodes), list(shared.links)) == (["bias"], ["weight"])
