"""How well the rival `ppo` learns with its defaults: on our games, and beside stable-baselines3."""

import json
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest import mock

import neuroevo
from benchmarks.common import print_table
from neuroevo import clock
from neuroevo.config.raw_config import read_config
from neuroevo.numerics.seeds import Split
from neuroevo.scenarios.registry import load_scenario
from neuroevo.studies.summary import MethodResult

SB3 = [Path(".venv/sb3/bin/python"), Path(__file__).with_name("sb3_peer.py")]
SEEDS = 3
GAMES = {
    "cartpole": 100_000,
    "gunner": 300_000,
    "intercept": 1_000_000,
    "patrol": 1_000_000,
    "herding": 5_000_000,
    "swing-up": 5_000_000,
}
ENTRIES = {"intercept": {"validation_episodes": 200}, "patrol": {"validation_episodes": 50}}
"""By default, budgets so small would leave them under a dozen, and luck would pick the result."""
ENVIRONMENTS = {"CartPole-v1": 100_000, "Acrobot-v1": 300_000, "LunarLander-v3": 500_000}
"""Each with its budget of steps."""


def result_of(config: Any, out: Path | None = None) -> MethodResult:
    """That of `ppo` in a comparison on one core. Its seconds are the processor's, since the machine may be busy."""
    settings = {"engine.backend": "threads"}
    with tempfile.TemporaryDirectory() as scratch, mock.patch.object(clock, "perf_counter", time.process_time):
        comparison = neuroevo.compare(config, out=out or scratch, workers=1, settings=settings)
    return next(result for result in comparison.results if result.method == "ppo")


def config_for(use: str, steps: int, seeds: int, **entry: Any) -> dict[str, Any]:
    """Only the rival is of interest, so the config's own algorithm stops at once."""
    algorithm = {"use": "cmaes", "population": 4}
    rival = {"budget": {"steps": steps}, "comparators": ["ppo"], "seeds": seeds}
    return rival | {"scenarios": {"game": {"use": use} | entry}, "algorithm": algorithm, "generations": 1}


def _listed(scores: Sequence[float]) -> str:
    return ", ".join(f"{score:.3g}" for score in scores)


def ppo_games() -> None:
    results = {"pong": result_of("ppo-pong")}
    budgets = GAMES | {"pong": read_config("ppo-pong").data["budget"]["steps"]}
    for game, steps in GAMES.items():
        results[game] = result_of(config_for(game, steps, seeds=1, **ENTRIES.get(game, {})))
    rows = [
        (game, result.metric, f"{budgets[game]:,}", _listed(result.per_seed), f"{result.seconds:.0f}")
        for game, result in results.items()
    ]
    print_table("ppo on our games", ("game", "metric", "steps", "score by seed", "seconds"), rows)


def _peers(name: str, steps: int, seed: int) -> tuple[float, float]:
    """Its mean return on our test episodes, and its seconds."""
    scenario: Any = load_scenario(f"gym:{name}", {}, name)
    seeds = scenario.episode_columns(scenario.seeds(Split.TEST, scenario.default_episodes.test))["reset_seed"]
    command = [*SB3, name, str(steps), str(seed)]
    done = subprocess.run(command, input=json.dumps(seeds), stdout=subprocess.PIPE, text=True, check=True)
    score, seconds = json.loads(done.stdout)
    return score, seconds


def ppo_peer() -> None:
    rows = []
    for name, steps in ENVIRONMENTS.items():
        ours = result_of(config_for(f"gym:{name}", steps, SEEDS))
        scores, seconds = zip(*(_peers(name, steps, seed) for seed in range(1, SEEDS + 1)), strict=True)
        times = (f"{ours.seconds:.0f}", f"{fmean(seconds):.0f}")
        rows.append((name, f"{steps:,}", _listed(ours.per_seed), _listed(scores), *times))
    header = ("environment", "steps", "ppo", "stable-baselines3", "ppo's seconds", "the peer's seconds")
    print_table("ppo beside stable-baselines3, in mean returns by seed", header, rows)
