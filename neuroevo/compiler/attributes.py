"""Reading and assigning attributes."""

import dataclasses
from enum import Enum
from functools import cached_property
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from neuroevo.compiler import heap
from neuroevo.compiler.classes import MISSING, class_member, class_of, is_translated, name_of, python_classes
from neuroevo.compiler.digest import ENGINES_OWN, attributes_of
from neuroevo.compiler.flow import dispatch
from neuroevo.compiler.library import dicts
from neuroevo.compiler.library.primitives import Model, Unboxed
from neuroevo.compiler.outside import Method, lift
from neuroevo.compiler.translation import Translation
from neuroevo.compiler.types import Fixed, Reference, Scalar, Static
from neuroevo.compiler.values import TRUE, UNBOUND, Marker, Value, fixed, static
from neuroevo.compiler.variables import assign_outside, is_assigned, read_assigned


class Super:
    """Marks a `Fixed` value as what `super()` gives: (the object, the class after which to look)."""


def get_attribute(tr: Translation, holder: Value, name: str) -> Value:
    return dispatch(tr, holder, lambda case: _get(tr, case, name))


def _get(tr: Translation, holder: Value, name: str) -> Value:
    held = holder.type
    cls = class_of(holder)
    if isinstance(held, Static):
        return _of_outside(tr, holder, held.thing, name)
    if cls is Super:
        return _of_super(tr, holder, name)
    if not tr.frame.is_library and (isinstance(held, Scalar) or issubclass(cls, Model | Unboxed)):
        _need_public(tr, holder, name)
    if name == "_replace" and hasattr(cls, "_fields"):
        return fixed([static(dataclasses.replace), holder], Method)
    if isinstance(held, Fixed) and name in field_names(cls):
        return holder.items[field_names(cls).index(name)]

    member = class_member(cls, name)
    if member is MISSING and isinstance(holder.constant, str) and hasattr(str, name):
        return static(getattr(holder.constant, name))
    if not isinstance(held, Reference) or isinstance(member, property):
        return _of_class(tr, holder, name, member)
    _note_early_read(tr, holder, name)

    def own_or_inherited(case: Value) -> Value:
        return _of_class(tr, holder, name, member) if case.type == UNBOUND.type else case

    return dispatch(tr, heap.get_field(tr, holder, name), own_or_inherited)


def field_names(cls: type) -> tuple[str, ...]:
    """Returns the names of a `Fixed` value's items."""
    if issubclass(cls, Unboxed):
        return tuple(cls.__dataclass_fields__)
    return getattr(cls, "_fields", ())


def _need_public(tr: Translation, holder: Value, name: str) -> None:
    """Keeps the library's own fields from the game, and names what the library lacks."""
    real_classes = python_classes(holder)
    if not any(hasattr(real, name) for real in real_classes):
        tr.stop(f"There is no `{name}` in {name_of(holder)}.")


def _of_class(tr: Translation, holder: Value, name: str, member: Any) -> Value:
    """Returns a member of a value's class, as the value sees it."""
    if member is MISSING or type(member).__name__ == "member_descriptor":
        if any(hasattr(real, name) for real in python_classes(holder)) and member is MISSING:
            tr.refuse(f"`.{name}` of {name_of(holder)} is not compiled. Write it out with loops and arithmetic.")
        tr.stop(f"There is no `{name}` in {name_of(holder)}.")
    if isinstance(member, property):
        return tr.call(static(member.fget), [holder])
    if isinstance(member, staticmethod):
        return static(member.__func__)
    if isinstance(member, classmethod):
        return fixed([static(member.__func__), static(class_of(holder))], Method)
    if isinstance(member, FunctionType):
        return fixed([static(member), holder], Method)
    if isinstance(member, cached_property) or (hasattr(member, "__get__") and not isinstance(member, Enum)):
        tr.refuse(f"`{name}` is a {type(member).__name__}, which is not compiled. Use a plain method or property.")
    return lift(tr, member)


def _of_super(tr: Translation, proxy: Value, name: str) -> Value:
    holder, after = proxy.items

    def inherited(case: Value) -> Value:
        member = class_member(class_of(case), name, after.constant)
        if member is MISSING and name == "__init__":
            return static(object.__init__)
        return _of_class(tr, case, name, member)

    return dispatch(tr, holder, inherited)


def _of_outside(tr: Translation, holder: Value, thing: Any, name: str) -> Value:
    if thing is Marker.OPAQUE:
        tr.refuse(f"Compiled code cannot look into {name_of(holder)}. Use numbers, tuples or fixed strings.")
    namespace = vars(thing) if isinstance(thing, ModuleType) else thing
    if is_assigned(tr, namespace, name):
        return read_assigned(tr, namespace, name)
    if (
        thing is dict and name == "fromkeys"
    ):  # Each reading gives a new object, so it has no place among the replacements.
        return static(dicts.from_keys)
    tr.constant_names.add(name)
    if name in ENGINES_OWN and hasattr(thing, "compiled_play"):
        tr.refuse(f"`{name}` of the scenario is the engine's own, and compiled code cannot read it.")

    if not isinstance(thing, type | ModuleType):
        member = class_member(type(thing), name)
        is_own = name in attributes_of(thing) and not isinstance(member, property)
        if member is not MISSING and not is_own and not isinstance(member, Enum):
            return _of_class(tr, holder, name, member)
        if not is_own and class_member(type(thing), "__getattr__") is not MISSING:
            tr.refuse("`__getattr__` is not compiled. Use plain attributes.")
        is_computed = hasattr(type(thing), name) and not callable(getattr(type(thing), name))
        if not is_own and is_computed and not is_translated(type(thing)) and not isinstance(thing, np.dtype | Enum):
            tr.refuse(f"`.{name}` of {name_of(holder)} is not compiled. Read it in `__init__`, and keep it in `self`.")
    try:
        found = getattr(thing, name)
    except AttributeError:
        tr.stop(f"There is no `{name}` in {name_of(holder)}.")
    return lift(tr, found)


def set_attribute(tr: Translation, holder: Value, name: str, value: Value, directly: bool = False) -> None:
    """Assigns an attribute. `directly` is as through `object.__setattr__`, which even a frozen dataclass allows."""
    dispatch(tr, holder, lambda case: _set(tr, case, name, value, directly))


def _set(tr: Translation, holder: Value, name: str, value: Value, directly: bool) -> None:
    cls: Any = class_of(holder)
    member = class_member(cls, name)
    if isinstance(member, property) and member.fset:
        tr.call(static(member.fset), [holder, value])
        return
    is_frozen = hasattr(cls, "__dataclass_params__") and cls.__dataclass_params__.frozen and not directly
    is_librarys = issubclass(cls, Model) and not tr.frame.is_library
    lacks_slot = not cls.__dictoffset__ and not hasattr(cls, name)
    if (
        isinstance(member, property)
        or is_frozen
        or is_librarys
        or lacks_slot
        or isinstance(holder.type, Fixed | Scalar)
    ):
        tr.stop(f"`{name}` of {name_of(holder)} cannot be assigned.")

    if isinstance(holder.type, Static):
        thing = holder.type.thing
        if isinstance(thing, ModuleType):
            assign_outside(tr, vars(thing), name, value)
        elif is_translated(cls) and cls.__setattr__ is object.__setattr__:
            assign_outside(tr, thing, name, value)
        else:
            tr.refuse(f"Assigning `{name}` here would carry over into the next episode. Keep it in a variable.")
        return
    heap.set_field(tr, holder, name, value)
    if any(made.leaf == holder.leaf for made in tr.constructing):
        tr.variables[None, holder.leaf, name] = TRUE


def _is_surely_set(tr: Translation, made: Value, name: str) -> bool:
    return tr.variables.get((None, made.leaf, name), UNBOUND).type == TRUE.type


def _note_early_read(tr: Translation, holder: Value, name: str) -> None:
    """Records that a field may be unbound, if an `__init__` that has yet to set it is running."""
    site = heap.site_of(holder)
    for made in tr.constructing:
        if heap.site_of(made) is site and name in site.fields and not _is_surely_set(tr, made, name):
            site.widen(name, UNBOUND.type)


def note_unset_fields(tr: Translation, made: Value) -> None:
    """Records that the fields which an `__init__` has not set may be unbound. No others are checked when read."""
    for name in list(heap.site_of(made).fields):
        if not _is_surely_set(tr, made, name):
            heap.site_of(made).widen(name, UNBOUND.type)
        tr.variables.pop((None, made.leaf, name), None)
