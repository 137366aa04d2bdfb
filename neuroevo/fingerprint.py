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
    """Returns a digest of a function, class or value, and of everything of the user's that it reads."""
    parts = list(_parts(thing, names=(), seen={}))
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _names(code: CodeType) -> list[str]:
    """Returns the global and attribute names that code uses, including those in its nested functions."""
    names = list(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names += _names(constant)
    return names


def _parts(thing: Any, names: tuple[str, ...], seen: dict[tuple[int, tuple[str, ...]], Any]) -> Iterator[object]:
    """Yields the plain values that make up a thing, depth first.

    `names` are those that the function being walked uses, which may be attributes of a module or class.
    `seen` holds the things already walked, which also keeps their ids from being used again.
    """
    if thing is None or isinstance(thing, int | float | complex | str | bytes | range | Enum | np.generic):
        yield thing
    elif isinstance(thing, np.ndarray):
        # The bytes of an array of objects are addresses, which differ from one process to the next.
        content = True if thing.dtype.hasobject else hashlib.sha256(thing.tobytes()).digest()
        yield thing.dtype, thing.shape, content
    elif isinstance(thing, set | frozenset):
        yield sorted(map(fingerprint, thing))
    elif (id(thing), names) not in seen:
        seen[id(thing), names] = thing
        if isinstance(thing, FunctionType):
            names = tuple(_names(thing.__code__))
        yield type(thing).__name__
        for part in _contents(thing, names):
            yield from _parts(part, names, seen)


def _contents(thing: Any, names: tuple[str, ...]) -> list[Any]:
    """Returns the things that a container, function or object is made of. A library's is known by its name alone."""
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
    wrapped = getattr(thing, "py_func", None)  # What numba has compiled.
    if isinstance(wrapped, FunctionType):
        return [wrapped]
    module = thing.__name__ if isinstance(thing, ModuleType) else str(getattr(thing, "__module__", "builtins"))
    if is_library(module):
        return [getattr(thing, "__name__", None)]
    if isinstance(thing, FunctionType):
        used = [thing.__globals__.get(name) for name in names]
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, *used, *cells]
    if names and isinstance(thing, ModuleType | type):
        return [getattr(thing, name, None) for name in names]
    return [getattr(thing, "__dict__", None), vars(type(thing)).get("__call__")]
