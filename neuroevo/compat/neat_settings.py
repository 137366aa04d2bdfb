"""Converts a `neat.Config` object to one of our configs."""

from typing import Any

from neuroevo.algorithms.neat.settings import CHOICES, FROM_NEAT_CONFIG, NeatSettings
from neuroevo.scenarios.registry import EVAL_GENOMES

LOWEST_THRESHOLD = 1e-300
"""Scripts that steer their compatibility threshold may take it to zero or below, which ours must stay above."""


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
    values["compatibility_threshold"] = max(values["compatibility_threshold"], LOWEST_THRESHOLD)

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


def changeable_settings(config: Any) -> dict[str, Any]:
    """Returns what a `neat.Config` decides of our config, under dotted keys."""
    ours = config_of(config)
    settings = {f"neat.{key}": value for key, value in ours["neat"].items()}
    settings["population"] = ours["population"]
    settings[f"scenarios.{EVAL_GENOMES}.params"] = ours["scenarios"][EVAL_GENOMES]["params"]
    return settings
