"""Tries `compile: true` on a plain game: whether it compiles, agrees with Python, and how much it gains."""

import time
from dataclasses import replace

import numpy as np

from neuroevo.engine.episodes import Request
from neuroevo.engine.plain.programs import compile_scenario, described
from neuroevo.engine.plain.rollout import play_all
from neuroevo.errors import InputError
from neuroevo.networks.layered import layered, parameter_count
from neuroevo.numerics.seeds import Split
from neuroevo.scenarios.contract import Scenario

NETWORKS = 32
EPISODES = 2
PYTHON_SECONDS = 0.5
"""A slow game is compared on as many of the networks as Python plays in this time."""
ROUNDING = 1e-6


def verdict_on_compiling(scenario: Scenario) -> str:
    try:
        compile_scenario(scenario)
    except InputError as error:
        return f"`compile: true` would not work. {error}"

    sizes = [len(scenario.observations), len(scenario.actions)]
    weights = np.random.default_rng(0).normal(size=(NETWORKS, parameter_count(sizes)))
    networks = layered(sizes, weights).networks()
    request = Request(scenario, networks, scenario.seeds(Split.TRAIN, EPISODES), list(range(NETWORKS)))
    expected, python_seconds = _in_python(request)

    request = replace(request.part(range(len(expected)), range(EPISODES)), may_use_compiled_play=True)
    results, unfinished = play_all(request.scenario, request.controllers, request.seeds, moments=False)
    episodes = len(expected) * EPISODES
    if unfinished:
        obstacle = described(unfinished[0].obstacle)
        return f"With `compile: true`, {len(unfinished)} of {episodes} episodes would need Python.\n{obstacle}"

    start = time.thread_time()
    request()
    gain = python_seconds / max(time.thread_time() - start, 1e-6)
    verdict = f"With `compile: true`, its episodes would be played about {gain:.0f} times as fast"
    differing = np.sum(~np.isclose(results, expected, ROUNDING, ROUNDING).all(axis=2))
    if differing:
        return (
            f"{verdict}, but {differing} of {episodes} scored otherwise than in Python. The game may amplify rounding."
        )
    return f"{verdict}, with the same scores."


def _in_python(request: Request) -> tuple[np.ndarray, float]:
    """Returns the results of the first of a request's controllers, and the processor's seconds for them."""
    request.part(range(1), range(1))()  # The first call loads the networks' code.
    results: list[np.ndarray] = []
    start = time.thread_time()
    while len(results) < len(request.controllers) and time.thread_time() - start < PYTHON_SECONDS:
        results.append(request.part(range(len(results), len(results) + 1), range(EPISODES))()[0])
    return np.array(results), time.thread_time() - start
