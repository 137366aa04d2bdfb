"""Layered networks on cart-pole, beside JAX."""

import os
import subprocess
import tempfile
from itertools import pairwise
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import in_new_process, print_table, timed
from neuroevo.engine.episodes import Request
from neuroevo.networks.layered import layered
from neuroevo.numerics.seeds import Split, episode_seeds
from neuroevo.scenarios.registry import load_scenario

NETWORKS, BALANCING = 128, (0.1, 0.3, 3.0, 1.0)
CELLS = [(hidden, episodes) for episodes in (1, 16) for hidden in ((), (16,), (64, 64))]
JAX = [Path(".venv/jax/bin/python"), Path(__file__).with_name("jax_peer.py")]
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma", "XLA_FLAGS": "--xla_cpu_max_isa=AVX2"}


def _layers(hidden: tuple[int, ...]) -> list[np.ndarray]:
    """Weights and biases in turn. Each layer's first node passes on a rule that balances, and the rest add noise."""
    rng, arrays = np.random.default_rng(0), []
    for before, after in pairwise([4, *hidden, 1]):
        weights = rng.normal(0, 0.3, (NETWORKS, before, after))
        weights[:, :, 0] = weights[:, :, 0] / 1000 + (np.eye(before)[0] if arrays else BALANCING)
        arrays += [weights, rng.normal(0, 1e-4, (NETWORKS, after))]
    return arrays


def our_nanoseconds(hidden: tuple[int, ...], episodes: int) -> list[float]:
    """In single precision, and then in double."""
    arrays, game, figures = _layers(hidden), load_scenario("cartpole", {}, "cartpole"), []
    networks = layered([4, *hidden, 1], np.hstack([one.reshape(NETWORKS, -1) for one in arrays[::2] + arrays[1::2]]))
    for single in (True, False):
        request = Request(game, networks.in_precision(single), episode_seeds(Split.TRAIN, "cartpole", episodes))
        steps = request()[:, :, 0]
        assert steps.mean() > 495
        figures.append(1e9 * min(timed(request)[0] for _ in range(5)) / steps.sum())
    return figures


def all_of_ours() -> list[list[float]]:
    return [our_nanoseconds(*cell) for cell in CELLS]


def _jax_nanoseconds(hidden: tuple[int, ...], episodes: int, environment: dict[str, str]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        np.savez(file := Path(scratch) / "networks.npz", *_layers(hidden))
        return float(subprocess.check_output([*JAX, file, str(episodes)], env=os.environ | environment))


def _table(title: str, environment: dict[str, str]) -> float:
    ours = in_new_process(all_of_ours, environment=environment)
    theirs = [_jax_nanoseconds(*cell, environment) for cell in CELLS]
    ratios = np.array(theirs)[:, None] / ours
    rows = [
        [
            ", ".join(map(str, hidden)) or "none",
            episodes,
            *(f"{one:.1f}" for one in (peer, *own)),
            *(f"{one:.2f}x" for one in ratio),
        ]
        for (hidden, episodes), peer, own, ratio in zip(CELLS, theirs, ours, ratios, strict=True)
    ]
    rows.append(["geometric mean", "", "", "", "", *(f"{geometric_mean(column):.2f}x" for column in ratios.T)])
    header = ("hidden layers", "episodes", "JAX", "single", "double", "ratio, single", "ratio, double")
    print_table(title, header, rows)
    return float(ours[-1][0])


def jax() -> None:
    nanoseconds, matrix = (
        _table("Layered networks on one core, in nanoseconds per step", {}),
        np.ones((1536, 1536), np.float32),
    )
    with threadpool_limits(1):
        peak = len(matrix) ** 3 / min(timed(lambda: matrix @ matrix)[0] for _ in range(5)) / 1e9
    ours = (4 * 64 + 64 * 64 + 64) / nanoseconds
    row = ["64, 64 with 16 episodes", f"{ours:.1f}", f"{peak:.1f}", f"{ours / peak:.0%}"]
    print_table(
        "Multiply-adds per nanosecond, in single precision", ("network", "ours", "a large BLAS product", "share"), [row]
    )


def avx2() -> None:
    _table("The same, with both limited to AVX2", AVX2)
