"""Which settings the user has chosen, as opposed to the defaults that a stored config spells out."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.config.dotted import flattened
from neuroevo.config.neat_section import CPPN_DEFAULTS
from neuroevo.config.population_spec import PopulationSpec
from neuroevo.config.raw_config import RawConfig
from neuroevo.config.schema import Config
from neuroevo.settings.model import Settings


def chosen_keys(raw: RawConfig, populations: Sequence[PopulationSpec]) -> frozenset[str]:
    """The dotted keys that were overridden, or that the config gives another value than their default."""
    config = raw.validated()
    is_stored = set(NeatSettings().model_dump()) <= set(raw.data.get("neat") or ())
    keys = {*raw.overrides, *_differing(config, "")}
    if "population" in raw.data and not is_stored:
        keys.add("population")  # Even its default overrules an algorithm's own rule.
    keys.update(_differing(config.engine, "engine."))
    keys.update(_differing(config.checkpoints, "checkpoints."))
    keys.update(_differing(config.neat, "neat.", _neat_defaults(config, is_stored)))
    for label, entry in config.scenarios.items():
        place = f"scenarios.{label}."
        # A stored config holds the scenario's own numbers of episodes.
        resolved = {"validation_episodes": entry.validation_episodes, "test_episodes": entry.test_episodes}
        keys.update(_differing(entry, place, resolved if is_stored else {}))
        keys.update(f"{place}neat.{key}" for key in entry.neat)
    for spec in populations:
        defaults = dict(flattened(type(spec.kind).model_validate({}).model_dump(), "network."))
        keys.update(key for key, value in flattened(spec.kind.model_dump(), "network.") if value != defaults[key])
        has_own = spec.problems[0].settings.algorithm
        place = f"scenarios.{spec.name}.algorithm." if has_own else "algorithm."
        keys.update(_differing(spec.algorithm.params, place))
    return frozenset(keys)


def _neat_defaults(config: Config, is_stored: bool) -> dict[str, Any]:
    """Some follow from other keys."""
    defaults = dict(NeatSettings.model_validate({"time_step": config.neat.time_step}))
    defaults["time_step"] = None
    if config.encoding:
        defaults |= CPPN_DEFAULTS
    if is_stored and config.neat.adapt_steps:
        defaults["adapt_steps"] = True
    return defaults


def _differing(settings: Settings, place: str, defaults: Mapping[str, Any] | None = None) -> Iterator[str]:
    for key in settings.model_fields_set:
        default = (defaults or {}).get(key, type(settings).model_fields[key].default)
        if getattr(settings, key) != default:
            yield f"{place}{key}"
