"""Environments that serve many episodes, since building one can take as long as playing it."""

import threading
from collections.abc import Callable
from typing import Any
from uuid import UUID

MOST_REUSED = 16
"""How many environments a thread keeps."""


class _Kept(threading.local):
    """Each thread has its own, because twins on several threads reset them at once."""

    def __init__(self) -> None:
        self.environments: dict[UUID, Any] = {}


_kept = _Kept()


def reused(key: UUID, make: Callable[[], Any]) -> Any:
    """Returns this thread's environment for the key, which is made at the first call."""
    environments = _kept.environments
    if key not in environments:
        if len(environments) >= MOST_REUSED:
            oldest = next(iter(environments))
            environments.pop(oldest).close()
        environments[key] = make()
    return environments[key]
