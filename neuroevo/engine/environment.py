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
    return float(multiply_add(x, x, -(x * x)))


@cache
def worker_environment() -> dict[str, str]:
    """What decides the result of a compiled episode. Every worker must have the same."""
    return {
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        "arithmetic": "fused multiply-add" if _rounding_error_of_square(1 + 2**-30) else "separate multiply and add",
    } | {library: version(library) for library in LIBRARIES}


@cache
def environment() -> dict[str, str]:
    """Also what may round the work of numpy and the C library differently, in breeding or in plain Python games."""
    vector_units = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    return worker_environment() | {
        "processor": llvmlite.binding.get_host_cpu_name(),
        "numpy's instructions": " ".join(vector_units) or "baseline",
        "C library": " ".join(platform.libc_ver()),
    }


def differences(ours: Mapping[str, str], theirs: Mapping[str, str]) -> str:
    """Earlier releases recorded less, and what was not recorded is not known to differ."""
    return ", ".join(
        f"{key} {theirs[key]} against {value} here" for key, value in ours.items() if theirs.get(key, value) != value
    )
