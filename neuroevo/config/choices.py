"""The algorithm that a config chooses, loaded and checked."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from neuroevo.algorithms.contract import ALGORITHMS, Algorithm
from neuroevo.algorithms.neat.settings import short_name
from neuroevo.algorithms.traits import Traits, traits_of
from neuroevo.config.raw_config import RawConfig
from neuroevo.config.schema import homes
from neuroevo.errors import InputError
from neuroevo.settings.model import Settings, validate
from neuroevo.settings.plugins import Provenance, provenance_of

_METHODS = {"neat-python": "neat"}
"""The algorithms that champions and reports call by another name than configs do."""


@dataclass(frozen=True)
class AlgorithmChoice:
    use: str
    kind: type[Algorithm]
    params: Settings
    provenance: Provenance = field(default_factory=Provenance)

    @property
    def name(self) -> str:
        return short_name(self.use)

    @property
    def method(self) -> str:
        """Its name in champions and reports."""
        return _METHODS.get(self.use, self.name)

    @cached_property
    def traits(self) -> Traits:
        return traits_of(self.kind)

    @property
    def entry(self) -> dict[str, Any]:
        """The choice as a resolved config holds it."""
        return {"use": self.use, **self.params.model_dump(mode="json")}


def choose_algorithm(
    raw: RawConfig, entry: Mapping[str, Any], at: Sequence[str], given: Mapping[str, Any]
) -> AlgorithmChoice:
    """`given` holds the keys that the config sets beside the entry, which can overrule an algorithm's own defaults."""
    with raw.reporting_at(".".join(at)):
        if "use" not in entry:
            raise InputError("name it with `use`, as in {use: cmaes, layers: [16]}.")
        use = ALGORITHMS.resolve(str(entry["use"]), raw.folder)
        kind = ALGORITHMS.load(use)
        if not (inspect.isclass(kind) and issubclass(kind, Algorithm)):
            raise InputError(f"{entry['use']} must be a subclass of neuroevo.Algorithm.")
        if kind.__abstractmethods__:
            raise InputError(f"{entry['use']} needs a method `{min(kind.__abstractmethods__)}`.")
    params = {key: given[key] for key in traits_of(kind).from_config if key in given}
    params |= {key: value for key, value in entry.items() if key != "use"}
    elsewhere = {key: place for key, place in homes().items() if key not in kind.Params.model_fields}
    settings = validate(kind.Params, params, raw.source_of, at, elsewhere)
    return AlgorithmChoice(use, kind, settings, provenance_of(ALGORITHMS.target(use)))
