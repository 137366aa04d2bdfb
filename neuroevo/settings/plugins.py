"""Loads the code that a config names: a built-in name, an entry point, `module:Object` or `file.py:Object`."""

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
    """The named plug-ins of one kind, such as scenarios: our own, and those that installed packages add."""

    kind: str
    built_in: Mapping[str, str]
    """The `module:Object` that each of our own names stands for."""
    also: "Registry | None" = None
    """Another registry, whose plug-ins can be used here too."""

    def names(self) -> dict[str, str]:
        """Returns each name's `module:Object`. An installed plug-in cannot replace a built-in one."""
        installed = self.also.names() if self.also else {}
        installed |= {point.name: point.value for point in entry_points(group=f"neuroevo.{self.kind}s")}
        names = dict(self.built_in)
        for name, target in installed.items():
            names.setdefault(name, target)
        return names

    def resolve(self, reference: str, folder: Path) -> str:
        """Returns a reference in its standard spelling, which works from any folder. Nothing is imported."""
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
        """Returns the `module:Object` or `file.py:Object` that a resolved reference stands for."""
        if ":" in reference:
            return reference
        if reference in self.built_in:
            return self.built_in[reference]
        return self.names()[reference]

    def load(self, reference: str) -> Any:
        return load_object(self.target(reference))


@dataclass(frozen=True)
class Provenance:
    """The outside code that decides a result."""

    digests: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each of the user's files."""
    versions: dict[str, str] = field(default_factory=dict)
    """The versions of the libraries that those files import."""

    def __or__(self, other: "Provenance") -> "Provenance":
        return Provenance(self.digests | other.digests, self.versions | other.versions)


def reference_to(thing: Any) -> str:
    """Registers a class or function that was passed from Python, and returns a name that a config can hold."""
    named = thing if hasattr(thing, "__qualname__") else type(thing)
    reference = f"{named.__module__}:{named.__qualname__.replace('<lambda>', 'lambda')}"
    if named.__name__ == "<lambda>":
        reference += f"_{named.__code__.co_firstlineno}"  # All lambdas have one name, so the line tells them apart.
    _given[reference] = thing
    return reference


def locate(reference: str, folder: Path) -> str:
    """Makes the path in a reference absolute. A module that lies in `folder` counts as a file."""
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
        package = place.partition(".")[0]
        if (home / package).is_dir():
            make_importable(place, home)
    return reference


def load_module(place: str, plain_name: bool = False) -> ModuleType:
    """Imports a user's file or module, in its present text. For `plain_name`, see `user_code`."""
    try:
        if _is_only_in_memory(place):
            return sys.modules[place]
        return user_code(place, plain_name).module()
    except InputError:
        raise
    except USER_FAULTS as error:
        raise InputError(f"importing {place} failed with {describe(error)}") from error


def _is_only_in_memory(place: str) -> bool:
    """Whether a module cannot be imported again: it is the running program, or was made without a file."""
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
    """Returns the provenance of the code that a reference names. It is empty for our own."""
    place = reference.rpartition(":")[0]
    if place.startswith("neuroevo."):
        return Provenance()
    if reference in _given or _is_only_in_memory(place):
        return provenance_of_object(load_object(reference))
    return _provenance(user_code(place, plain_name).sources)


def provenance_of_object(thing: Any) -> Provenance:
    """Returns the provenance of the file that defines a class or function.

    Where the file does not determine the object, as in a notebook or for a closure, the object's fingerprint is added.
    """
    inner = thing.func if isinstance(thing, partial) else thing
    module_name = str(getattr(inner, "__module__", "builtins"))
    if is_library(module_name):
        return _provenance(Sources(libraries={module_name.partition(".")[0]}))

    of_file = _provenance_of_module(module_name)
    is_plain_function = inspect.isfunction(thing) and not thing.__closure__
    if of_file.digests and (inspect.isclass(thing) or is_plain_function):
        return of_file

    members = _own_members(thing) if inspect.isclass(thing) else []
    name = getattr(inner, "__name__", "The function")
    return of_file | Provenance({name: fingerprint(members or thing)})


def _provenance_of_module(name: str) -> Provenance:
    """Returns the provenance of an imported module's file. It is empty if there is no such file."""
    file_name = getattr(sys.modules.get(name), "__file__", None)
    if not file_name:
        return Provenance()
    file = Path(file_name).resolve()
    if not file.is_file():
        return Provenance()
    return _provenance(find_sources(name, str(file), file.parent))


def _own_members(kind: type) -> list[dict[str, Any]]:
    """Returns the methods and public attributes of a class, and of each base class that is not from a library."""
    members = []
    for base in kind.__mro__:
        if not is_library(base.__module__):
            members.append({key: one for key, one in vars(base).items() if not key.startswith("_") or callable(one)})
    return members


def _provenance(sources: Sources) -> Provenance:
    digests = {source.path: hashlib.sha256(source.text).hexdigest() for source in sources.files.values()}
    versions: dict[str, str] = {}
    for library in sorted(sources.libraries - {*OURS, *sys.stdlib_module_names}):
        versions |= versions_of(library)
    return Provenance(digests, versions)


def describe(error: BaseException) -> str:
    """Describes an exception in one line, with the last place outside this package that it passed through."""
    ours = str(Path(__file__).parents[1])
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith((ours, "<"))
    ]
    place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    if isinstance(error, SystemExit):
        argument = "" if error.code is None else repr(error.code)
        return f"a call of sys.exit({argument}){place}"
    return f"{type(error).__name__}: {error}{place}"
