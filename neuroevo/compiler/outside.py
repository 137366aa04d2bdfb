"""Brings the things that exist before an episode into compiled code: constants, parameters, functions and classes."""

import dataclasses
import numbers
from collections import deque
from enum import Enum
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from neuroevo.compiler import heap
from neuroevo.compiler.code import Literal
from neuroevo.compiler.digest import attributes_of, is_users
from neuroevo.compiler.heap import ITEM, Constant
from neuroevo.compiler.library.catalogue import as_library_object
from neuroevo.compiler.library.primitives import REPLACEMENTS, Buffer, Model, Unboxed
from neuroevo.compiler.library.sequences import LONGEST_FIXED_TUPLE
from neuroevo.compiler.translation import Translation
from neuroevo.compiler.types import FAMILIES, Reference
from neuroevo.compiler.values import UNBOUND, Value, fixed, number, static

LARGEST_CONSTANT = 250_000
"""The most items in one outside list or array. Each becomes a line of the program."""
_CONTAINERS = (list, tuple, dict, set, frozenset, deque, np.ndarray, range, complex, slice)


class Method:
    """Marks a `Fixed` value as (a function, its first argument)."""


def lift(tr: Translation, thing: Any, contained: bool = False) -> Value:
    """Returns an outside thing as a value. `contained` says that it lies in a list or the like."""
    kind = type(thing)
    if kind in FAMILIES and (kind is not int or -(2**63) <= thing < 2**63):
        return number(thing)
    if thing is None or isinstance(thing, Enum | type | FunctionType | ModuleType) or id(thing) in REPLACEMENTS:
        return static(thing)
    if isinstance(thing, MethodType):
        return fixed([static(thing.__func__), lift(tr, thing.__self__)], Method)
    if isinstance(thing, tuple) and (hasattr(thing, "_fields") or len(thing) <= LONGEST_FIXED_TUPLE):
        return fixed([lift(tr, item, contained) for item in thing], kind)
    if isinstance(thing, Unboxed):
        return fixed([lift(tr, getattr(thing, part.name)) for part in dataclasses.fields(thing)], kind)

    key = str(thing) if isinstance(thing, str) else id(thing)
    if key in tr.facts.lifted:
        return tr.facts.lifted[key][1]
    if isinstance(thing, (str, *_CONTAINERS)):
        return _lift_container(tr, key, thing)
    if isinstance(thing, Model) or _needs_address(tr, thing, contained):
        return _with_address(tr, key, thing, thing)
    tr.facts.statics.add(id(thing))
    return static(thing)


def _lift_container(tr: Translation, key: Any, thing: Any) -> Value:
    if type(thing) is Buffer:
        return _with_address(tr, key, thing, thing)
    size = thing.size if isinstance(thing, np.ndarray) else len(thing) if hasattr(thing, "__len__") else 0
    if size > LARGEST_CONSTANT and not isinstance(thing, range):
        tr.refuse(f"This constant has {size:,} items, and compiled code takes at most {LARGEST_CONSTANT:,}.")
    model = as_library_object(thing)
    if model is None:
        return static(thing)
    if isinstance(model, Model):
        return _with_address(tr, key, thing, model)
    tr.facts.lifted[key] = thing, lift(tr, model)
    return tr.facts.lifted[key][1]


def _needs_address(tr: Translation, thing: Any, contained: bool) -> bool:
    """Whether an object is reached through a pointer. A loop over a hundred walls cannot be written out for each."""
    if id(thing) in tr.decisions.in_containers:
        return True
    is_plain = all(
        base is object or is_users(base.__module__) or base.__module__ == "abc" for base in type(thing).__mro__
    )
    if not (contained and is_plain) or isinstance(thing, numbers.Number):
        return False
    tr.decisions.in_containers.add(id(thing))
    tr.outdated |= id(thing) in tr.facts.statics
    return True


def _with_address(tr: Translation, key: Any, thing: Any, model: Any) -> Value:
    dtype = model.dtype if isinstance(model, Buffer) else None
    if dtype:
        site = heap.memory_site(tr, dtype)
    else:
        site = tr.site(type(model), "text" if isinstance(thing, str) else ("outside", key))
    site.add_constant()
    constant = Constant(str(thing) if isinstance(thing, str) else thing, Reference(site))
    value = Value(constant.type, (Literal(f"@constant{len(tr.facts.constants)}", constant),))
    tr.facts.constants.append(constant)
    tr.facts.lifted[key] = thing, value  # Before its contents, which may lead back to it.

    if isinstance(model, Buffer):
        constant.items = [lift(tr, item, contained=True) for item in model]
        for item in constant.items:
            constant.type.site.widen(ITEM, item.type)
    else:
        constant.fields = {name: lift(tr, item, contained=True) for name, item in attributes_of(model).items()}
        for name, item in constant.fields.items():
            constant.type.site.widen(name, item.type)
    return value


def mark_missing_fields(tr: Translation) -> None:
    """Records the fields that constants lack, though other objects of their sites have them."""
    for constant in tr.facts.constants:
        if constant.type.cls is not Buffer:
            for name in constant.type.site.fields.keys() - constant.fields.keys():
                constant.type.site.widen(name, UNBOUND.type)
