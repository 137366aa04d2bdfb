"""The keys of the `neat` section in groups. An algorithm's `Params.neat_keys` says which of them it reads."""

from neuroevo.algorithms.neat.settings import BOUND_KEYS, NeatSettings

ALL_KEYS = frozenset(NeatSettings.model_fields)

NETWORK_KEYS = frozenset(
    ["feed_forward", "time_step", "time_constant_init_mean", "activation_default", "output_activation", *BOUND_KEYS]
)
"""These make up the `NetworkSpec`, so every algorithm reads them."""

STAGNATION_KEYS = frozenset(["species_fitness_func", "max_stagnation", "species_elitism"])

DISTANCE_KEYS = frozenset(
    [
        "target_species",
        "compatibility_threshold",
        "compatibility_disjoint_coefficient",
        "compatibility_weight_coefficient",
    ]
)

SELECTION_KEYS = frozenset(
    [
        *STAGNATION_KEYS,
        *DISTANCE_KEYS,
        "speciation",
        "elitism",
        "population_elitism",
        "survival_threshold",
        "min_species_size",
        "selection",
    ]
)

VARIATION_KEYS = ALL_KEYS - SELECTION_KEYS - {"adapt_steps"}
"""How genomes are made, mutated and crossed."""
