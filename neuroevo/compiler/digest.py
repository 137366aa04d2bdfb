"""A digest of everything that a compiled game could have been made from.

It starts at `play`, and follows every name that the code it has reached mentions, on every object that it has reached.
That covers more than the compiler reads, and so never misses a change.
"""

import hashlib
import marshal
from collections import deque
from collections.abc import Collection, Iterable, Mapping
from enum import Enum
from functools import lru_cache, partial
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from neuroevo.installed import is_library

ENGINES_OWN = ("opponent", "provenance", "compiled_play")
"""The attributes of a scenario that change between requests. Compiled code cannot read them."""
_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, slice, np.generic, np.dtype)
_WITHOUT_STATE = ("math", "numpy", "random", "neuroevo")
_MARSHAL_VERSION = 2
"""The last in which the bytes do not depend on reference counts."""


@lru_cache(maxsize=4096)
def is_users(module: str) -> bool:
    return not is_library(module)


@lru_cache(maxsize=4096)
def _summary(code: CodeType, _file: str) -> tuple[str, frozenset[str]]:
    """Returns a digest of code, and the names that it mentions. A string may be a name too, as for `getattr`."""
    parts: list[object] = [code.co_code, code.co_names, code.co_varnames, code.co_freevars, code.co_flags]
    parts += [code.co_argcount, code.co_kwonlyargcount, code.co_filename, list(code.co_lines())]
    names = set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            digest, inner_names = _summary(constant, _file)
            parts.append(digest)
            names |= inner_names
        else:
            parts.append(sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant)
            names.update(one for one in (constant if isinstance(constant, tuple) else [constant]) if type(one) is str)
    return hashlib.sha256(repr(parts).encode()).hexdigest(), frozenset(names)


@lru_cache(maxsize=1024)
def _slots(cls: type) -> tuple[str, ...]:
    members = [item for base in cls.__mro__ if is_users(base.__module__) for item in vars(base).items()]
    return tuple(name for name, member in members if type(member).__name__ == "member_descriptor")


def attributes_of(thing: Any) -> dict[str, Any]:
    """Returns an object's own attributes, whether it keeps them in a dict or in slots."""
    cls: Any = type(thing)
    in_slots = {name: getattr(thing, name) for name in _slots(cls) if hasattr(thing, name)}
    return {**getattr(thing, "__dict__", {}), **in_slots}


class _Walk:
    def __init__(self, ignored: Collection[str]) -> None:
        self._ignored = frozenset(ignored)
        self.parts: list[object] = []
        self._names = {"play", "name", "version"}  # `id` is made of the last two.
        self._numbers: dict[int, tuple[int, Any]] = {}
        self._unread: list[dict[str, Any]] = []
        """For each object, the attributes that no code has mentioned so far."""

    def visit(self, thing: Any) -> None:
        if isinstance(thing, _PLAIN) and not isinstance(thing, Enum):
            self.parts.append((type(thing).__name__, repr(thing)))
            if type(thing) is str:  # It may be a name for `getattr`.
                self._names.add(thing)
        elif id(thing) in self._numbers and type(thing) is not tuple:
            self.parts.append(self._numbers[id(thing)][0])
        else:
            self._numbers[id(thing)] = len(self.parts), thing  # Holding it keeps its id from being used again.
            self.parts.append(type(thing).__name__)
            self._contents(thing)

    def _visit_all(self, things: Iterable[Any]) -> None:
        for thing in things:
            self.visit(thing)
        self.parts.append("end")

    def _contents(self, thing: Any) -> None:
        if isinstance(thing, np.ndarray):
            self.parts.append((str(thing.dtype), thing.shape, hashlib.sha256(thing.tobytes()).digest()))
        elif isinstance(thing, list | tuple | dict | set | frozenset | deque):
            self._container(thing)
        elif isinstance(thing, FunctionType):
            self._function(thing)
        elif isinstance(thing, type):
            self._class(thing)
        elif isinstance(thing, ModuleType):
            self.parts.append(thing.__name__)
            if is_users(thing.__name__):
                self.hold(vars(thing))
            elif thing.__name__ not in _WITHOUT_STATE:
                self.hold({name: value for name, value in vars(thing).items() if not callable(value)})
        elif isinstance(thing, MethodType):
            self._visit_all([thing.__func__, thing.__self__])
        elif isinstance(thing, partial):
            self._visit_all([thing.func, thing.args, thing.keywords])
        elif isinstance(thing, property):
            self._visit_all([thing.fget, thing.fset])
        elif isinstance(thing, staticmethod | classmethod):
            self.visit(thing.__wrapped__)
        elif isinstance(thing, Enum):
            self._visit_all([type(thing), thing.name, thing.value])
            self.hold(attributes_of(thing))
        else:
            self.instance(thing)

    def _container(self, thing: Any) -> None:
        if type(thing).__module__ != "builtins":
            self._visit_all([type(thing), getattr(thing, "maxlen", None)])
        if type(thing) in (list, tuple) and all(type(item) in (int, float) for item in thing):
            self.parts.append(marshal.dumps(thing, _MARSHAL_VERSION))
            return
        items = [part for pair in thing.items() for part in pair] if isinstance(thing, dict) else thing
        self._visit_all(items)

    def _function(self, function: FunctionType) -> None:
        self.parts.append(function.__qualname__)
        if not is_users(str(function.__globals__.get("__name__"))):
            self.parts.append(function.__module__)
            return
        digest, names = _summary(function.__code__, function.__code__.co_filename)
        self.parts.append(digest)
        self._names |= names
        self.hold(vars(function))
        cells = [cell.cell_contents for cell in function.__closure__ or () if cell != CellType()]
        self._visit_all([function.__defaults__, function.__kwdefaults__, *cells])
        for name in sorted((names - self._ignored) & function.__globals__.keys()):
            self.parts.append(name)
            self.visit(function.__globals__[name])

    def _class(self, cls: Any) -> None:
        self.parts.append(cls.__qualname__)
        if not is_users(cls.__module__):
            self.parts.append(cls.__module__)
            return
        self._visit_all(cls.__bases__)
        if hasattr(cls, "__pydantic_fields__"):  # Its special members are pydantic's.
            self.hold({name: member for name, member in vars(cls).items() if not name.startswith("__")})
            return
        self.hold(vars(cls))
        self._visit_all([getattr(cls, "_fields", None), getattr(cls, "_field_defaults", None)])
        self._visit_all(cls if issubclass(cls, Enum) else ())
        for field in getattr(cls, "__dataclass_fields__", {}).values():
            self._visit_all([field.name, field.default, field.default_factory, field.compare, field.init])

    def instance(self, thing: Any, left_out: Collection[str] = ()) -> None:
        self._numbers[id(thing)] = len(self.parts), thing
        self.visit(type(thing))
        if callable(thing) and not is_users(type(thing).__module__):
            self.parts.append((getattr(thing, "__name__", None), getattr(thing, "__module__", None)))
        self.hold({name: value for name, value in attributes_of(thing).items() if name not in left_out})
        for hidden in ("__pydantic_private__", "__pydantic_extra__"):
            if hasattr(type(thing), hidden):
                self.hold(getattr(thing, hidden) or {})

    def hold(self, attributes: Mapping[str, Any]) -> None:
        if attributes:
            self._unread.append({name: value for name, value in attributes.items() if name not in self._ignored})

    def finish(self) -> None:
        """Visits the attributes that code has mentioned, and the special methods, until no new ones turn up."""
        visited = -1
        while visited < len(self.parts):
            visited = len(self.parts)
            for number, attributes in enumerate(self._unread):
                for name in [name for name in attributes if name in self._names or _is_special(name, attributes[name])]:
                    self.parts.append((number, name))
                    self.visit(attributes.pop(name))


def _is_special(name: str, member: Any) -> bool:
    return name.startswith("__") and name.endswith("__") and (isinstance(member, FunctionType) or member is None)


def digest_of(scenario: Any, ignored: Collection[str], *others: Any) -> str:
    """Returns the digest of a scenario and of some further things, without the attributes and globals `ignored`."""
    walk = _Walk(ignored)
    walk.instance(scenario, ENGINES_OWN)
    for other in others:
        walk.visit(other)
    walk.finish()
    return hashlib.sha256(repr(walk.parts).encode()).hexdigest()
