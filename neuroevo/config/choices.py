"""The algorithm that a config chooses, and the user's own parts of NEAT, loaded and checked."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from neuroevo.algorithms.contract import ALGORITHMS, Algorithm
from neuroevo.algorithms.neat.settings import FROM_NEAT_CONFIG, OPERATORS, NeatSettings, short_name
from neuroevo.config.raw_config import RawConfig
from neuroevo.config.schema import homes
from neuroevo.errors import InputError
from neuroevo.networks.formula import Formula
from neuroevo.networks.tracing import trace
from neuroevo.settings.model import Settings, validate
from neuroevo.settings.plugins import Provenance, load_object, locate, provenance_of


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
        return self.kind.method if self.kind.method and self.use in ALGORITHMS.built_in else self.name

    @property
    def entry(self) -> dict[str, Any]:
        """As a resolved config holds it."""
        return {"use": self.use, **self.params.model_dump(mode="json")}


def choose_algorithm(
    raw: RawConfig, entry: Mapping[str, Any], at: Sequence[str], population: int | None = None
) -> AlgorithmChoice:
    """`population` is given if the config sets one, which then overrules an algorithm's own rule."""
    with raw.reporting_at(".".join(at)):
        if "use" not in entry:
            raise InputError("name it with `use`, as in {use: cmaes, layers: [16]}.")
        use = ALGORITHMS.resolve(str(entry["use"]), raw.folder)
        kind = ALGORITHMS.load(use)
        if not (inspect.isclass(kind) and issubclass(kind, Algorithm)):
            raise InputError(f"{entry['use']} must be a subclass of neuroevo.Algorithm.")
        if missing := sorted(kind.__abstractmethods__):
            raise InputError(f"{entry['use']} needs a method `{missing[0]}`.")
    params = {key: value for key, value in entry.items() if key != "use"}
    if kind.sizes_its_population and population:
        params.setdefault("population", population)
    elsewhere = {key: place for key, place in homes().items() if key not in kind.Params.model_fields}
    settings = validate(kind.Params, params, raw.source_of, at, elsewhere)
    return AlgorithmChoice(use, kind, settings, provenance_of(ALGORITHMS.target(use)))


@dataclass(frozen=True)
class OwnParts:
    """What a `neat` section names of the user's."""

    formulas: dict[str, Formula] = field(default_factory=dict)
    operators: dict[str, Callable[..., Any]] = field(default_factory=dict)
    provenance: Provenance = field(default_factory=Provenance)


def located(section: Mapping[str, Any], raw: RawConfig) -> dict[str, Any]:
    """Keys of a `neat` section, with references that work from any folder."""

    def anywhere(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(anywhere, value))
        is_code = isinstance(value, str) and ":" in value and not value.startswith(FROM_NEAT_CONFIG)
        return locate(value, raw.folder) if is_code else value

    return {
        key: anywhere(NeatSettings.split_options(value) if key.endswith("_options") else value)
        for key, value in section.items()
    }


def load_own_parts(raw: RawConfig, neat: NeatSettings, has_neat_config: bool) -> OwnParts:
    formulas, operators, provenance = {}, {}, Provenance()
    for key, references in neat.references().items():
        for reference in references:
            with raw.reporting_at(f"neat.{key}"):
                if reference.startswith(FROM_NEAT_CONFIG):
                    if has_neat_config:
                        continue
                    raise InputError(
                        f"'{short_name(reference)}' came with a neat.Config. Use neuroevo.Population.resume."
                    )
                function, provenance = load_function(reference), provenance | provenance_of(reference)
                if key in OPERATORS:
                    operators[key] = function
                elif not short_name(reference).isidentifier():
                    raise InputError(f"{reference} needs a plain name.")
                else:
                    formulas[short_name(reference)] = trace(function, reference)
    return OwnParts(formulas, operators, provenance)


def load_function(reference: str) -> Callable[..., Any]:
    function = load_object(reference)
    if not callable(function):
        raise InputError(f"{reference} is not a function.")
    return function  # type: ignore[no-any-return]
