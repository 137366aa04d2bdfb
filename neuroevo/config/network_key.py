"""The key `network`, of which `neat.feed_forward` and `neat.time_step` are other spellings.

A kind that those two can spell is stored in their spelling, so a config has the same digest in either.
"""

from dataclasses import replace
from typing import Any

from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.config.raw_config import RawConfig
from neuroevo.config.schema import Config
from neuroevo.errors import suggest
from neuroevo.networks.kinds.kind import Kind
from neuroevo.networks.kinds.registry import KINDS, spelled_in_neat
from neuroevo.settings.model import validate


def with_network_resolved(raw: RawConfig) -> RawConfig:
    """Returns the config with the `neat` keys that follow from `network`, and with that key complete or left out."""
    entry = raw.data.get("network")
    neat = raw.data.get("neat") or {}
    if not (isinstance(entry, dict) and isinstance(neat, dict)):
        return raw  # Any mistake is reported with the rest of the config's.

    kind = _chosen_kind(raw, entry, neat)
    for key, value in kind.neat_keys().items():
        if key in neat and neat[key] != value and not _gives_way(raw, key):
            raise raw.error("network", f"{kind.use} contradicts `neat.{key}: {_as_typed(neat[key])}`. Leave that out.")
    data = raw.data | {"neat": neat | kind.neat_keys(), "network": kind.model_dump(mode="json")}
    if kind.is_spelled_in_neat:
        del data["network"]
    return replace(raw, data=data)


def _chosen_kind(raw: RawConfig, entry: dict[str, Any], neat: dict[str, Any]) -> Kind:
    if "use" not in entry:
        raise raw.error("network", "name its kind with `use`, as in {use: ctrnn, time_step: 0.02}.")
    use = str(entry["use"]).strip().lower().replace("_", "-")
    if use not in KINDS:
        raise raw.error("network", f"unknown kind '{entry['use']}'. {suggest(use, KINDS)}")
    kind = KINDS[use]
    # A setting that the `neat` section spells too may be given there.
    shared = {key: neat[key] for key in kind.model_fields if kind.is_spelled_in_neat and neat.get(key)}
    return validate(kind, shared | entry | {"use": use}, raw.source_of, ["network"])


def _gives_way(raw: RawConfig, key: str) -> bool:
    """Whether `network` overrules this key of the `neat` section, because only `network` was really chosen."""
    if {f"neat.{key}", "neat"} & set(raw.overrides):
        return False
    if any(override.partition(".")[0] == "network" for override in raw.overrides):
        return True
    neat = raw.data["neat"]
    is_stored = set(NeatSettings().model_dump()) <= set(neat)  # A stored config spells out every default.
    return is_stored and neat[key] == NeatSettings.model_fields[key].default


def kind_of(raw: RawConfig, config: Config, neat: NeatSettings, label: str) -> Kind:
    """Returns the kind of network of one scenario, whose own `neat` keys count too."""
    if config.network is None:
        return spelled_in_neat(not neat.feed_forward, neat.time_step)
    kind = KINDS[config.network["use"]].model_validate(config.network)
    for key, value in kind.neat_keys().items():
        if getattr(neat, key) != value:
            raise raw.error(f"scenarios.{label}.neat.{key}", f"this contradicts `network: {kind.use}`. Leave it out.")
    return kind


def _as_typed(value: Any) -> str:
    return "null" if value is None else str(value).lower()
