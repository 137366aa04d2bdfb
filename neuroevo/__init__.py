"""Fast, exactly reproducible NEAT, with honest comparisons.

The names here, and the modules `neuroevo.kernels`, `neuroevo.gym` and `neuroevo.neat`, are the whole public interface.
Each loads when it is first used, so that importing the package is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from neuroevo.garbage import seldom_collected

if TYPE_CHECKING:
    from neuroevo.algorithms.comparator import Comparator, Task
    from neuroevo.algorithms.contract import Algorithm, Scores
    from neuroevo.api.comparing import compare, sweep, tune
    from neuroevo.api.controllers import evaluate, export, load, load_genome, predict
    from neuroevo.api.estimators import Classifier, Regressor
    from neuroevo.api.games import check, list_scenarios, play, replay
    from neuroevo.api.importing import import_neat
    from neuroevo.api.listing import list_runs
    from neuroevo.api.running import RunResult, ancestors, archive, best, plot, replay_failure, resume, run
    from neuroevo.api.search import Search
    from neuroevo.compat.population import Population
    from neuroevo.errors import InputError, NeuroevoError, ScenarioError
    from neuroevo.networks.layered import layered
    from neuroevo.runs.generation import Generation
    from neuroevo.scenarios.contract import CompiledScenario, PythonScenario
    from neuroevo.settings.model import Settings

_HOMES = {
    "api.comparing": ("compare", "sweep", "tune"),
    "api.controllers": ("evaluate", "export", "load", "load_genome", "predict"),
    "api.estimators": ("Classifier", "Regressor"),
    "api.games": ("check", "list_scenarios", "play", "replay"),
    "api.importing": ("import_neat",),
    "api.listing": ("list_runs",),
    "api.running": ("RunResult", "ancestors", "archive", "best", "plot", "replay_failure", "resume", "run"),
    "algorithms.comparator": ("Comparator", "Task"),
    "errors": ("InputError", "NeuroevoError", "ScenarioError"),
    "runs.generation": ("Generation",),
    "algorithms.contract": ("Algorithm", "Scores"),
    "api.search": ("Search",),
    "compat.population": ("Population",),
    "networks.layered": ("layered",),
    "scenarios.contract": ("CompiledScenario", "PythonScenario"),
    "settings.model": ("Settings",),
}

__all__ = [
    "Algorithm",
    "Classifier",
    "Comparator",
    "CompiledScenario",
    "Generation",
    "InputError",
    "NeuroevoError",
    "Population",
    "PythonScenario",
    "Regressor",
    "RunResult",
    "ScenarioError",
    "Scores",
    "Search",
    "Settings",
    "Task",
    "ancestors",
    "archive",
    "best",
    "check",
    "compare",
    "evaluate",
    "export",
    "import_neat",
    "layered",
    "list_runs",
    "list_scenarios",
    "load",
    "load_genome",
    "play",
    "plot",
    "predict",
    "replay",
    "replay_failure",
    "resume",
    "run",
    "sweep",
    "tune",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("neuroevo")
    for module, names in _HOMES.items():
        if name in names:
            with seldom_collected():
                return getattr(import_module(f"neuroevo.{module}"), name)
    raise AttributeError(f"module 'neuroevo' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
