"""What exact repetition depends on, beside the settings and the user's code."""

import platform
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version

import llvmlite.binding
import numpy as np

from neuroevo.numerics.compiler import compiled
from neuroevo.numerics.rows import multiply_add

LIBRARIES = ("neuroevo", "neat-python", "numpy", "numba", "llvmlite")


@compiled
def _rounding_error_of_square(x: float) -> float:
    """Returns what rounding takes from x * x. Without fused multiply-add, this comes out as 0."""
    return float(multiply_add(x, x, -(x * x)))


@cache
def worker_environment() -> dict[str, str]:
    """Returns what decides the result of a compiled episode. Every worker must have the same."""
    is_fused = _rounding_error_of_square(1 + 2**-30) != 0
    return {
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        "arithmetic": "fused multiply-add" if is_fused else "separate multiply and add",
    } | {library: version(library) for library in LIBRARIES}


@cache
def environment() -> dict[str, str]:
    """Returns `worker_environment`, and also what may make numpy and the C library round differently.

    That matters in breeding and in plain Python games.
    """
    vector_units = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    return worker_environment() | {
        "processor": llvmlite.binding.get_host_cpu_name(),
        "numpy's instructions": " ".join(vector_units) or "baseline",
        "C library": " ".join(platform.libc_ver()),
    }


def differences(ours: Mapping[str, str], theirs: Mapping[str, str]) -> str:
    """Describes where two environments differ, or returns '' if they do not.

    Earlier releases recorded fewer keys, and one that `theirs` lacks is not known to differ.
    """
    different = [key for key in ours if key in theirs and theirs[key] != ours[key]]
    return ", ".join(f"{key} {theirs[key]} against {ours[key]} here" for key in different)
