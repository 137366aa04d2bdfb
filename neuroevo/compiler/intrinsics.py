"""Python's functions that the compiler translates itself, since they deal in types and attributes."""

import dataclasses
import operator
from collections.abc import Callable, Sequence
from types import SimpleNamespace, UnionType
from typing import Any

import numpy as np

from neuroevo.compiler import heap, numbers, operators
from neuroevo.compiler.attributes import Super, get_attribute, note_unset_fields, set_attribute
from neuroevo.compiler.classes import class_of, python_classes
from neuroevo.compiler.flow import dispatch
from neuroevo.compiler.library import dicts, primitives
from neuroevo.compiler.outside import lift
from neuroevo.compiler.translation import Translation
from neuroevo.compiler.types import Reference, Static
from neuroevo.compiler.values import UNBOUND, UNKNOWN, Value, fixed, number, static
from neuroevo.compiler.variables import is_assigned, read_name

INTRINSICS: dict[int, Callable[..., Value | None]] = {}
"""By the id of the function that each translates."""


def translates(*functions: Any) -> Callable[[Any], Any]:
    def register(handler: Any) -> Any:
        INTRINSICS.update(dict.fromkeys(map(id, functions), handler))
        return handler

    return register


def _known(tr: Translation, value: Value) -> Any:
    if value.constant is UNKNOWN:
        tr.refuse("This argument must be a constant in compiled code.")
    return value.constant


_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and_", "or_", "xor")
for _operation in (*numbers.COMPARISONS, *(getattr(operator, name) for name in _ARITHMETIC)):
    translates(_operation)(lambda tr, left, right, operation=_operation: _checked(tr, operation, left, right))
for _unary in (abs, operator.neg, operator.invert):
    translates(_unary)(lambda tr, value, operation=_unary: operators.unary(tr, operation, value))
translates(len)(operators.length)
translates(operator.index)(operators.as_index)
translates(object.__init__)(lambda _tr: None)


def _checked(tr: Translation, operation: Any, left: Value, right: Value) -> Value:
    """Applies an operator with its check for overflow, even where whole numbers would wrap."""
    if numbers.is_number(left.type) and numbers.is_number(right.type):
        return numbers.binary(tr, operation, left, right)
    return operators.binary(tr, operation, left, right)


@translates(isinstance)
def _isinstance(tr: Translation, value: Value, classes: Value) -> Value:
    wanted = _known(tr, classes)
    if not isinstance(wanted, type | tuple | UnionType):
        tr.stop("isinstance takes a class.")

    def test(case: Value) -> Value:
        answers = {issubclass(cls, wanted) for cls in python_classes(case)}
        if len(answers) > 1:
            tr.refuse(numbers.AMBIGUOUS)
        return number(answers.pop() or (tr.frame.is_library and issubclass(class_of(case), wanted)))

    return dispatch(tr, value, test)


@translates(type)
def _type(tr: Translation, value: Value) -> Value:
    def of_case(case: Value) -> Value:
        if len(python_classes(case)) > 1:
            tr.refuse(numbers.AMBIGUOUS)
        return static(python_classes(case)[0])

    return dispatch(tr, value, of_case)


@translates(super)
def _super(tr: Translation, after: Value | None = None, holder: Value | None = None) -> Value:
    first_parameter = tr.frame.definition.syntax.parameter_names[0]
    return fixed([holder or read_name(tr, first_parameter), after or read_name(tr, "__class__")], Super)


@translates(getattr)
def _getattr(tr: Translation, holder: Value, name: Value, default: Value | None = None) -> Value:
    if default is not None:
        tr.refuse("getattr with a default is not compiled. Always set the attribute, if need be to None.")
    return get_attribute(tr, holder, _known(tr, name))


@translates(setattr)
def _setattr(tr: Translation, holder: Value, name: Value, value: Value) -> None:
    set_attribute(tr, holder, _known(tr, name), value)


@translates(object.__setattr__)
def _setattr_directly(tr: Translation, holder: Value, name: Value, value: Value) -> None:
    set_attribute(tr, holder, _known(tr, name), value, directly=True)


@translates(hasattr)
def _hasattr(tr: Translation, holder: Value, name: Value) -> Value:
    wanted = _known(tr, name)

    def test(case: Value) -> Value:
        if isinstance(case.type, Static):
            if is_assigned(tr, case.type.thing, wanted):
                tr.refuse(f"Whether `{wanted}` is set depends on earlier episodes. Set it at the start of `play`.")
            return number(hasattr(case.type.thing, wanted))
        cls = python_classes(case)[0]
        is_slot = type(getattr(cls, wanted, None)).__name__ == "member_descriptor"
        if cls is class_of(case) and isinstance(case.type, Reference) and (is_slot or not hasattr(cls, wanted)):
            return dispatch(tr, heap.get_field(tr, case, wanted), lambda field: number(field.type != UNBOUND.type))
        return number(hasattr(cls, wanted))

    return dispatch(tr, holder, test)


@translates(SimpleNamespace)
def _namespace(tr: Translation, /, **fields: Value) -> Value:
    made = heap.new_object(tr, tr.site(primitives.Namespace, tr.here))
    tr.constructing.append(made)
    for name, value in fields.items():
        set_attribute(tr, made, name, value)
    tr.constructing.pop()
    note_unset_fields(tr, made)
    return made


@translates(dataclasses.replace)
def _replace(tr: Translation, original: Value, /, **changes: Value) -> Value:
    """Also stands for a named tuple's `_replace`."""

    def rebuilt(case: Value) -> Value:
        cls: Any = python_classes(case)[0]
        if not hasattr(cls, "_fields") and not dataclasses.is_dataclass(cls):
            tr.stop("`replace` takes a dataclass.")
        names = getattr(cls, "_fields", None) or [field.name for field in dataclasses.fields(cls) if field.init]
        kept = {name: get_attribute(tr, case, name) for name in names if name not in changes}
        return tr.call(static(cls), [], kept | changes)

    return dispatch(tr, original, rebuilt)


def new_dict(tr: Translation, pairs: Sequence[tuple[Value, Value]]) -> Value:
    """Returns a dict. While its keys are names that never change, it is an object with a field for each."""
    keys = tuple(key.constant for key, _ in pairs)
    if not dicts.suits_record(keys) or tr.here in tr.decisions.general_dicts:
        return tr.call(static(dicts.dict_of), [fixed([fixed(pair) for pair in pairs])])
    made = heap.new_object(tr, tr.site(dicts.record_class(keys), tr.here))
    for key, value in pairs:
        heap.set_field(tr, made, dicts.FIELD_PREFIX + key.constant, value)
    return made


@translates(dict)
def _dict(tr: Translation, source: Value | None = None, /, **named: Value) -> Value:
    made = new_dict(tr, [(lift(tr, name), value) for name, value in named.items()])
    if source is None:
        return made
    return tr.call(static(dicts.merged if named else dicts.copy_of), [source, made] if named else [source])


@translates(np.dtype)
def _dtype(tr: Translation, kind: Value) -> Value:
    return static(np.dtype(_known(tr, kind)))
