"""Refusing work that cannot fit, before it starts."""

import math
from contextlib import suppress
from pathlib import Path

import psutil

from neuroevo.errors import InputError


def available_bytes() -> float:
    """The least of the machine's free memory, this process's limit and its container's."""
    process, limits = psutil.Process(), [float(psutil.virtual_memory().available)]
    if hasattr(process, "rlimit"):
        used = process.memory_info()
        for kind, spent in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            limit = process.rlimit(kind)[0]
            limits.append(math.inf if limit == psutil.RLIM_INFINITY else limit - spent)
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()) - process.memory_info().rss)
    return min(limits)


def refuse_beyond_memory(needed: float, what: str, fix: str) -> None:
    if needed > 50e6 and needed > (available := available_bytes()):
        raise InputError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, and {max(available, 0) / 1e9:.1f} GB is free. {fix}"
        )
