"""The `engine` section of a config."""

import os
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from neuroevo.settings.model import Settings

MAX_WORKERS = 1024


class EngineSettings(Settings):
    backend: Literal["auto", "threads", "processes", "dask"] = "auto"
    """`auto` is threads for compiled scenarios and processes for plain Python; with an address, Dask."""
    workers: Annotated[int, Field(ge=1, le=MAX_WORKERS)] | Literal["auto"] = "auto"
    """`auto` is one per core. With `backend: auto`, one worker is this process itself.
    A running Dask cluster keeps its own number."""
    address: str | None = None
    """A Dask scheduler to join, such as `tcp://127.0.0.1:8786`. Without one, `dask` starts a local cluster."""
    timeout: float | None = Field(None, gt=0, le=1e8)
    """Seconds to wait for the next job before the run ends as hung. With it, `auto` means processes."""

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
