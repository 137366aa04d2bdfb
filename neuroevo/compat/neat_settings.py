"""A `neat.Config` object as one of our configs."""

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
    if not isinstance(config, neat.Config):
        raise InputError(f"Population takes a neat.Config, not a {type(config).__name__}. For a YAML config, use run.")
    for key, standard in STANDARD_TYPES.items():
        if getattr(config, key) is not standard:
            raise InputError(
                f"The config's {key} is {getattr(config, key).__name__}, and only neat.{standard.__name__} works here. "
                "For a mutation or selection of your own, see neat.mutation and neat.selection."
            )


def settings_of(config: Any) -> dict[str, Any]:
    """As neat-python would act on them: with a fixed threshold, and elites only within species."""
    sections = (config.genome_config, config.species_set_config, config.stagnation_config, config.reproduction_config)
    values = {key: getattr(one, key) for one in sections for key in NeatSettings.model_fields if hasattr(one, key)}
    for key, value in values.items():
        if key.endswith(("_prob", "_rate", "_add", "survival_threshold")):
            values[key] = min(max(value, 0), 1)
        elif key.endswith("_init_type"):
            values[key] = "uniform" if "uniform" in value.lower() else "gaussian"
    values["initial_connection"] += f" {config.genome_config.connection_fraction}" * (
        "partial" in values["initial_connection"]
    )
    values["single_structural_mutation"] = bool(values["single_structural_mutation"])
    values["enabled_default"] = str(values["enabled_default"]).lower().replace("none", "random")
    for key in ("min_species_size", "max_stagnation"):
        values[key] = max(values[key], 1)
    for attribute, known in CHOICES.items():
        default, options = values[f"{attribute}_default"], values[f"{attribute}_options"]
        names = ["random" if default.lower() in ("none", "random") else default, *options]
        named = [name if name in (*known.__members__, "random") else f"{FROM_NEAT_CONFIG}:{name}" for name in names]
        values[f"{attribute}_default"], *values[f"{attribute}_options"] = named
    return values | {"target_species": None, "population_elitism": 0}


def config_of(config: Any) -> dict[str, Any]:
    """Without a seed or a name."""
    shape = {key: getattr(config.genome_config, key) for key in ("num_inputs", "num_outputs")}
    return {
        "population": config.pop_size,
        "algorithm": "neat-python",
        "scenarios": {EVAL_GENOMES: {"params": shape}},
        "neat": settings_of(config),
    }
