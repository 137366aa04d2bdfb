"""The scripted controllers against the figures of a separate implementation of the same rules."""

import numpy as np
import pytest

from neuroevo.engine.scripts import Script
from neuroevo.networks.layered import layered
from tests.support import game, play

# How many episodes we play, and how many the reference did. For pong and gunner that is our guess, and for
# patrol it follows from a stated error of 0.05.
EPISODES = {
    "pong": (5000, 2000),
    "intercept": (10_000, 5000),
    "gunner": (500, 200),
    "herding": (320, 200),
    "patrol": (3000, 2500),
    "association": (1000, 1000),
}
WINDS = {
    ("idle", 17): (0.035, 0.028, 0.023, 0.021),
    ("article", 17): (1.00, 0.999, 0.957, 0.84),
    ("table", 5): (1.00, 0.999, 0.952, 0.83),
    ("table", 3): (0.995, 0.986, 0.915, 0.78),
}
LINEAR_PATROL = layered([7, 2], np.array([[0] * 8 + [-2.5, 0, 0, -8, 0, 0, 0.7, 0]]))
FIGURES = [
    ("association", "idle", {}, {"right": 0.5}),
    ("association", "remember", {}, {"right": 0.96}),
    ("pong", "idle", {}, {"won": 0, "returns": 0.28, "lost": 1, "steps": 163}),
    ("pong", "follow", {}, {"won": 0.84, "returns": 8.2, "lost": 0.67, "steps": 2440}),
    *(
        ("intercept", script, {"sectors": sectors, "max_wind": wind}, {"hit": hit})
        for (script, sectors), hits in WINDS.items()
        for wind, hit in zip((0, 4, 8, 12), hits, strict=True)
    ),
    *(
        ("gunner", script, {"inputs": inputs}, {"hit": hit})
        for script, hit in {
            "direct": 0.30,
            "one-second": 0.535,
            "distance": 0.58,
            "quadratic": 0.88,
            "exact": 1,
        }.items()
        for inputs in ("sight", "world")
    ),
    ("herding", "behind", {"course": 1}, {"penned": 0.55, "all_penned": 0.03}),
    ("herding", "behind", {"course": 2, "inputs": "article"}, {"penned": 0.75, "all_penned": 0.04}),
    ("herding", "behind", {"course": 3}, {"penned": 0}),
    ("patrol", "straight", {}, {"casualties": 4.87, "three": 0.77, "one": 0.13, "steps": 169}),
    ("patrol", "standard", {}, {"casualties": 2.93, "three": 0.49, "one": 0.39, "steps": 205}),
    ("patrol", "relative", {"red_rule": "relative"}, {"casualties": 2.07, "three": 0.34, "one": 0.54, "steps": 273}),
    ("patrol", "relative", {}, {"casualties": 2.12, "three": 0.34, "one": 0.55, "steps": 273}),
    ("patrol", LINEAR_PATROL, {}, {"casualties": 1.77, "three": 0.28, "one": 0.61, "steps": 286}),
]


@pytest.mark.parametrize(("name", "controller", "params", "figures"), FIGURES)
def test_within_three_standard_errors_and_rounding(name, controller, params, figures):
    ours, theirs = EPISODES[name]
    metrics = play(game(name, **params), Script(controller) if isinstance(controller, str) else controller, ours)
    if name == "patrol":
        metrics |= {"three": metrics["losses"] >= 3, "one": metrics["losses"] <= 1}
    for metric, figure in figures.items():
        error = metrics[metric].std() * (1 / ours + 1 / theirs) ** 0.5
        assert metrics[metric].mean() == pytest.approx(figure, abs=3 * error + 0.005 * max(1, figure / 100)), metric
