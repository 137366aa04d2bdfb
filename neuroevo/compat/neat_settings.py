"""Converts a `neat.Config` object to one of our configs."""

from typing import Any

import neat

from neuroevo.algorithms.neat.settings import CHOICES, FROM_NEAT_CONFIG, NeatSettings
from neuroevo.errors import InputError
from neuroevo.scenarios.registry import EVAL_GENOMES

STANDARD_TYPES = {
    "genome_type": neat.DefaultGenome,
    "reproduction_type": neat.DefaultReproduction,
    "species_set_type": neat.DefaultSpeciesSet,
    "stagnation_type": neat.DefaultStagnation,
}


def refuse_own_classes(config: Any) -> None:
    """Raises unless this is a `neat.Config` with neat-python's default classes."""
    if not isinstance(config, neat.Config):
        raise InputError(f"Population takes a neat.Config, not a {type(config).__name__}. For a YAML config, use run.")
    for key, standard in STANDARD_TYPES.items():
        if getattr(config, key) is not standard:
            raise InputError(
                f"The config's {key} is {getattr(config, key).__name__}, and only neat.{standard.__name__} works here. "
                "For a mutation or selection of your own, see neat.mutation and neat.selection."
            )


def settings_of(config: Any) -> dict[str, Any]:
    """Returns our `neat` section for a config, with each value as neat-python would act on it."""
    values: dict[str, Any] = {}
    for section in (
        config.genome_config,
        config.species_set_config,
        config.stagnation_config,
        config.reproduction_config,
    ):
        values |= {key: getattr(section, key) for key in NeatSettings.model_fields if hasattr(section, key)}

    for key, value in values.items():
        is_probability = key.endswith(("_prob", "_rate", "_add", "survival_threshold"))
        if is_probability:
            values[key] = min(max(value, 0), 1)
        elif key.endswith("_init_type"):
            values[key] = "uniform" if "uniform" in value.lower() else "gaussian"
    if "partial" in values["initial_connection"]:
        values["initial_connection"] += f" {config.genome_config.connection_fraction}"
    values["single_structural_mutation"] = bool(values["single_structural_mutation"])
    values["enabled_default"] = str(values["enabled_default"]).lower().replace("none", "random")
    for key in ("min_species_size", "max_stagnation"):
        values[key] = max(values[key], 1)

    for attribute in CHOICES:
        default = values[f"{attribute}_default"]
        if default.lower() in ("none", "random"):
            default = "random"
        values[f"{attribute}_default"] = _function_name(attribute, default)
        values[f"{attribute}_options"] = [_function_name(attribute, name) for name in values[f"{attribute}_options"]]

    # neat-python's compatibility threshold is fixed, and it keeps elites only within species.
    return values | {"target_species": None, "population_elitism": 0}


def _function_name(attribute: str, name: str) -> str:
    """Returns our name for an activation or aggregation. One that the user added to the config gets a prefix."""
    if name == "random" or name in CHOICES[attribute].__members__:
        return name
    return f"{FROM_NEAT_CONFIG}:{name}"


def config_of(config: Any) -> dict[str, Any]:
    """Returns our config for a `neat.Config`. It has no seed and no name."""
    shape = {key: getattr(config.genome_config, key) for key in ("num_inputs", "num_outputs")}
    return {
        "population": config.pop_size,
        "algorithm": "neat-python",
        "scenarios": {EVAL_GENOMES: {"params": shape}},
        "neat": settings_of(config),
    }
