"""Every two features together, with a stop in the middle: the same bytes, or a refusal with the reason."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import neuroevo
from neuroevo.algorithms.contract import ALGORITHMS
from neuroevo.networks.kinds.registry import KINDS
from neuroevo.storage.saved_controller import read_controller
from tests.support import SAMPLES, promised

NEEDS = {
    "novelty": {"behaviour": ["fitness", "links"]},
    "map-elites": {"behaviour": {"links": [0, 30], "nodes": [0, 10]}, "cells": 5},
    "cma-mae": {"behaviour": {"fitness": [-5, 5]}, "cells": 5, "emitters": 2},
    # A generation that is smaller than the config's, so that some go without a validation.
    "cmaes": {"layers": [2], "population": 4},
    "neat-cma": {"population": 4},
}
GAME = "scenarios.game."
NETWORKS = {name: {"network": name} for name in KINDS if name != "feed-forward"}
FEATURES = {
    **NETWORKS,
    "normalise": {GAME + "normalise": True},
    "stages": {GAME + "stages": [{"params": {"steps": 100}, "until": {"generation": 3}}, {}]},
    "self-play": {GAME + "opponent": "self"},
    "generalist": {"mode": "generalist", "scenarios.other": {"use": "cartpole", "episodes": 1, "scale": [0, 500]}},
    "hyperneat": {"encoding": "hyperneat"},
    "single": {"precision": "single"},
    "auto-episodes": {GAME + "episodes": "auto"},
    "steps-budget": {"budget": {"steps": 10**7}},
    "processes": {"engine": {"backend": "processes", "workers": 2}},
}
SEARCHES = {name: {"algorithm": {"use": name, **NEEDS.get(name, {})}} for name in ALGORITHMS.built_in}
LAYERS = {
    "relu": {"algorithm": {"use": "mutation", "layers": [2], "activation": "relu"}},
    "gated": {"algorithm": {"use": "mutation", "layers": [2], "gated": True}, "network": "recurrent"},
}
PAIRS = [
    ("relu", "plastic"),
    ("relu", "hyperneat"),
    *(("gated", feature) for feature in ("normalise", "self-play", "generalist", "single")),
    *((search, feature) for search in SEARCHES for feature in FEATURES),
    *(pair for pair in combinations(FEATURES, 2) if not set(pair) <= set(NETWORKS)),
]
REFUSED = {
    **{(name, "hyperneat"): "hyperneat needs .* feed-forward" for name in NETWORKS},
    ("generalist", "hyperneat"): "hyperneat needs `mode: specialists`",
    ("self-play", "generalist"): "self-play needs `mode: specialists`",
}
BASE = {
    "scenarios": {
        "game": {
            "use": f"{SAMPLES / 'short_duel.py'}:ShortDuel",
            "episodes": 2,
            "validation_episodes": 4,
            "test_episodes": 2,
        }
    },
    "population": 10,
    "page": False,
    "engine": {"workers": 1},
}


@pytest.mark.parametrize("pair", PAIRS, ids="+".join)
def test_a_stop_changes_no_byte(pair):
    first, second = ((SEARCHES | LAYERS | FEATURES)[name] for name in pair)
    settings = first | second
    if pair in REFUSED:
        with pytest.raises(neuroevo.InputError, match=REFUSED[pair]):
            neuroevo.run(BASE, settings=settings)
        return

    # Small generations share a validation only from the eleventh on, and a stop must fall between two of those.
    stop = 13 if pair[0] in ("cmaes", "neat-cma") else 4
    settings["generations"] = stop + 2
    neuroevo.run(BASE, settings=settings | {"engine": BASE["engine"]}, out="whole")
    neuroevo.run(BASE, settings=settings, out="stopped", on_generation=lambda one: one.number + 1 == stop)
    assert neuroevo.resume("stopped").generations == stop + 2
    assert promised("stopped") == promised("whole")


@pytest.mark.parametrize("network", KINDS)
@pytest.mark.parametrize("search", SEARCHES)
def test_a_saved_network_of_each_kind_is_the_one_that_was_scored_and_starts_a_search(search, network):
    algorithm = SEARCHES[search]["algorithm"]
    rows = np.random.default_rng(0).normal(size=(4, 2))

    def outputs_of(networks):
        return np.array([networks.activate([row])[:, 0, 0] for row in rows]).T

    first = neuroevo.Search(2, 1, algorithm, population=10, network=network)
    played = {}
    for _ in range(3):
        outputs = outputs_of(first.ask())
        fitness = outputs @ [1, -2, 3, -4.5]
        played |= dict(zip(fitness, outputs.tolist(), strict=True))
        first.tell(fitness)
    best = neuroevo.load(first.save_best("best.json"))
    assert read_controller(Path("best.json")).controller("search").kind.use.startswith(network)
    assert [best(row)[0] for row in rows] in played.values()

    if search != "random":
        second = neuroevo.Search(2, 1, algorithm, population=10, network=network, warm_start="best.json")
        best.reset()
        assert outputs_of(second.ask())[0] == pytest.approx([best(row)[0] for row in rows])
