"""Telling neat-python's own classes from those that a script has written or patched."""

import inspect
from typing import Any

import neat

from neuroevo.errors import InputError

STANDARD_TYPES = {
    "genome_type": neat.DefaultGenome,
    "reproduction_type": neat.DefaultReproduction,
    "species_set_type": neat.DefaultSpeciesSet,
    "stagnation_type": neat.DefaultStagnation,
}
STANDARD_GENES = {"node_gene_type": neat.DefaultNodeGene, "connection_gene_type": neat.DefaultConnectionGene}


def is_standard(config: Any, key: str) -> bool:
    """Whether a config's class under one of the keys above is the default one, with the methods that it came with."""
    holder = config.genome_config if key in STANDARD_GENES else config
    kind = getattr(holder, key, None)
    if kind is not (STANDARD_TYPES | STANDARD_GENES)[key]:
        return False
    methods = filter(inspect.isfunction, vars(kind).values())
    return all(method.__globals__["__name__"] == kind.__module__ for method in methods)


def has_standard_genomes(config: Any) -> bool:
    return all(is_standard(config, key) for key in ("genome_type", *STANDARD_GENES))


def refuse_other_configs(config: Any) -> None:
    if not all(hasattr(config, key) for key in STANDARD_TYPES):
        raise InputError(f"Population takes a neat.Config, not a {type(config).__name__}. For a YAML config, use run.")


def refuse_own_classes(config: Any, advice: str = "") -> None:
    """Raises unless a run folder can hold all that a population with this config consists of."""
    for key, standard in (STANDARD_TYPES | STANDARD_GENES).items():
        if not is_standard(config, key):
            kind = getattr(config.genome_config if key in STANDARD_GENES else config, key)
            name = f"a patched {kind.__name__}" if kind is standard else kind.__name__
            raise InputError(
                f"The config's {key} is {name}, and a run folder can hold only neat.{standard.__name__}.{advice}"
            )
