"""neat-python's config objects, built from our settings, and its random numbers."""

import math
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from random import Random
from typing import Any

import neat

from neuroevo.algorithms.neat.settings import CHOICES, NeatSettings, short_name
from neuroevo.networks.formula import Formula, PythonActivation

_RANDOM_NAMES = (
    (neat.genome, ("choice", "random", "shuffle")),
    (neat.genes, ("random",)),
    (neat.attributes, ("choice", "gauss", "random", "uniform")),
)
"""The functions that each of neat-python's modules has imported from `random`."""
_random_names_lock = threading.RLock()


@contextmanager
def drawing_from(rng: Random) -> Iterator[None]:
    """Makes neat-python draw from `rng`.

    Swapping the global generator's state would not do: other threads, such as Dask's, draw from it too.
    """
    with _random_names_lock:
        originals = []
        for module, names in _RANDOM_NAMES:
            originals += [(module, name, getattr(module, name)) for name in names]
        try:
            for module, name, _ in originals:
                setattr(module, name, getattr(rng, name))
            yield
        finally:
            for module, name, original in originals:
                setattr(module, name, original)


def neat_config(
    settings: NeatSettings, inputs: int, outputs: int, population: int, formulas: Mapping[str, Formula] | None = None
) -> Any:
    """A complete `neat.Config`. Every key is passed, because some of neat-python's defaults misfire."""
    texts = {key: str(value) for key, value in settings}
    for attribute in CHOICES:
        texts[f"{attribute}_default"] = short_name(texts[f"{attribute}_default"])
        texts[f"{attribute}_options"] = " ".join(settings.options(attribute))

    def section(kind: Any, *keys: str) -> Any:
        return kind.parse_config({key: texts[key] for key in keys})

    config = object.__new__(neat.Config)  # Its constructor reads only from a file.
    config.genome_type = neat.DefaultGenome
    config.reproduction_type = neat.DefaultReproduction
    config.species_set_type = neat.DefaultSpeciesSet
    config.stagnation_type = neat.DefaultStagnation
    config.config_information = None

    config.pop_size = population
    config.fitness_criterion = "max"
    config.fitness_threshold = math.inf
    config.no_fitness_termination = True
    config.reset_on_extinction = True
    config.seed = None

    config.genome_config = neat.DefaultGenome.parse_config(texts | {"num_inputs": inputs, "num_outputs": outputs})
    config.species_set_config = section(neat.DefaultSpeciesSet, "compatibility_threshold")
    config.stagnation_config = section(
        neat.DefaultStagnation, "species_fitness_func", "max_stagnation", "species_elitism"
    )
    config.reproduction_config = section(neat.DefaultReproduction, "elitism", "survival_threshold", "min_species_size")
    for name, formula in (formulas or {}).items():
        config.genome_config.activation_defs.functions[name] = PythonActivation(formula)
    return config


def mutable_config(*arguments: Any) -> Any:
    """A `neat_config` with which genomes can gain links."""
    config = neat_config(*arguments)
    config.genome_config.innovation_tracker = neat.InnovationTracker()
    return config
