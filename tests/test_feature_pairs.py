"""Every two features together, with a stop in the middle: the same bytes, or a refusal with the reason."""

from itertools import combinations

import pytest

import neuroevo
from neuroevo.algorithms.contract import ALGORITHMS
from neuroevo.scenarios.pong.duel import PongDuel
from tests.support import promised

pytestmark = pytest.mark.usefixtures("without_final_plot")


class ShortDuel(PongDuel):
    """A match, as self-play needs, with a parameter for stages to change."""

    class Params(neuroevo.Settings):
        steps: int = 300

    @property
    def max_steps(self):
        return self.params.steps


NEEDS = {
    "novelty": {"behaviour": ["fitness", "links"]},
    "map-elites": {"behaviour": {"links": [0, 30], "nodes": [0, 10]}, "cells": 5},
    # A generation that is smaller than the config's, so that some go without a validation.
    "cmaes": {"layers": [2], "population": 4},
    "neat-cma": {"population": 4},
}
GAME = "scenarios.game."
FEATURES = {
    "recurrent": {"neat.feed_forward": False},
    "ctrnn": {"neat.time_step": 0.1},
    "normalise": {GAME + "normalise": True},
    "stages": {GAME + "stages": [{"params": {"steps": 100}, "until": {"generation": 3}}, {}]},
    "self-play": {GAME + "opponent": "self"},
    "generalist": {"mode": "generalist", "scenarios.other": {"use": "cartpole", "episodes": 1, "scale": [0, 500]}},
    "hyperneat": {"encoding": "hyperneat"},
    "single": {"precision": "single"},
    "auto-episodes": {GAME + "episodes": "auto"},
    "processes": {"engine": {"backend": "processes", "workers": 2}},
}
SEARCHES = {name: {"algorithm": {"use": name, **NEEDS.get(name, {})}} for name in ALGORITHMS.built_in}
PAIRS = [
    *((search, feature) for search in SEARCHES for feature in FEATURES),
    *(pair for pair in combinations(FEATURES, 2) if pair != ("recurrent", "ctrnn")),
]
REFUSED = {
    ("recurrent", "hyperneat"): "hyperneat needs .* feed-forward",
    ("ctrnn", "hyperneat"): "hyperneat needs .* feed-forward",
    ("generalist", "hyperneat"): "hyperneat needs `mode: specialists`",
    ("self-play", "generalist"): "self-play needs `mode: specialists`",
}
GENERATIONS = 16
STOP = 13
BASE = {
    "scenarios": {
        "game": {"use": f"{__name__}:ShortDuel", "episodes": 2, "validation_episodes": 4, "test_episodes": 2}
    },
    "population": 10,
    "generations": GENERATIONS,
    "page": False,
    "engine": {"workers": 1},
}


@pytest.mark.parametrize("pair", PAIRS, ids="+".join)
def test_a_stop_changes_no_byte(pair):
    first, second = ((SEARCHES | FEATURES)[name] for name in pair)
    settings = first | second
    if pair in REFUSED:
        with pytest.raises(neuroevo.InputError, match=REFUSED[pair]):
            neuroevo.run(BASE, settings=settings)
        return

    neuroevo.run(BASE, settings=settings | {"engine": BASE["engine"]}, out="whole")
    neuroevo.run(BASE, settings=settings, out="stopped", on_generation=lambda one: one.number + 1 == STOP)
    assert neuroevo.resume("stopped").generations == GENERATIONS
    assert promised("stopped") == promised("whole")
