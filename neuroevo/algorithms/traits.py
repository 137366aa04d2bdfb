"""What must be known of an algorithm before one is built. It is read from the declaration of its `Params`."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from neuroevo.algorithms.contract import Algorithm
from neuroevo.algorithms.neat.keys import ALL_KEYS, NETWORK_KEYS
from neuroevo.settings.markers import Fixed, FromConfig, marked

FIRST_REVISION = 1


@dataclass(frozen=True)
class Traits:
    fixed: tuple[str, ...]
    """Its settings that cannot change on resume."""
    from_config: tuple[str, ...]
    """Its settings that the config's own keys of those names overrule."""
    scenario_defaults: Mapping[str, Any]
    """Its own defaults for keys of a scenario's entry."""
    wanted_generations: int
    """`episodes: auto` stays low enough for a budget to pay for so many generations. 0 leaves it free."""
    revision: int
    """It rises with each improvement that changes results, so that a resume says so and studies train it again."""
    neat_keys: Collection[str]
    """The keys of the `neat` section that it reads."""
    has_favourite: bool
    """Whether it has a genome of its own to validate, such as a distribution's mean."""
    prefers_newest: bool
    """Whether, of genomes with equal fitness, the last is validated. A breeder's first are its old elites."""

    @property
    def mutates_genes(self) -> bool:
        """Whether it varies genes as NEAT does, by the rates and bounds of the `neat` section."""
        return "weight_mutate_power" in self.neat_keys


def traits_of(kind: type[Algorithm]) -> Traits:
    declared = Traits(
        # `layers` decides the number of weights, whichever class declares it.
        fixed=("layers", *marked(kind.Params, Fixed)),
        from_config=tuple(marked(kind.Params, FromConfig)),
        scenario_defaults=getattr(kind.Params, "scenario_defaults", {}),
        wanted_generations=getattr(kind.Params, "wanted_generations", 0),
        revision=getattr(kind.Params, "revision", FIRST_REVISION),
        neat_keys=getattr(kind.Params, "neat_keys", NETWORK_KEYS),
        has_favourite=kind.favourite is not Algorithm.favourite,
        prefers_newest=kind.genealogy is not Algorithm.genealogy,
    )
    return _with_class_flags(declared, kind)


def _with_class_flags(traits: Traits, kind: Any) -> Traits:
    """A subclass that was written for release 2 says these things in class attributes."""
    if hasattr(kind, "fixed_params"):
        traits = replace(traits, fixed=tuple(kind.fixed_params))
    if getattr(kind, "sizes_its_population", False):
        traits = replace(traits, from_config=("population",))
    if getattr(kind, "chooses_episodes", False):
        traits = replace(traits, scenario_defaults={"episodes": "auto"})
    if getattr(kind, "uses_neat_section", False):
        traits = replace(traits, neat_keys=ALL_KEYS)
    if not getattr(kind, "adapts_steps", True):
        traits = replace(traits, neat_keys=set(traits.neat_keys) - {"adapt_steps"})
    if hasattr(kind, "prefers_newest"):
        traits = replace(traits, prefers_newest=kind.prefers_newest)
    return traits
