"""Code that a config names: a built-in name, an entry point, `module:Object` or `file.py:Object`."""

import hashlib
import importlib
import linecache
import sys
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import entry_points
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from neuroevo.errors import InputError, suggest
from neuroevo.settings.yaml_file import read_bytes

MAX_SOURCE_BYTES = 16 * 1024 * 1024

loaded_files: dict[str, tuple[str, bytes]] = {}
"""Users' files that this process has imported, as module name: (path, source). Jobs carry them to workers."""


@dataclass(frozen=True)
class Registry:
    kind: str
    built_in: Mapping[str, str]

    def names(self) -> dict[str, str]:
        installed = {point.name: point.value for point in entry_points(group=f"neuroevo.{self.kind}s")}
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

    def load(self, reference: str) -> Any:
        return load_object(reference if ":" in reference else self.built_in.get(reference) or self.names()[reference])


def locate(reference: str, folder: Path) -> str:
    """Makes a file's path absolute. A module that lies in `folder` counts as a file."""
    place, _, name = reference.rpartition(":")
    if not place or not name:
        raise InputError(f"'{reference}' names no code. Write it as module:Name or file.py:Name.")
    if place.endswith(".py"):
        return f"{(folder / Path(place).expanduser()).resolve()}:{name}"
    for home in (folder, Path()):
        file = home / f"{place}.py"
        if file.is_file():
            return f"{file.resolve()}:{name}"
        if (home / place.partition(".")[0]).is_dir():
            _make_importable(home)
    return reference


def file_of(reference: str) -> Path | None:
    place = reference.rpartition(":")[0]
    return Path(place) if place.endswith(".py") else None


def load_object(reference: str) -> Any:
    place, _, name = reference.rpartition(":")
    file = file_of(reference)
    source = read_bytes(file, MAX_SOURCE_BYTES) if file else b""
    try:
        module = import_source(place, source) if file else importlib.import_module(place)
    except Exception as error:
        raise InputError(f"importing {place} failed with {describe(error)}") from error
    try:
        return attrgetter(name)(module)
    except AttributeError:
        defined = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
        raise InputError(f"{place} has no '{name}'. {suggest(name, defined)}") from None


def import_source(path: str, source: bytes) -> ModuleType:
    name = f"user_code_{hashlib.sha256(path.encode() + source).hexdigest()[:16]}"
    if name not in loaded_files:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = path
        _make_importable(Path(path).parent)
        linecache.checkcache(path)
        exec(compile(source, path, "exec"), vars(module))
        loaded_files[name] = path, source
    return sys.modules[name]


def _make_importable(folder: Path) -> None:
    if str(folder.resolve()) not in sys.path:
        sys.path.append(str(folder.resolve()))


def describe(error: BaseException) -> str:
    """An exception in a line, with the last place outside this package that it passed through."""
    ours = str(Path(__file__).parents[1])
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith((ours, "<"))
    ]
    place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"
