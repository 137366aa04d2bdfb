"""Facts about a setting that are declared with it, as in `spread: Annotated[float, Fixed("...")]`."""

from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel

Marker = TypeVar("Marker")


@dataclass(frozen=True)
class Fixed:
    """The setting cannot change when a run is resumed."""

    reason: str


@dataclass(frozen=True)
class FromConfig:
    """Unless it is given, an algorithm's setting is the config's own one of that name, where the config has one."""


IN_STATE = Fixed("the algorithm's state depends on it")
IN_LAYOUT = Fixed("the genomes' inputs and outputs would mean something else")
IN_DYNAMICS = Fixed("the genomes were evolved as another kind of network")
IN_SCORES = Fixed("the champion's and the history's scores would no longer be comparable")


def marked(model: type[BaseModel], kind: type[Marker]) -> dict[str, Marker]:
    """The keys of a model that carry a marker of this kind, each with its marker."""
    found = {}
    for key, field in model.model_fields.items():
        for marker in field.metadata:
            if isinstance(marker, kind):
                found[key] = marker
    return found
