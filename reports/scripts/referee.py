"""The shipped slime, exported as Python, against the baseline in the original package."""

import runpy
import tempfile
from typing import Any

import numpy as np
from slimevolleygym import SlimeVolleyEnv

import neuroevo
from neuroevo.reporting.tables import with_interval
from neuroevo.search.evaluation import mean_interval
from reports.scripts.pages import markdown, publish

MATCHES = 1000


def _score(env: SlimeVolleyEnv, controller: Any, seed: int) -> float:
    env.seed(seed)
    observation, score, done = env.reset(), 0, False
    while not done:
        observation, reward, done, _ = env.step(controller(observation.tolist()))
        score += reward
    return score


def make() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        exported = neuroevo.export("populations/slime.json", out=f"{scratch}/slime.py")
        controller, env = runpy.run_path(str(exported))["Controller"](), SlimeVolleyEnv()
    scores = np.array([_score(env, controller, seed) for seed in range(MATCHES)], float)
    rows = [["populations/slime.json", with_interval(mean_interval(scores))]]
    publish("results", "referee", markdown(("champion", f"score over {MATCHES:,} matches [95%]"), rows))
