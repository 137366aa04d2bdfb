"""The `neat` section, with the defaults that follow from other keys, and the user's own functions that it names."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from neuroevo.algorithms.neat.settings import FROM_NEAT_CONFIG, OPERATORS, STEP_KEYS, NeatSettings, short_name
from neuroevo.config.raw_config import RawConfig
from neuroevo.config.schema import RELEASE_1_ALGORITHM, Config, homes
from neuroevo.errors import InputError
from neuroevo.networks.formula import Formula
from neuroevo.networks.tracing import trace
from neuroevo.settings.model import validate
from neuroevo.settings.plugins import Provenance, load_object, locate, provenance_of

CPPN_DEFAULTS = {
    "activation_default": "random",
    "activation_options": ("gauss", "sin", "tanh", "abs", "identity"),
    "activation_mutate_rate": 0.02,
    "output_activation": "tanh",
    "weight_init_stdev": 0.5,
    "node_add_prob": 0.15,
}
"""The defaults under HyperNEAT, whose patterns need functions that are symmetric or repeat."""


def shared_section(raw: RawConfig, config: Config) -> NeatSettings:
    """The section at the top of a config."""
    given = raw.data.get("neat") or {}
    section = located(config.neat.model_dump(), raw)
    if config.encoding:
        section |= {key: value for key, value in CPPN_DEFAULTS.items() if key not in given}
    # Steps adapt unless the user sets their size. A stored config has every key, so an override counts on its own.
    overridden = [key.removeprefix("neat.") for key in raw.overrides]
    if _sets_steps(overridden) and "adapt_steps" not in overridden:
        section.pop("adapt_steps", None)
    elif not _sets_steps(given) and "adapt_steps" not in given and config.algorithm != RELEASE_1_ALGORITHM:
        section["adapt_steps"] = True
    return NeatSettings.model_validate(section)


def scenario_section(raw: RawConfig, shared: NeatSettings, own: Mapping[str, Any], label: str) -> NeatSettings:
    """The shared section, with one scenario's `own` keys in place of its own."""
    # A time step brings defaults of its own, which the shared section's defaults must not hide.
    inherited = shared.model_dump(exclude_defaults="time_step" in own)
    if _sets_steps(own):
        inherited["adapt_steps"] = None
    return validate(NeatSettings, inherited | dict(own), raw.source_of, ("scenarios", label, "neat"), homes())


def without_cppn_defaults(section: NeatSettings) -> NeatSettings:
    """For networks that play directly, beside others that HyperNEAT draws."""
    kept = {key: value for key, value in section if key not in CPPN_DEFAULTS or value != CPPN_DEFAULTS[key]}
    return NeatSettings.model_validate(kept)


def _sets_steps(keys: Any) -> bool:
    return any(key in keys for key in STEP_KEYS)


def located(section: Mapping[str, Any], raw: RawConfig) -> dict[str, Any]:
    """Keys of a `neat` section, with references to the user's code that work from any folder."""

    def from_anywhere(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [from_anywhere(item) for item in value]
        is_code = isinstance(value, str) and ":" in value and not value.startswith(FROM_NEAT_CONFIG)
        return locate(value, raw.folder) if is_code else value

    result = {}
    for key, value in section.items():
        listed = NeatSettings.split_options(value) if key.endswith("_options") else value
        result[key] = from_anywhere(listed)
    return result


@dataclass(frozen=True)
class OwnFunctions:
    """The user's functions that a `neat` section names."""

    formulas: dict[str, Formula] = field(default_factory=dict)
    """Activations, by name."""
    operators: dict[str, Callable[..., Any]] = field(default_factory=dict)
    """`mutation` and `selection`."""
    provenance: Provenance = field(default_factory=Provenance)


def load_own_functions(raw: RawConfig, neat: NeatSettings, has_neat_config: bool) -> OwnFunctions:
    """Those that a script has added to its `neat.Config` stay there, since only that script builds networks."""
    formulas = {}
    operators = {}
    provenance = Provenance()
    named = [(key, reference) for key, references in neat.references().items() for reference in references]
    for key, reference in named:
        name = short_name(reference)
        with raw.reporting_at(f"neat.{key}"):
            if reference.startswith(FROM_NEAT_CONFIG):
                if not has_neat_config:
                    raise InputError(f"'{name}' came with a neat.Config. Use neuroevo.Population.resume.")
                continue
            function = load_function(reference)
            provenance |= provenance_of(reference)
            if key in OPERATORS:
                operators[key] = function
            elif name.isidentifier():
                formulas[name] = trace(function, reference)
            else:
                raise InputError(f"{reference} needs a plain name.")
    return OwnFunctions(formulas, operators, provenance)


def load_function(reference: str) -> Callable[..., Any]:
    function = load_object(reference)
    if not callable(function):
        raise InputError(f"{reference} is not a function.")
    return function  # type: ignore[no-any-return]
