"""What the kinds of network learn, and how fast they run."""

import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

import neuroevo
from benchmarks.common import print_table
from benchmarks.dense import BALANCING, JAX, NETWORKS
from benchmarks.plain_networks import PlainPlastic
from neuroevo.engine.episodes import Request
from neuroevo.engine.recording import record
from neuroevo.networks.encodings import in_layers
from neuroevo.networks.kinds.plastic import Plastic
from neuroevo.networks.kinds.recurrent import Recurrent
from neuroevo.networks.spec import NetworkSpec
from neuroevo.numerics.seeds import Split, episode_seeds
from neuroevo.scenarios.registry import load_scenario

SEEDS = range(1, 6)
RECURRENT_CELLS = [(size, gated, episodes) for gated in (False, True) for size in (16, 64) for episodes in (1, 16)]


def _runs(config: Any, settings: dict[str, Any], headline: str) -> list[tuple[float, int]]:
    """For each seed, the champion's score on the test episodes, and the episodes that the run took."""
    results = []
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as scratch:
            quiet = {"seed": seed, "page": False, "engine.workers": 1}
            run = neuroevo.run(config, settings=settings | quiet, out=Path(scratch) / "run")
            ((champion, *_scripts),) = run.scores.values()
            results.append((champion.metrics[headline].mean, int(run.to_frame()["episodes"].iloc[-1])))
    return results


def association() -> None:
    def row(network: str, algorithm: str) -> list[str]:
        scores = [score for score, _ in _runs("association", {"network": network, "algorithm": algorithm}, "right")]
        return [network, algorithm, *(f"{figure(scores):.3f}" for figure in (median, min, max))]

    rows = (row(network, algorithm) for network in ("plastic", "recurrent") for algorithm in ("neat", "neat-cma"))
    header = ("network", "algorithm", "median", "lowest", "highest")
    print_table("Right guesses in association, after 500,000 episodes", header, rows)


def solving() -> None:
    def row(name: str, config: Any, settings: dict[str, Any], headline: str, target: float) -> list[str]:
        results = _runs(config, settings | {"target": {headline: target}}, headline)
        scores = [score for score, _ in results]
        return [name, f"{min(scores):,.0f} to {max(scores):,.0f}", f"{median(count for _, count in results):,}"]

    spiking = {"network": "spiking", "generations": 300}
    cases = [
        ("xor, spiking, neat", {"scenarios": ["xor"]}, spiking, "solved", 1),
        ("cartpole, spiking, neat", {"scenarios": ["cartpole"]}, spiking, "steps", 500),
        ("double-pole, recurrent layer, cmaes", "double-pole-recurrent", {}, "steps", 100_000),
    ]
    print_table("Until solved", ("task", "test scores", "median episodes"), (row(*case) for case in cases))


def _least_seconds(work: Callable[[], Any]) -> float:
    seconds = []
    for _ in range(4):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    return min(seconds)


def _recurrent_layer(size: int, gated: bool) -> list[np.ndarray]:
    """Each matrix's weights and biases in turn. One node passes on a rule that balances, and the rest add noise."""
    rng = np.random.default_rng(0)
    hidden = rng.normal(0, 0.1, (NETWORKS, 4 + size, size))
    hidden[:, :, 0] = hidden[:, :, 0] / 1000 + np.pad(BALANCING, (0, size))
    output = rng.normal(0, 1e-4, (NETWORKS, size, 1)) + np.eye(size, 1)
    arrays = [hidden, rng.normal(0, 1e-4, (NETWORKS, size)), output, np.zeros((NETWORKS, 1))]
    if gated:  # The gates stand mostly open.
        arrays = [rng.normal(0, 0.1, (NETWORKS, 4 + size, 2 * size)), np.full((NETWORKS, 2 * size), 3.0), *arrays]
    return arrays


def recurrent_layers() -> None:
    game = load_scenario("cartpole", {}, "cartpole")

    def row(size: int, gated: bool, episodes: int) -> list[object]:
        arrays = _recurrent_layer(size, gated)
        parameters = np.hstack([one.reshape(NETWORKS, -1) for one in arrays[::2] + arrays[1::2]])
        networks = in_layers(NetworkSpec(4, 1, Recurrent()), [size], gated=gated).decode(parameters)
        request = Request(game, networks.in_precision(True), episode_seeds(Split.TRAIN, "cartpole", episodes))
        steps = request()[:, :, 0]
        assert steps.mean() > 495
        ours = 1e9 * _least_seconds(request) / steps.sum()
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch) / "networks.npz"
            np.savez(file, *arrays)
            theirs = float(subprocess.check_output([*JAX, file, str(episodes), "gated" if gated else "recurrent"]))
        return [f"{size}, gated" if gated else size, episodes, f"{theirs:.0f}", f"{ours:.0f}", f"{theirs / ours:.1f}x"]

    title = "A recurrent layer on one core, in single precision, in nanoseconds per step"
    print_table(title, ("nodes", "episodes", "JAX", "ours", "ratio"), (row(*cell) for cell in RECURRENT_CELLS))


def plastic() -> None:
    """Our time includes the game's. The plain network is given observations that were recorded before."""
    game = load_scenario("association", {}, "association")
    kind = Plastic()

    def row(hidden: list[int], episodes: int) -> list[object]:
        encoding = in_layers(NetworkSpec(9, 2, kind), hidden)
        networks = encoding.decode(np.random.default_rng(0).normal(0, 0.3, (NETWORKS, encoding.dimensions)))
        request = Request(game, networks, episode_seeds(Split.TRAIN, "association", episodes))
        request()
        ours = 1e9 * _least_seconds(request) / (NETWORKS * episodes * game.max_steps)
        observations = [frame.observations[0].tolist() for frame in record(game, networks.take([0]), 1.0)]
        plain = PlainPlastic(networks.networks().genes.take([0]), outputs=1, most_weight=kind.most_weight)
        theirs = 1e9 * _least_seconds(lambda: [plain(row) for row in observations]) / len(observations)
        return [len(plain.weights), episodes, f"{theirs:,.0f}", f"{ours:.0f}", f"{theirs / ours:.0f}x"]

    rows = (row(hidden, episodes) for hidden in ([], [16]) for episodes in (1, 16))
    title = "Plastic networks in association, on one core, in nanoseconds per step"
    print_table(title, ("links", "episodes", "plain Python", "ours", "ratio"), rows)
