"""A script's genomes, species and config as plain data.

Unlike unpickling, unpacking imports nothing and calls nothing. Classes and functions are stored by name, and are found
only in modules that are loaded already: the script's own, and those of neat-python that describe genomes and networks.
"""

import re
import sys
from abc import ABC
from itertools import count
from types import BuiltinFunctionType, FunctionType
from typing import Any

import neat
import numpy as np

from neuroevo.installed import is_library

FUNCTION_MODULES = ("math", "neat.activations", "neat.aggregations", "neat.math_util")
CLASS_MODULES = (
    "neat.activations",
    "neat.aggregations",
    "neat.attributes",
    "neat.config",
    "neat.ctrnn",
    "neat.genes",
    "neat.genome",
    "neat.innovation",
    "neat.iznn",
    "neat.nn.feed_forward",
    "neat.nn.recurrent",
    "neat.species",
)
NEAT_BASES = (
    neat.Config,
    neat.DefaultGenome,
    neat.config.DefaultClassConfig,
    neat.ctrnn.CTRNN,
    neat.genes.BaseGene,
    neat.genome.DefaultGenomeConfig,
)
"""Their subclasses are stored wherever they are defined, since libraries extend neat-python too."""
VALUE_TYPES = (bool, int, float, str, list)
"""A config's parameters name their types."""
JSON_TYPES = frozenset((type(None), bool, int, float, str))
COLLECTIONS: dict[str, type] = {"tuple": tuple, "set": set, "frozenset": frozenset}


class NotData(Exception):
    """A value cannot be stored, or a stored name cannot be found. The message is the type or the name."""


def _may_be_named(thing: Any) -> bool:
    module = getattr(thing, "__module__", None) or "builtins"
    if isinstance(thing, type):
        is_known = thing in VALUE_TYPES or module in CLASS_MODULES or issubclass(thing, NEAT_BASES)
        return is_known or not is_library(module)
    if isinstance(thing, FunctionType | BuiltinFunctionType):
        return module in FUNCTION_MODULES or not is_library(module)
    return False


def _is_only_attributes(kind: type) -> bool:
    """Whether an instance's `__dict__` is all that there is to it."""
    bases = [base for base in kind.__mro__ if base not in (object, ABC)]
    is_plain = all(_may_be_named(base) and "__slots__" not in vars(base) for base in bases)
    return bool(bases) and is_plain and not issubclass(kind, VALUE_TYPES)


def _named(name: str) -> Any:
    module, _, path = name.partition(":")
    thing: Any = sys.modules.get(module)
    for part in path.split("."):
        thing = getattr(thing, "__dict__", {}).get(part)
    if isinstance(thing, staticmethod):
        thing = thing.__func__
    # What a module has merely imported goes by another name, and is not found.
    if not _may_be_named(thing) or f"{thing.__module__}:{thing.__qualname__}" != name:
        raise NotData(name)
    return thing


def name_of(thing: Any) -> str:
    """The name that a class or function is stored under. One that is not at its module's top level has none."""
    name = f"{thing.__module__}:{thing.__qualname__}"
    if _named(name) is not thing:
        raise NotData(name)
    return name


class Packer:
    """Turns values into JSON values and arrays. An object is stored once, however many values refer to it."""

    def __init__(self) -> None:
        self.objects: list[list[Any]] = []
        """Each object's class and attributes."""
        self.left_out: dict[str, str] = {}
        """The attributes and dict keys whose values are no data, with what those are."""
        self._positions: dict[int, int] = {}
        self._class_names: dict[type, str] = {}

    def pack(self, value: Any) -> Any:
        kind = type(value)
        if kind in JSON_TYPES:
            return value
        if kind in self._class_names:
            return {"object": self._position(value)}
        if kind is list:
            return [self.pack(item) for item in value]
        if kind in COLLECTIONS.values():
            return {kind.__name__: [self.pack(item) for item in value]}
        if kind is dict:
            return {"dict": [[self.pack(key), item] for key, item in self._entries(value).items()]}
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            return {"array" if isinstance(value, np.ndarray) else "scalar": np.array(value)}
        if kind is count and (start := re.fullmatch(r"count\((\d+)\)", repr(value))):
            return {"count": int(start[1])}  # Asking it for its next number would advance it.
        if isinstance(value, type | FunctionType | BuiltinFunctionType):
            return {"name": name_of(value)}
        return {"object": self._position(value)}

    def _entries(self, entries: dict[Any, Any]) -> dict[Any, Any]:
        packed = {}
        for key, value in entries.items():
            try:
                packed[key] = self.pack(value)
            except NotData as what:
                self.left_out[str(key)] = str(what)
        return packed

    def _position(self, instance: Any) -> int:
        if id(instance) not in self._positions:
            kind = type(instance)
            if kind not in self._class_names:
                if not _is_only_attributes(kind):
                    raise NotData(f"{kind.__module__}:{kind.__qualname__}")
                self._class_names[kind] = name_of(kind)
            # It gets its position before its attributes are packed, since they may refer back to it.
            stored: list[Any] = [self._class_names[kind]]
            self._positions[id(instance)] = len(self.objects)
            self.objects.append(stored)
            stored.append(self._entries(vars(instance)))
        return self._positions[id(instance)]


class Unpacker:
    """Takes back what a `Packer` gave."""

    def __init__(self, objects: list[list[Any]]) -> None:
        self.missing_functions: list[str] = []
        """The names that dicts held and that were not found, such as those of activations. Their keys are left out."""
        self._objects = objects
        self._instances: dict[int, Any] = {}
        self._classes: dict[str, type] = {}

    def unpack(self, packed: Any) -> Any:
        if type(packed) in JSON_TYPES:
            return packed
        if isinstance(packed, list):
            return [self.unpack(item) for item in packed]
        ((tag, content),) = packed.items()
        match tag:
            case "object":
                return self._instance(content)
            case "dict":
                return {self.unpack(key): self.unpack(item) for key, item in content if self._is_found(item)}
            case "array":
                return content
            case "scalar":
                return content[()]
            case "count":
                return count(content)
            case "name":
                return _named(content)
        return COLLECTIONS[tag](self.unpack(content))

    def _is_found(self, packed: Any) -> bool:
        try:
            if isinstance(packed, dict) and "name" in packed:
                _named(packed["name"])
        except NotData as name:
            self.missing_functions.append(str(name))
            return False
        return True

    def _instance(self, position: int) -> Any:
        if position not in self._instances:
            name, attributes = self._objects[position]
            if name not in self._classes:
                kind = _named(name)
                if not (isinstance(kind, type) and _is_only_attributes(kind)):
                    raise NotData(name)
                self._classes[name] = kind
            instance: Any = object.__new__(self._classes[name])
            self._instances[position] = instance
            for key, value in attributes.items():
                vars(instance)[key] = self.unpack(value)
        return self._instances[position]
