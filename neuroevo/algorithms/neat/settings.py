"""The `neat` section of a config: neat-python's own keys, flat, and a few of ours."""

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, create_model, field_validator, model_validator

from neuroevo.errors import suggest
from neuroevo.networks.names import Activation, Aggregation
from neuroevo.settings.markers import IN_DYNAMICS
from neuroevo.settings.model import Probability, Settings, added

MAX_HIDDEN = 1000
CONNECTIONS = ("unconnected", "fs_neat_nohidden", "fs_neat_hidden", "full_nodirect", "full_direct")
PARTIAL_CONNECTIONS = ("partial_nodirect", "partial_direct")
OLD_CONNECTIONS = {"fs_neat": "fs_neat_nohidden", "full": "full_nodirect", "partial": "partial_nodirect"}
FROM_NEAT_CONFIG = "neat.Config"
"""In place of a file, for a function that a script has added to its neat-python config."""
OPERATORS = ("mutation", "selection")
STEP_KEYS = ("weight_mutate_power", "bias_mutate_power")
BOUND_KEYS = ("weight_min_value", "weight_max_value", "bias_min_value", "bias_max_value")
CHOICES: dict[str, Any] = {"activation": Activation, "aggregation": Aggregation}

Value = Annotated[float, Field(ge=-1e100, le=1e100)]
Spread = Annotated[float, Field(ge=0, le=1e100)]
NUMBER_KEYS: dict[str, tuple[Any, str]] = {
    "init_mean": (Value, "The mean of new values."),
    "init_stdev": (Spread, "The standard deviation of new values."),
    "init_type": (Literal["gaussian", "normal", "uniform"], "The distribution of new values."),
    "mutate_rate": (Probability, "The chance that a value is nudged."),
    "mutate_power": (Spread, "The standard deviation of a nudge."),
    "replace_rate": (Probability, "The chance that a value is drawn anew."),
    "min_value": (Value, "The lowest value."),
    "max_value": (Value, "The highest value."),
}
NUMBER_DEFAULTS = {
    "weight": (0.0, 1.0, "gaussian", 0.6, 0.3, 0.02, -30.0, 30.0),
    "bias": (0.0, 0.3, "gaussian", 0.4, 0.15, 0.02, -30.0, 30.0),
    "response": (1.0, 0.0, "gaussian", 0.0, 0.0, 0.0, -30.0, 30.0),
    "time_constant": (1.0, 0.0, "gaussian", 0.0, 0.0, 0.0, 0.01, 10.0),
}

if TYPE_CHECKING:
    _NumberSettings = Settings
else:
    _NumberSettings = create_model(
        "_NumberSettings",
        __base__=Settings,
        **{
            f"{attribute}_{key}": (kind, Field(default, description=meaning))
            for attribute, defaults in NUMBER_DEFAULTS.items()
            for (key, (kind, meaning)), default in zip(NUMBER_KEYS.items(), defaults, strict=True)
        },
    )


_FUNCTION_KEYS = (
    *(f"{attribute}_{key}" for attribute in CHOICES for key in ("default", "options")),
    "output_activation",
)


def _listed(value: str | tuple[str, ...] | None) -> tuple[str, ...]:
    if isinstance(value, str):
        return (value,)
    return value or ()


def short_name(reference: str) -> str:
    """What genes call an activation or aggregation."""
    return reference.rpartition(":")[2].rpartition(".")[2]


class NeatSettings(_NumberSettings):
    feed_forward: Annotated[bool, IN_DYNAMICS] = True
    """`false` lets links form loops. Unless `network` is set, it means `network: recurrent`."""
    time_step: Annotated[float | None, IN_DYNAMICS] = added(gt=0, le=1e6)
    """Another spelling of `network: {use: ctrnn, time_step: ...}`: the time that passes with each action."""
    adapt_steps: bool | None = added()
    """Whether `neat` adapts the size of its mutations of weights and biases to what works. By default it does,
    unless the config sets `weight_mutate_power` or `bias_mutate_power`."""
    num_hidden: int = Field(0, ge=0, le=MAX_HIDDEN)
    """How many hidden nodes the first genomes have."""
    initial_connection: str = "full_direct"
    """Which links the first genomes have. `full_direct` links inputs, hidden nodes and outputs in full, and
    `full_nodirect` leaves out the links that bypass hidden nodes. `partial_direct 0.5` and `partial_nodirect 0.5` take
    that share of them. `fs_neat_nohidden` links one random input to the outputs, and `fs_neat_hidden` also to the
    hidden nodes. `unconnected` has no links."""
    conn_add_prob: Probability = 0.3
    """The chance that a child gains a link."""
    conn_delete_prob: Probability = 0.05
    """The chance that a child loses a link."""
    node_add_prob: Probability = 0.08
    """The chance that a child gains a node."""
    node_delete_prob: Probability = 0.03
    """The chance that a child loses a node."""
    single_structural_mutation: bool = False
    """Allows each child at most one of the four changes above."""
    structural_mutation_surer: bool | Literal["default"] = "default"
    """Whether a child that cannot gain a node gains a link instead, and one whose new link exists already has it
    enabled. `default` means the value of `single_structural_mutation`."""
    activation_default: str = "tanh"
    """New nodes' activation, or `random` for any of the options. One of your own is `file.py:function`."""
    activation_options: tuple[str, ...] = ()
    """The activations to draw from. If empty, just the default one."""
    activation_mutate_rate: Probability = 0.0
    """The chance that a node draws its activation anew."""
    output_activation: str | None = added()
    """The outputs' own activation, which then never mutates."""
    aggregation_default: str = "sum"
    """New nodes' aggregation, or `random` for any of the options."""
    aggregation_options: tuple[str, ...] = ()
    """The aggregations to draw from. If empty, just the default one."""
    aggregation_mutate_rate: Probability = 0.0
    """The chance that a node draws its aggregation anew."""
    enabled_default: bool | Literal["random"] = True
    """Whether new links are enabled."""
    enabled_mutate_rate: Probability = 0.01
    """The chance that a link is enabled or disabled by the toss of a coin."""
    enabled_rate_to_true_add: Probability = 0.0
    """Added to that chance for disabled links."""
    enabled_rate_to_false_add: Probability = 0.0
    """Added to that chance for enabled links."""
    crossover: bool = True
    """`false` gives each child one parent."""
    speciation: bool = True
    """`false` keeps everyone in one species."""
    target_species: int | None = Field(8, ge=1, le=10_000)
    """`compatibility_threshold` is adjusted until there are this many species. `null` holds it fixed."""
    compatibility_threshold: float = Field(3.0, gt=0, le=1e100)
    """Genomes whose distance is below this share a species. With `target_species`, it is only the starting value."""
    compatibility_disjoint_coefficient: Spread = 1.0
    """How much it adds to the distance between two genomes that one has genes which the other lacks."""
    compatibility_weight_coefficient: Spread = 0.5
    """How much it adds to that distance that the genes which both have differ in their values."""
    species_fitness_func: Literal["max", "mean", "median", "median2", "min"] = "max"
    """How its members' fitnesses make a species' fitness, by which it is judged to improve or not."""
    max_stagnation: int = Field(20, ge=1)
    """A species is removed after this many generations without improving."""
    species_elitism: int = Field(2, ge=0)
    """How many of the best species are never removed. With 0, all can die, and evolution then restarts."""
    elitism: int = Field(1, ge=0)
    """How many of each species' best genomes pass into the next generation unchanged."""
    population_elitism: float = Field(1, ge=0)
    """How many of the whole population's best pass on unchanged, even if their species is removed. A value below 1
    is a share of the population."""
    survival_threshold: Probability = 0.2
    """The share of each species, from its best down, that may become parents."""
    min_species_size: int = Field(2, ge=1)
    """The fewest genomes that a species has in the next generation."""
    mutation: str | None = added()
    """Your own `function(genome, config, rng)`, which changes each child after the other mutations."""
    selection: str | None = added()
    """Your own `function(fitness, count, rng)`, which picks `count` parents in a species.
    It replaces `survival_threshold`."""

    @field_validator("initial_connection")
    @classmethod
    def _connection(cls, text: str) -> str:
        kind, share = re.findall(r"\s*(\S*)\s*(.*?)\s*$", text.lower())[0]
        kind = OLD_CONNECTIONS.get(kind, kind)
        if kind in PARTIAL_CONNECTIONS:
            if not re.fullmatch(r"0?\.\d+|0\.?|1\.?0*|\d(\.\d+)?e-0*[1-9]\d*", share):
                raise ValueError(f"add the share of links, from 0 to 1, as in '{kind} 0.5'")
            return f"{kind} {float(share)!r}".removesuffix(".0")
        if kind not in CONNECTIONS or share:
            raise ValueError(f"unknown choice '{text}'. {suggest(kind, CONNECTIONS + PARTIAL_CONNECTIONS)}")
        return str(kind)

    @field_validator("activation_options", "aggregation_options", mode="before")
    @classmethod
    def split_options(cls, options: Any) -> Any:
        return options.replace(",", " ").split() if isinstance(options, str) else options

    @field_validator(*_FUNCTION_KEYS)
    @classmethod
    def _known(cls, value: Any, info: Any) -> Any:
        attribute = "aggregation" if "aggregation" in info.field_name else "activation"
        known = list(CHOICES[attribute].__members__)
        if info.field_name.endswith("default"):
            known.append("random")
        names = [name if ":" in name else name.lower() for name in _listed(value)]
        for reference in names:
            place, _, name = reference.rpartition(":")
            own = ":" in reference
            if not own and name not in known:
                raise ValueError(f"unknown {attribute} '{name}'. {suggest(name, known)}")
            if own and attribute == "aggregation" and place != FROM_NEAT_CONFIG:
                raise ValueError("an aggregation of your own works only through neuroevo.Population")
            if own and name in (*known, "random"):
                raise ValueError(f"'{name}' is one of neat-python's names. Give your function another")
        if not value:
            return value
        return names[0] if isinstance(value, str) else tuple(names)

    @field_validator("elitism", mode="before")
    @classmethod
    def _no_fraction(cls, elites: Any) -> Any:
        if isinstance(elites, float) and 0 < elites < 1:
            raise ValueError("this is a count per species. For a fraction, use population_elitism")
        return elites

    @field_validator("population_elitism")
    @classmethod
    def _count_or_fraction(cls, elites: float) -> float:
        if elites > 1 and not elites.is_integer():
            raise ValueError(f"give a whole number, or a fraction below 1, not {elites}")
        return elites

    @model_validator(mode="before")
    @classmethod
    def _ctrnn_defaults(cls, given: Any) -> Any:
        """A CTRNN's time constants default to multiples of its time step. Below that step, they would overshoot."""
        step = given.get("time_step") if isinstance(given, dict) else None
        if not isinstance(step, int | float) or step <= 0:
            return given
        constants = {"init_mean": 3, "init_stdev": 1, "mutate_power": 0.5, "min_value": 1, "max_value": 100}
        defaults = {f"time_constant_{key}": steps * step for key, steps in constants.items()}
        return {"feed_forward": False, "time_constant_mutate_rate": 0.3} | defaults | given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for attribute in NUMBER_DEFAULTS:
            if getattr(self, f"{attribute}_min_value") > getattr(self, f"{attribute}_max_value"):
                raise ValueError(f"{attribute}_min_value must not be above {attribute}_max_value")
        for attribute in CHOICES:
            if getattr(self, f"{attribute}_default") == "random" and not getattr(self, f"{attribute}_options"):
                raise ValueError(f"a random {attribute}_default needs {attribute}_options")
        if self.time_step and self.feed_forward:
            raise ValueError("a CTRNN is recurrent, so with a time_step, feed_forward must be false")
        if self.time_step and dict(self)["time_constant_min_value"] <= 0:
            raise ValueError("a CTRNN needs a time_constant_min_value above 0")
        for key in OPERATORS:
            reference = getattr(self, key)
            if reference and ":" not in reference:
                raise ValueError(f"name the function for `{key}` as file.py:function")
        own = {one for key in _FUNCTION_KEYS for one in self.references()[key] if "aggregation" not in key}
        if len(set(map(short_name, own))) < len(own):
            raise ValueError("two of your activations have the same name. Rename one")
        return self

    @property
    def sets_bounds(self) -> bool:
        """Whether the bounds on weights or biases differ from their defaults."""
        return any(getattr(self, key) != NeatSettings.model_fields[key].default for key in BOUND_KEYS)

    def own_name(self, key: str) -> str | None:
        """What genes call the function that a key names, if it names one."""
        reference = getattr(self, key)
        return short_name(reference) if reference else None

    def options(self, attribute: str) -> list[str]:
        """The activations or aggregations that a node can have. The default is always among them."""
        default = str(self.own_name(f"{attribute}_default"))
        options = [short_name(option) for option in getattr(self, f"{attribute}_options")]
        if default in (*options, "random"):
            return options
        return [default, *options]

    def references(self) -> dict[str, list[str]]:
        """The user's own code, by the key that names it."""
        return {
            key: [one for one in _listed(getattr(self, key)) if ":" in one] for key in (*_FUNCTION_KEYS, *OPERATORS)
        }

    def first_links(self, inputs: int, outputs: int) -> int:
        """How many links each of the first genomes has."""
        kind, _, share = self.initial_connection.partition(" ")
        if kind == "unconnected":
            return 0
        if kind == "fs_neat_nohidden":
            return outputs
        if kind == "fs_neat_hidden":
            return outputs + self.num_hidden
        links = (inputs + outputs) * self.num_hidden
        if kind.endswith("_direct") or not self.num_hidden:
            links += inputs * outputs
        if not self.feed_forward:
            links += outputs + self.num_hidden
        return round(links * float(share or 1))

    def population_elites(self, population: int) -> int:
        if 0 < self.population_elitism < 1:
            return min(max(1, round(self.population_elitism * population)), population - 1)
        return int(self.population_elitism)
