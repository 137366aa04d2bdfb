"""A digest of a function as it is in memory: its code, and the functions and values that it reads."""

import hashlib
from collections.abc import Iterator, Mapping
from enum import Enum
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from neuroevo.installed import is_library


def fingerprint(thing: object) -> str:
    return hashlib.sha256(repr(list(_parts(thing, (), {}))).encode()).hexdigest()


def _names(code: CodeType) -> list[str]:
    return [*code.co_names, *(name for item in code.co_consts if isinstance(item, CodeType) for name in _names(item))]


def _parts(thing: Any, names: tuple[str, ...], seen: dict[tuple[int, tuple[str, ...]], Any]) -> Iterator[object]:
    """`names` are those that the function in hand uses, which may be attributes of a module or class."""
    if thing is None or isinstance(thing, int | float | complex | str | bytes | range | Enum | np.generic):
        yield thing
    elif isinstance(thing, np.ndarray):
        yield thing.dtype, thing.shape, thing.dtype.hasobject or hashlib.sha256(thing.tobytes()).digest()
    elif isinstance(thing, set | frozenset):
        yield sorted(map(fingerprint, thing))
    elif (key := (id(thing), names)) not in seen:
        seen[key] = thing
        if isinstance(thing, FunctionType):
            names = tuple(_names(thing.__code__))
        yield type(thing).__name__
        for part in _contents(thing, names):
            yield from _parts(part, names, seen)


def _contents(thing: Any, names: tuple[str, ...]) -> list[Any]:
    if isinstance(thing, list | tuple):
        return list(thing)
    if isinstance(thing, Mapping):
        return [*thing.keys(), *thing.values()]
    if isinstance(thing, CodeType):
        return [thing.co_code, thing.co_names, thing.co_consts]
    if isinstance(thing, partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, MethodType):
        return [thing.__func__, thing.__self__]
    if isinstance(wrapped := getattr(thing, "py_func", None), FunctionType):
        return [wrapped]
    if is_library(thing.__name__ if isinstance(thing, ModuleType) else str(getattr(thing, "__module__", "builtins"))):
        return [getattr(thing, "__name__", None)]
    if isinstance(thing, FunctionType):
        used = [thing.__globals__.get(name) for name in names]
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, *used, *cells]
    attributes = [getattr(thing, name, None) for name in names if isinstance(thing, ModuleType | type)]
    return attributes or [getattr(thing, "__dict__", None), vars(type(thing)).get("__call__")]
