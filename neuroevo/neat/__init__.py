"""neat-python's names, for scripts that change `import neat` to `from neuroevo import neat`.

`Config`, `Population` and `Checkpointer` are ours, and so are the few things of neat-python 0.92 that later releases
dropped. Everything else is the installed package's own, which is left as it is.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

import neat as _installed
from neat import (
    CompleteExtinctionException,
    DefaultConnectionGene,
    DefaultGenome,
    DefaultNodeGene,
    DefaultReproduction,
    DefaultSpeciesSet,
    DefaultStagnation,
    InnovationTracker,
    ParallelEvaluator,
    StatisticsReporter,
    StdOutReporter,
    activations,
    aggregations,
    attributes,
    export,
    genes,
    genome,
    graphs,
    innovation,
    iznn,
    math_util,
    nn,
    parallel,
    reporting,
    reproduction,
    species,
    stagnation,
    statistics,
)

from neuroevo.neat import config, ctrnn, six_util, threaded
from neuroevo.neat.config import Config
from neuroevo.neat.threaded import ThreadedEvaluator

if TYPE_CHECKING:
    from neuroevo.neat import checkpoint, population
    from neuroevo.neat.checkpoint import Checkpointer
    from neuroevo.neat.population import Population

__version__ = _installed.__version__
__all__ = [
    "Checkpointer",
    "CompleteExtinctionException",
    "Config",
    "DefaultConnectionGene",
    "DefaultGenome",
    "DefaultNodeGene",
    "DefaultReproduction",
    "DefaultSpeciesSet",
    "DefaultStagnation",
    "InnovationTracker",
    "ParallelEvaluator",
    "Population",
    "StatisticsReporter",
    "StdOutReporter",
    "ThreadedEvaluator",
    "activations",
    "aggregations",
    "attributes",
    "checkpoint",
    "config",
    "ctrnn",
    "export",
    "genes",
    "genome",
    "graphs",
    "innovation",
    "iznn",
    "math_util",
    "nn",
    "parallel",
    "population",
    "reporting",
    "reproduction",
    "six_util",
    "species",
    "stagnation",
    "statistics",
    "threaded",
]

_OUR_MODULES = ("checkpoint", "config", "ctrnn", "population")
_LOADED_ON_USE = {"Checkpointer": "checkpoint", "Population": "population"}
"""These bring the compiler with them, which a worker process or a script that only plays a winner can do without."""
_DISTRIBUTED = ("distributed", "DistributedEvaluator", "host_is_local")


def _share_modules() -> None:
    """Lets `from neuroevo.neat.nn import FeedForwardNetwork` find the installed package's module."""
    for name, module in list(sys.modules.items()):
        package, _, within = name.partition(".")
        if package == "neat" and within and within not in _OUR_MODULES:
            sys.modules[f"{__name__}.{within}"] = module


_share_modules()


def __getattr__(name: str) -> Any:
    if name in _LOADED_ON_USE:
        return getattr(import_module(f"{__name__}.{_LOADED_ON_USE[name]}"), name)
    if name in _LOADED_ON_USE.values():
        return import_module(f"{__name__}.{name}")
    if name in _DISTRIBUTED:
        raise AttributeError(
            f"neat.{name} belongs to the DistributedEvaluator, which neat-python has dropped and neuroevo does not "
            "bring back. Use neat.ParallelEvaluator, or neuroevo.run with eval_genome and the dask back end."
        )
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
