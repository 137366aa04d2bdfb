"""The `engine` section of a config."""

import os
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from neuroevo.settings.model import Settings

MAX_WORKERS = 1024


class EngineSettings(Settings):
    backend: Literal["auto", "threads", "processes", "dask"] = "auto"
    """What plays the episodes: `threads`, `processes` or `dask`. `auto` chooses threads for compiled scenarios,
    processes for plain Python, and Dask if there is an `address`."""
    workers: Annotated[int, Field(ge=1, le=MAX_WORKERS)] | Literal["auto"] = "auto"
    """How many threads or processes play at once. `auto` is one per core. With 1 and `backend: auto`, everything runs
    in your own process. A Dask cluster that is already running keeps the workers that it has."""
    address: str | None = None
    """A Dask scheduler to join, such as `tcp://127.0.0.1:8786`. Without one, `dask` starts a local cluster."""
    timeout: float | None = Field(None, gt=0, le=1e8)
    """If no worker finishes a job for this many seconds, the run is taken to hang, and ends. A thread cannot be
    stopped, so with a timeout `backend: auto` chooses processes."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.address and self.backend not in ("auto", "dask"):
            raise ValueError("an address needs `backend: dask`")
        if self.timeout and self.backend == "threads":
            raise ValueError("a hung thread cannot be stopped. With a timeout, use `backend: processes`")
        return self

    @property
    def worker_count(self) -> int:
        if self.workers != "auto":
            return self.workers
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1

    def backend_for(self, compiled: bool, guarded: bool = False) -> str:
        """`guarded` says that the scenario has `on_error` or `episode_timeout`."""
        name = self._chosen_backend(compiled)
        if guarded and name == "threads" and self.worker_count > 1:
            # Ctrl-C could not stop a thread that waits for a hung episode.
            return "processes"
        return name

    def _chosen_backend(self, compiled: bool) -> str:
        if self.backend != "auto":
            return self.backend
        if self.address:
            return "dask"
        if self.timeout:  # Only a process can be stopped.
            return "processes"
        return "threads" if compiled or self.worker_count == 1 else "processes"
