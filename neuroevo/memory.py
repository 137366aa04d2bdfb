"""Refusing work that cannot fit, before it starts."""

import math
from contextlib import suppress
from pathlib import Path

import psutil

from neuroevo.errors import InputError

ALWAYS_FITS = 50e6
"""Needs of up to this many bytes are not checked."""


def available_bytes() -> float:
    """Returns the least of the machine's free memory and what this process's and its container's limits leave."""
    process = psutil.Process()
    limits = [float(psutil.virtual_memory().available)]
    if hasattr(process, "rlimit"):
        used = process.memory_info()
        for kind, spent in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            limit = process.rlimit(kind)[0]
            limits.append(math.inf if limit == psutil.RLIM_INFINITY else limit - spent)
    with suppress(OSError, ValueError):
        container_limit = int(Path("/sys/fs/cgroup/memory.max").read_text())
        limits.append(container_limit - process.memory_info().rss)
    return min(limits)


def refuse_beyond_memory(needed: float, what: str, fix: str) -> None:
    """Raises InputError if `needed` bytes are not available. Its message starts with `what` and ends with `fix`."""
    if needed <= ALWAYS_FITS:
        return
    available = available_bytes()
    if needed > available:
        raise InputError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, and {max(available, 0) / 1e9:.1f} GB is free. {fix}"
        )
