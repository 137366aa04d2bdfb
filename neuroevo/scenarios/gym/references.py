"""Reads the names of environments and wrappers, and tells which bring in outside code. Importable without Gymnasium."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from neuroevo.errors import InputError
from neuroevo.settings.plugins import locate

GYM_PREFIX = "gym:"
PETTINGZOO_PREFIX = "pettingzoo:"
ENVIRONMENT_PREFIXES = (GYM_PREFIX, PETTINGZOO_PREFIX)
USUAL_MAKER = "parallel_env"
"""The function by which a PettingZoo module makes its environment."""

_GYMNASIUMS_OWN = re.compile(r"gymnasium\.wrappers:[A-Z]\w*")
_FARAMAS_OWN = re.compile(r"pettingzoo:(mpe2|pettingzoo\.(atari|butterfly|classic|mpe|sisl))\.[a-z]\w*_v\d+")
_REGISTERED_ID = re.compile(r"(atari|butterfly|classic|sisl)/(\w+)[-_]v(\d+)")
"""How PettingZoo's registry names those of its modules."""


def outside_wrappers(wrappers: Sequence[Mapping[str, Any]]) -> list[str]:
    """Returns the references of the wrappers that are not Gymnasium's own."""
    uses = (str(wrapper.get("use")) for wrapper in wrappers)
    return [use for use in uses if not _GYMNASIUMS_OWN.fullmatch(use)]


def is_faramas(reference: str) -> bool:
    """Whether it names an environment that comes with PettingZoo or MPE2, which the Farama Foundation makes."""
    return bool(_FARAMAS_OWN.fullmatch(reference))


def is_outside_environment(reference: str) -> bool:
    if reference.startswith(GYM_PREFIX):
        return reference.count(":") > 1
    return not is_faramas(reference)


def resolve_environment(reference: str, folder: Path) -> str:
    """Returns the one spelling of an environment's name, with any file located from `folder`."""
    prefix, _, target = reference.partition(":")
    prefix = prefix.lower() + ":"
    target = target.strip()
    if prefix == GYM_PREFIX:
        names_its_module = ":" in target
        return prefix + (locate(target, folder) if names_its_module else target)

    if not target:
        raise InputError("name the environment's module, as in pettingzoo:mpe2.simple_spread_v3.")
    target = target.removesuffix(f":{USUAL_MAKER}")
    if registered := _REGISTERED_ID.fullmatch(target):
        target = registered.expand(r"pettingzoo.\1.\2_v\3")
    if is_faramas(prefix + target):
        return prefix + target
    names_its_maker = ":" in target and not target.endswith(".py")
    return prefix + locate(target if names_its_maker else f"{target}:{USUAL_MAKER}", folder)


def place_and_name(reference: str) -> tuple[str, str]:
    """Splits a resolved reference into its module or file, and its id or maker. A Gymnasium id may have no module."""
    target = reference.partition(":")[2]
    if is_faramas(reference):
        return target, USUAL_MAKER
    place, _, name = target.rpartition(":")
    return place, name


def environment_name(reference: str) -> str:
    """Returns the scenario's name, which seeds its episodes. It names the environment's module, but not its place."""
    if is_faramas(reference):
        return reference
    place, name = place_and_name(reference)
    module = Path(place).stem if place.endswith(".py") else place
    if reference.startswith(PETTINGZOO_PREFIX) and name == USUAL_MAKER:
        name = ""
    family = reference.partition(":")[0]
    return ":".join(part for part in (family, module, name) if part)
