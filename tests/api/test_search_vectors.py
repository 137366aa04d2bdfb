"""`Search(dimensions=...)`, `ask().weights` and `search.archive`."""

import re

import numpy as np
import pytest

import neuroevo
from neuroevo.algorithms.contract import ALGORITHMS
from neuroevo.algorithms.weight_search import WeightSearch
from tests.support import FEW, ROOT

OWN = f"{ROOT / 'examples/own_algorithm.py'}:CrossEntropy"
GRID = {"behaviour": {"a": [-1, 1]}, "cells": 5}
OF_WEIGHTS = [name for name in ALGORITHMS.built_in if issubclass(ALGORITHMS.load(name), WeightSearch)]


def entry(name):
    return {"use": name, **(GRID if name in ("cma-mae", "map-elites") else {})}


def advance(search, generations):
    for _ in range(generations):
        x = search.ask().weights
        search.tell(-((x - 2) ** 2).sum(axis=1), metrics={"a": x[:, 0]})
        x[:] = 0  # It is the caller's own copy.
    return search


@pytest.mark.parametrize("name", [*OF_WEIGHTS, OWN], ids=lambda name: name.rpartition(":")[2])
def test_every_search_over_weights_improves_a_vector_and_is_saved_exactly(name):
    search = advance(neuroevo.Search(dimensions=3, algorithm=entry(name), population=20), 1)
    first = search.best_fitness
    assert advance(search, 5).ask().weights.shape == (20, 3)
    loaded = neuroevo.Search.load(search.save("search.npz"), **{"algorithm": OWN} if name == OWN else {})
    assert loaded.best.tolist() == search.best.tolist()
    assert advance(loaded, 20).save("loaded.npz").read_bytes() == advance(search, 20).save("search.npz").read_bytes()
    assert -((search.best - 2) ** 2).sum() == search.best_fitness > first


@pytest.mark.parametrize("name", [name for name in OF_WEIGHTS if name != "random"])
def test_a_warm_start_is_a_vector_and_nothing_bounds_it(name):
    search = neuroevo.Search(dimensions=2, algorithm=entry(name), population=8, warm_start=[1000, -500])
    x = neuroevo.Search.load(search.save("search.npz")).ask().weights
    assert x.tolist() == search.ask().weights.tolist()
    assert np.abs(x - [1000, -500]).max() < 10


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "needs `inputs` and `outputs` for networks, or `dimensions`"),
        ({"dimensions": 0}, "at least 1"),
        ({"dimensions": 2.5}, "a whole number"),
        ({"dimensions": 10**12}, "GB of memory"),
        ({"dimensions": 2, "inputs": 2}, "`inputs` describes networks"),
        ({"dimensions": 2, "network": "plastic"}, "`network` describes networks"),
        ({"dimensions": 2, "algorithm": {"use": "cmaes", "layers": [3]}}, "`layers` shapes a network"),
        ({"dimensions": 2, "warm_start": [1, 2, 3]}, "give 2 finite numbers"),
        ({"dimensions": 2, "warm_start": "best.json"}, "give 2 finite numbers"),
        *(
            ({"dimensions": 2, "algorithm": entry(name)}, f"{name} evolves networks")
            for name in ("neat", "neat-cma", "map-elites")
        ),
    ],
)
def test_what_does_not_suit_vectors_is_named(arguments, message):
    with pytest.raises(neuroevo.InputError, match=re.escape(message)):
        neuroevo.Search(**{"algorithm": "cmaes"} | arguments)


def test_what_a_search_lacks_is_named():
    search = advance(neuroevo.Search(dimensions=2, algorithm="cmaes"), 1)
    for attempt, message in (
        (lambda: search.ask().activate([[1]]), "no networks to activate"),
        (lambda: search.save_best("best.json"), "np.save"),
        (lambda: search.archive, "cmaes keeps no archive"),
        (lambda: neuroevo.Search(2, 1, population=8).ask().weights, "no matrix of weights"),
    ):
        with pytest.raises(neuroevo.InputError, match=message):
            attempt()


def test_the_weights_of_layers_are_those_of_the_networks():
    batch = neuroevo.Search(2, 1, {"use": "cmaes", "layers": [3]}).ask()
    first, second, biases, last_bias = np.split(batch.weights[4], [6, 9, 12])
    by_hand = np.tanh(np.tanh([0.3, -0.2] @ first.reshape(2, 3) + biases) @ second + last_bias)
    assert batch.activate([[0.3, -0.2]])[4, 0] == pytest.approx(by_hand)


@pytest.mark.parametrize("network", ["recurrent", "plastic"])
def test_the_weights_of_other_kinds_are_what_the_algorithm_gave(network):
    search = neuroevo.Search(2, 1, entry("cma-mae"), population=8, network=network)
    x = search.ask().weights
    search.tell(np.arange(8), {"a": np.zeros(8)})
    assert search.archive.to_frame().filter(like="weight_").to_numpy().tolist() == [x[7].tolist()]


def test_an_archive_has_the_fittest_of_each_cell():
    search = neuroevo.Search(dimensions=3, algorithm=entry("cma-mae"), population=20)
    fittest = {}
    for _ in range(5):
        for x in search.ask().weights:
            cell = np.digitize(x[0], [-0.6, -0.2, 0.2, 0.6])
            fittest[cell] = max(fittest.get(cell, -np.inf), -((x - 2) ** 2).sum())
        advance(search, 1)
    archive = search.archive
    frame = archive.to_frame()
    assert list(frame) == ["fitness", "a", "weight_0", "weight_1", "weight_2"]
    assert frame["fitness"].tolist() == [fittest[cell] for cell in sorted(fittest)]
    assert archive.coverage == len(archive) / 5 == len(fittest) / 5
    assert archive.member(2)[0] == frame["a"][2] == frame["weight_0"][2]
    with pytest.raises(neuroevo.InputError, match="numbered from 0"):
        archive.member(5)


@pytest.mark.parametrize(
    "algorithm",
    [entry("cma-mae"), entry("map-elites"), {"use": "nsga2", "objectives": ["a", "-links"]}],
    ids=lambda one: one["use"],
)
def test_a_member_that_is_a_network_can_be_called_and_saved(algorithm):
    search = neuroevo.Search(2, 1, algorithm, population=20)
    for _ in range(2):
        outputs = search.ask().activate([[0.5, 1]])[:, 0, 0]
        search.tell(-outputs, {"a": outputs})
    archive = search.archive
    index = len(archive) - 1
    expected = pytest.approx([archive.to_frame()["a"][index]])
    assert archive.member(index)([0.5, 1]) == expected
    assert neuroevo.load(archive.save_member(index, "member.json"))([0.5, 1]) == expected


class Mean(neuroevo.Algorithm):
    def ask(self):
        return np.zeros((self.population, self.dimensions))

    def tell(self, scores):
        pass

    def favourite(self):
        return np.array([0, 0, 1, 1, 0])  # It pushes the way that the pole falls.


def test_a_favourite_may_be_one_row():
    config = {"scenarios": {"cartpole": FEW}, "algorithm": Mean, "population": 4, "generations": 1, "page": False}
    assert neuroevo.best(neuroevo.run(config).folder)[0].key == 0
