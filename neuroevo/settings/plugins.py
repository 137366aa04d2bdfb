"""Code that a config names: a built-in name, an entry point, `module:Object` or `file.py:Object`."""

import hashlib
import importlib
import inspect
import sys
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import entry_points
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from neuroevo.errors import USER_FAULTS, InputError, suggest
from neuroevo.fingerprint import fingerprint
from neuroevo.installed import OURS, is_library, versions_of
from neuroevo.settings.sources import Sources, find_sources
from neuroevo.settings.user_code import make_importable, user_code

_given: dict[str, Any] = {}
"""Classes and functions that were passed in place of a reference to them."""


@dataclass(frozen=True)
class Registry:
    kind: str
    built_in: Mapping[str, str]
    also: "Registry | None" = None
    """Another whose installed plug-ins serve here too."""

    def names(self) -> dict[str, str]:
        installed = self.also.names() if self.also else {}
        installed |= {point.name: point.value for point in entry_points(group=f"neuroevo.{self.kind}s")}
        return {
            **self.built_in,
            **{name: value for name, value in installed.items() if name not in self.built_in},
        }

    def resolve(self, reference: str, folder: Path) -> str:
        """The reference in its standard spelling, which works from any folder. Imports nothing."""
        if ":" in reference:
            return locate(reference, folder)
        typed = reference.strip().lower().replace("_", "-")
        if typed in self.built_in:
            return typed
        for name in self.names():
            if name.lower().replace("_", "-") == typed:
                return name
        fix = f"Write it as {reference}:ClassName." if typed.endswith(".py") else suggest(reference, self.names())
        raise InputError(f"unknown {self.kind} '{reference}'. {fix}")

    def target(self, reference: str) -> str:
        """The code that a resolved reference stands for."""
        return reference if ":" in reference else self.built_in.get(reference) or self.names()[reference]

    def load(self, reference: str) -> Any:
        return load_object(self.target(reference))


@dataclass(frozen=True)
class Provenance:
    """The outside code that decides a result."""

    digests: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each of the user's files."""
    versions: dict[str, str] = field(default_factory=dict)
    """Those of the libraries that they import."""

    def __or__(self, other: "Provenance") -> "Provenance":
        return Provenance(self.digests | other.digests, self.versions | other.versions)


def reference_to(thing: Any) -> str:
    """A name for a class or function that was passed from Python, by which a config can hold it."""
    named = thing if hasattr(thing, "__qualname__") else type(thing)
    line = f"_{named.__code__.co_firstlineno}" if named.__name__ == "<lambda>" else ""
    reference = f"{named.__module__}:{named.__qualname__.replace('<lambda>', 'lambda')}{line}"
    _given[reference] = thing
    return reference


def locate(reference: str, folder: Path) -> str:
    """Makes a file's path absolute. A module that lies in `folder` counts as a file."""
    place, _, name = reference.rpartition(":")
    if not place or not name:
        raise InputError(f"'{reference}' names no code. Write it as module:Name or file.py:Name.")
    if reference in _given:
        return reference
    if place.endswith(".py"):
        return f"{(folder / Path(place).expanduser()).resolve()}:{name}"
    for home in (folder, Path()):
        file = home / f"{place}.py"
        if file.is_file():
            return f"{file.resolve()}:{name}"
        if (home / place.partition(".")[0]).is_dir():
            make_importable(place, home)
    return reference


def load_module(place: str, plain_name: bool = False) -> ModuleType:
    try:
        return sys.modules[place] if _is_only_in_memory(place) else user_code(place, plain_name).module()
    except InputError:
        raise
    except USER_FAULTS as error:
        raise InputError(f"importing {place} failed with {describe(error)}") from error


def _is_only_in_memory(place: str) -> bool:
    return place == "__main__" or (place in sys.modules and not getattr(sys.modules[place], "__spec__", None))


def load_object(reference: str) -> Any:
    if reference in _given:
        return _given[reference]
    place, _, name = reference.rpartition(":")
    module = importlib.import_module(place) if place.startswith("neuroevo.") else load_module(place)
    try:
        return attrgetter(name)(module)
    except AttributeError:
        defined = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
        raise InputError(f"{place} has no '{name}'. {suggest(name, defined)}") from None


def provenance_of(reference: str, plain_name: bool = False) -> Provenance:
    place = reference.rpartition(":")[0]
    if place.startswith("neuroevo."):
        return Provenance()
    if reference in _given or _is_only_in_memory(place):
        return provenance_of_object(load_object(reference))
    return _provenance(user_code(place, plain_name).sources)


def provenance_of_object(thing: Any) -> Provenance:
    """Of its module's file. Where the file does not tell all, as in a notebook or a closure, also of the object."""
    inner = thing.func if isinstance(thing, partial) else thing
    name = str(getattr(inner, "__module__", "builtins"))
    if is_library(name):
        return _provenance(Sources(libraries={name.partition(".")[0]}))
    file = Path(getattr(sys.modules.get(name), "__file__", None) or "?").resolve()
    found = _provenance(find_sources(name, str(file), file.parent)) if file.is_file() else Provenance()
    if found.digests and (inspect.isclass(thing) or (inspect.isfunction(thing) and not thing.__closure__)):
        return found
    members = (
        [dict(vars(kind)) for kind in thing.__mro__ if not is_library(kind.__module__)]
        if inspect.isclass(thing)
        else []
    )
    functions = [{key: one for key, one in own.items() if not key.startswith("_") or callable(one)} for own in members]
    return found | Provenance({getattr(inner, "__name__", "The function"): fingerprint(functions or thing)})


def _provenance(sources: Sources) -> Provenance:
    libraries = sorted(sources.libraries - {*OURS, *sys.stdlib_module_names})
    return Provenance(
        {source.path: hashlib.sha256(source.text).hexdigest() for source in sources.files.values()},
        {name: version for library in libraries for name, version in versions_of(library).items()},
    )


def describe(error: BaseException) -> str:
    """An exception in a line, with the last place outside this package that it passed through."""
    ours = str(Path(__file__).parents[1])
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith((ours, "<"))
    ]
    place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    if isinstance(error, SystemExit):
        return f"a call of sys.exit({'' if error.code is None else repr(error.code)}){place}"
    return f"{type(error).__name__}: {error}{place}"
