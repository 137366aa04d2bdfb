"""Which class a value has, and where its methods are found."""

import dataclasses
from types import FunctionType
from typing import Any

import numpy as np

from neuroevo.compiler.digest import is_users
from neuroevo.compiler.library.arithmetic import NumberMethods
from neuroevo.compiler.library.primitives import REPLACEMENTS, Model, Unboxed
from neuroevo.compiler.library.sequences import TupleMethods
from neuroevo.compiler.outside import Method
from neuroevo.compiler.source import dataclass_method
from neuroevo.compiler.translation import LIBRARY, Definition
from neuroevo.compiler.types import Fixed, Reference, Scalar, Static
from neuroevo.compiler.values import Marker, Value

MISSING: Any = object()


def class_of(value: Value) -> type:
    """Returns the class that has a value's methods. For a list, that is the library's. The value is no union."""
    held = value.type
    if isinstance(held, Scalar):
        return NumberMethods
    if isinstance(held, Static):
        return type(held.thing)
    assert isinstance(held, Fixed | Reference)
    return held.cls if isinstance(held.cls, type) else type(held.cls)


def python_classes(value: Value) -> list[type]:
    """Returns the classes that a value may have in Python. The value is no union."""
    if isinstance(value.type, Scalar):
        return list(value.type.kinds)
    if value.is_static(Marker.OPAQUE):
        return [str]
    cls = class_of(value)
    if cls in (Method, Definition):
        return [FunctionType]
    return [cls.stands_for if issubclass(cls, Model | Unboxed) else cls]


def name_of(value: Value) -> str:
    """Returns what messages call a value."""
    if value.is_static(Marker.OPAQUE):
        return str(Marker.OPAQUE.value)
    if value.is_static(None):
        return "None"
    cls = python_classes(value.cases[0])[0]
    if cls is np.ndarray:
        return "an array"
    if cls is int and isinstance(value.type, Static):
        return "a whole number beyond 64 bits"
    return f"a value of type {cls.__name__}"


def is_translated(cls: type) -> bool:
    """Whether a class's methods are compiled from their text."""
    return cls.__module__.startswith(LIBRARY) or is_users(cls.__module__)


def class_member(cls: type, name: str, after: type | None = None) -> Any:
    """Returns a member as the user's classes or the library's define it, or MISSING. `after` is as for `super`."""
    bases = cls.__mro__[cls.__mro__.index(after) + 1 :] if after else cls.__mro__
    for base in bases:
        if base is tuple:
            return class_member(TupleMethods, name)
        if name in vars(base) and is_translated(base):
            member = vars(base)[name]
            if not _is_generated(member):
                return member
            if dataclasses.is_dataclass(base) and not issubclass(base, Unboxed):
                return dataclass_method(base, name) or (member if name == "__init__" else MISSING)
    if issubclass(cls, Model | Unboxed):
        return REPLACEMENTS.get(id(vars(cls.stands_for).get(name, MISSING)), MISSING)
    return MISSING


def _is_generated(member: Any) -> bool:
    """Whether `dataclass` wrote this method."""
    return isinstance(member, FunctionType) and member.__code__.co_qualname.startswith("__create_fn__")
