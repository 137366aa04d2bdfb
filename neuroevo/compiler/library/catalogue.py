"""The whole library: its stand-ins for constants, and advice on the functions that it lacks."""

import random
import sys
from collections import deque
from enum import Enum
from typing import Any

import numpy as np

from neuroevo.compiler.digest import is_users

# Importing a module registers its replacements.
from neuroevo.compiler.library import array_shapes, builtin_functions, global_random, helpers, sorting, ufuncs  # noqa: F401
from neuroevo.compiler.library.arithmetic import Complex
from neuroevo.compiler.library.arrays import Array, packed_steps
from neuroevo.compiler.library.dicts import FIELD_PREFIX, dict_of, record_class, suits_record
from neuroevo.compiler.library.primitives import UNUSED, Buffer, text_hash
from neuroevo.compiler.library.ranges import Range, Slice
from neuroevo.compiler.library.sequences import Deque, List, LongTuple
from neuroevo.compiler.library.sets import set_of
from neuroevo.compiler.library.strings import Text
from neuroevo.compiler.types import FAMILIES

SET_SLOT_BYTES = 16
_ADVICE = {
    "str": "Use numbers or fixed strings.",
    "format": "Use numbers or fixed strings.",
    "open": "Read the file in `__init__`, or at the top of the module.",
    "id": "Give each object a number of its own.",
    "frozenset": "Use `set`.",
}


def advice_on(function: Any) -> str:
    """Says that a function is not compiled, and what to write instead."""
    name = getattr(function, "__name__", type(function).__name__)
    if isinstance(getattr(function, "__self__", None), random.Random | np.random.Generator | np.random.RandomState):
        return f"`{name}` of this generator is not compiled. Draw from the `rng` that `play` is given."
    if hasattr(function, "__wrapped__") and is_users(str(getattr(function, "__module__", "builtins"))):
        return f"The decorator of `{name}` is not compiled. Remove it."
    otherwise = "If its result is the same in every episode, compute it in `__init__`. If not, write it out in Python."
    return f"`{name}` is not compiled. {_ADVICE.get(name, otherwise)}"


def as_library_object(thing: Any) -> Any:
    """Returns the library's stand-in for a constant string or container, or None if it has none."""
    kind: Any = type(thing)
    if isinstance(thing, str):
        code = ord(thing) if len(thing) == 1 else -1
        return _made(Text, items=Buffer(thing), size=len(thing), hash=text_hash(thing), code=code)
    if kind in (list, tuple, deque):
        stored = _made({list: List, tuple: LongTuple, deque: Deque}[kind], items=Buffer(thing), size=len(thing))
        stored.capacity = len(thing)
        stored.maxlen = getattr(thing, "maxlen", None)
        return stored
    if kind is dict and suits_record(tuple(thing)):
        return _made(record_class(tuple(thing)), **{FIELD_PREFIX + key: value for key, value in thing.items()})
    if kind in (dict, set, frozenset) and all(map(_is_plain_key, thing)):
        return _without_gaps(dict_of(thing) if kind is dict else _constant_set(thing))
    if kind is np.ndarray and thing.dtype.type in FAMILIES and thing.ndim:
        cells = Buffer(thing.flat)
        cells.dtype = thing.dtype.type
        return Array(cells, 0, thing.shape, packed_steps(thing.shape))
    if kind in (range, slice):
        return (Range if kind is range else Slice)(thing.start, thing.stop, thing.step)
    return Complex(thing.real, thing.imag) if kind is complex else None


def _made(cls: Any, /, **fields: Any) -> Any:
    made = object.__new__(cls)
    vars(made).update(fields)
    return made


def _is_plain_key(key: Any) -> bool:
    if isinstance(key, tuple):
        return all(map(_is_plain_key, key))
    if type(key) in FAMILIES:
        return bool(abs(key) < 2**60)
    return key is None or isinstance(key, str | Enum)


def _constant_set(items: Any) -> Any:
    made = set_of(list(items))
    made.constant_order = list(items)
    table_bytes = sys.getsizeof(items) - sys.getsizeof(type(items)())  # The smallest table lies within the object.
    made.constant_mask = max(table_bytes // SET_SLOT_BYTES, 8) - 1
    return made


def _without_gaps(table: Any) -> Any:
    """Fills the unused places of a hash table's buffers with a used one's item, so that they add no type."""
    for held in vars(table).values():
        if isinstance(held, Buffer):
            used = [item for item in held if item is not UNUSED]
            held[:] = [used[0] if item is UNUSED else item for item in held] if used else []
    return table
