"""Starts the back end that the settings name."""

from neuroevo.engine.backends import Backend
from neuroevo.engine.settings import EngineSettings


def start_backend(name: str, settings: EngineSettings) -> Backend:
    """Only the chosen back end is imported, since the libraries of the others are slow to load."""
    if name == "threads":
        from neuroevo.engine.backends.threads import Threads

        return Threads(settings.worker_count)
    if name == "processes":
        from neuroevo.engine.backends.processes import Processes

        return Processes(settings.worker_count, settings.timeout)
    from neuroevo.engine.backends.cluster import Cluster

    return Cluster(settings)
