"""Layered networks on cart-pole, beside JAX."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import in_new_process, print_table
from neuroevo.engine.episodes import Request
from neuroevo.networks.layered import layered
from neuroevo.numerics.seeds import Split, episode_seeds
from neuroevo.scenarios.registry import load_scenario

NETWORKS = 128
BALANCING = (0.1, 0.3, 3.0, 1.0)
CELLS = [(hidden, episodes) for episodes in (1, 16) for hidden in ((), (16,), (64, 64))]
JAX = [Path(".venv/jax/bin/python"), Path(__file__).with_name("jax_peer.py")]
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma", "XLA_FLAGS": "--xla_cpu_max_isa=AVX2"}
FEWEST_REPEATS = 4
LEAST_SECONDS = 0.5


class Cell(NamedTuple):
    """Nanoseconds per step."""

    jax: float
    single: float
    double: float

    def ratios(self) -> tuple[float, float, float]:
        return self.jax / self.single, self.jax / self.double, self.single / self.double


def _layers(hidden: tuple[int, ...]) -> list[np.ndarray]:
    """Weights and biases in turn. Each layer's first node passes on a rule that balances, and the rest add noise."""
    rng = np.random.default_rng(0)
    arrays = []
    for before, after in pairwise([4, *hidden, 1]):
        weights = rng.normal(0, 0.3, (NETWORKS, before, after))
        weights[:, :, 0] = weights[:, :, 0] / 1000 + (np.eye(before)[0] if arrays else BALANCING)
        arrays += [weights, rng.normal(0, 1e-4, (NETWORKS, after))]
    return arrays


def _least_cpu_seconds(work: Callable[[], object]) -> float:
    """The peer repeats its work by the same rule."""
    times: list[float] = []
    while len(times) < FEWEST_REPEATS or sum(times) < LEAST_SECONDS:
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def our_nanoseconds(hidden: tuple[int, ...], episodes: int) -> list[float]:
    """In single precision, and then in double, on the core that the peer uses."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    arrays = _layers(hidden)
    weights_then_biases = arrays[::2] + arrays[1::2]
    networks = layered([4, *hidden, 1], np.hstack([one.reshape(NETWORKS, -1) for one in weights_then_biases]))
    game = load_scenario("cartpole", {}, "cartpole")
    figures = []
    for single in (True, False):
        request = Request(game, networks.in_precision(single), episode_seeds(Split.TRAIN, "cartpole", episodes))
        steps = request()[:, :, 0]
        assert steps.mean() > 495
        figures.append(1e9 * _least_cpu_seconds(request) / steps.sum())
    return figures


def _jax_nanoseconds(hidden: tuple[int, ...], episodes: int, environment: dict[str, str]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "networks.npz"
        np.savez(file, *_layers(hidden))
        return float(subprocess.check_output([*JAX, file, str(episodes)], env=os.environ | environment))


def _measured(hidden: tuple[int, ...], episodes: int, environment: dict[str, str]) -> Cell:
    ours = in_new_process(our_nanoseconds, hidden, episodes, environment=environment)
    return Cell(_jax_nanoseconds(hidden, episodes, environment), *ours)


def _table(title: str, environment: dict[str, str]) -> list[Cell]:
    cells = [_measured(hidden, episodes, environment) for hidden, episodes in CELLS]
    rows = []
    for (hidden, episodes), cell in zip(CELLS, cells, strict=True):
        times = [f"{one:.1f}" for one in cell]
        ratios = [f"{one:.2f}x" for one in cell.ratios()]
        rows.append([", ".join(map(str, hidden)) or "none", episodes, *times, *ratios])
    columns = zip(*(cell.ratios() for cell in cells), strict=True)
    rows.append(["geometric mean", "", "", "", "", *(f"{geometric_mean(column):.2f}x" for column in columns)])
    header = ("hidden layers", "episodes", "JAX", "single", "double", "ratio, single", "ratio, double")
    print_table(title, (*header, "double's speed over single's"), rows)
    return cells


def jax() -> None:
    largest = _table("Layered networks on one core, in nanoseconds per step", {})[-1]
    matrix = np.ones((1536, 1536), np.float32)
    with threadpool_limits(1):
        peak = len(matrix) ** 3 / _least_cpu_seconds(lambda: matrix @ matrix) / 1e9
    ours = (4 * 64 + 64 * 64 + 64) / largest.single
    row = ["64, 64 with 16 episodes", f"{ours:.1f}", f"{peak:.1f}", f"{ours / peak:.0%}"]
    header = ("network", "ours", "a large BLAS product", "share")
    print_table("Multiply-adds per nanosecond, in single precision", header, [row])


def avx2() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        library = str(Path(scratch) / "hide_avx512.so")
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("hide_avx512.c")], check=True)
        _table("The same, with both limited to AVX2", AVX2 | {"LD_PRELOAD": library})
