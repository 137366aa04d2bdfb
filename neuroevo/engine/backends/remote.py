"""What back ends with other processes share: sending a job, and the messages for workers that fail."""

import pickle
import platform
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from typing import Any

import cloudpickle

from neuroevo.errors import NeuroevoError
from neuroevo.settings import plugins

LIBRARIES = ("neuroevo", "neat-python", "numpy", "numba", "llvmlite")
ATTEMPTS = 3


@cache
def environment() -> dict[str, str]:
    """What exact reproducibility depends on."""
    machine = {"python": platform.python_version(), "platform": f"{platform.system()} {platform.machine()}"}
    return machine | {library: version(library) for library in LIBRARIES}


def differences(ours: dict[str, str], theirs: dict[str, str]) -> str:
    return ", ".join(
        f"{key} {theirs.get(key)} against {value} here" for key, value in ours.items() if theirs.get(key) != value
    )


def refuse_other_environment(ours: dict[str, str], theirs: dict[str, str], worker: str) -> None:
    if different := differences(ours, theirs):
        raise NeuroevoError(
            f"{worker} has other versions, so its results could differ: {different}. Install the same ones."
        )


def seal(job: Callable[[], Any]) -> bytes:
    """A job with the users' files that it may need, so that a worker needs no shared file system."""
    return pickle.dumps((environment(), list(plugins.loaded_files.values()), cloudpickle.dumps(job)))


def run_sealed(sealed: bytes) -> Any:
    sender, files, job = pickle.loads(sealed)
    refuse_other_environment(sender, environment(), "A worker")
    for path, source in files:
        plugins.import_source(path, source)
    try:
        unsealed = pickle.loads(job)
    except (ImportError, AttributeError) as error:
        raise NeuroevoError(
            f"A worker cannot load the job's code ({error}). Install it there, or name it as file.py:Name."
        ) from None
    return unsealed()


def keeps_killing() -> NeuroevoError:
    return NeuroevoError(
        f"The same work killed its worker {ATTEMPTS} times. The scenario crashes, exits or runs out of memory."
    )


def hung(timeout: float | None) -> NeuroevoError:
    return NeuroevoError(
        f"No job finished within engine.timeout ({timeout:g} s). The scenario hangs, or needs a higher limit."
    )
