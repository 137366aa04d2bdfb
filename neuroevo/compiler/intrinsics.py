"""The functions that the compiler translates itself: the library's primitives, and some of Python's."""

import dataclasses
import operator
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from types import SimpleNamespace, UnionType
from typing import Any

import numpy as np

from neuroevo.compiler import heap, numbers, operators
from neuroevo.compiler.attributes import Super, get_attribute, note_unset_fields, set_attribute
from neuroevo.compiler.calls import Generator
from neuroevo.compiler.classes import MISSING, class_member, class_of, name_of, python_classes
from neuroevo.compiler.flow import dispatch, dispatch_all
from neuroevo.compiler.library import dicts, primitives
from neuroevo.compiler.library.arrays import Array
from neuroevo.compiler.library.primitives import NOTHING, Buffer
from neuroevo.compiler.outside import lift
from neuroevo.compiler.port import Severity
from neuroevo.compiler.translation import Translation
from neuroevo.compiler.types import FAMILIES, FLOAT, Fixed, Reference, Scalar, Static, Type
from neuroevo.compiler.values import NONE, UNBOUND, UNKNOWN, Value, fixed, number, scalar, static
from neuroevo.compiler.variables import is_assigned, read_name

INTRINSICS: dict[int, Callable[..., Value | None]] = {}
"""By the id of the function that each translates."""


def _translates(*functions: Any) -> Callable[[Any], Any]:
    def register(handler: Any) -> Any:
        INTRINSICS.update(dict.fromkeys(map(id, functions), handler))
        return handler

    return register


def _known(tr: Translation, value: Value) -> Any:
    if value.constant is UNKNOWN:
        tr.refuse("This argument must be a constant in compiled code.")
    return value.constant


for _operation in (*numbers.COMPARISONS, operator.add, operator.sub, operator.mul, operator.truediv, operator.pow):
    _translates(_operation)(lambda tr, left, right, operation=_operation: _checked(tr, operation, left, right))
for _operation in (operator.floordiv, operator.mod, operator.and_, operator.or_, operator.xor):
    _translates(_operation)(lambda tr, left, right, operation=_operation: _checked(tr, operation, left, right))
for _unary in (abs, operator.neg, operator.invert):
    _translates(_unary)(lambda tr, value, operation=_unary: operators.unary(tr, operation, value))
_translates(len)(operators.length)
_translates(operator.index)(operators.as_index)
_translates(object.__init__)(lambda _tr: None)


def _checked(tr: Translation, operation: Any, left: Value, right: Value) -> Value:
    """Applies an operator with its check for overflow, even where whole numbers would wrap."""
    if numbers.is_number(left.type) and numbers.is_number(right.type):
        return numbers.binary(tr, operation, left, right)
    return operators.binary(tr, operation, left, right)


@_translates(isinstance)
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


@_translates(type)
def _type(tr: Translation, value: Value) -> Value:
    def of_case(case: Value) -> Value:
        if len(python_classes(case)) > 1:
            tr.refuse(numbers.AMBIGUOUS)
        return static(python_classes(case)[0])

    return dispatch(tr, value, of_case)


@_translates(super)
def _super(tr: Translation, after: Value | None = None, holder: Value | None = None) -> Value:
    first_parameter = tr.frame.definition.syntax.parameter_names[0]
    return fixed([holder or read_name(tr, first_parameter), after or read_name(tr, "__class__")], Super)


@_translates(getattr)
def _getattr(tr: Translation, holder: Value, name: Value, default: Value | None = None) -> Value:
    if default is not None:
        tr.refuse("getattr with a default is not compiled. Always set the attribute, if need be to None.")
    return get_attribute(tr, holder, _known(tr, name))


@_translates(setattr)
def _setattr(tr: Translation, holder: Value, name: Value, value: Value) -> None:
    set_attribute(tr, holder, _known(tr, name), value)


@_translates(object.__setattr__)
def _setattr_directly(tr: Translation, holder: Value, name: Value, value: Value) -> None:
    set_attribute(tr, holder, _known(tr, name), value, directly=True)


@_translates(hasattr)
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


@_translates(SimpleNamespace)
def _namespace(tr: Translation, /, **fields: Value) -> Value:
    made = heap.new_object(tr, tr.site(primitives.Namespace, tr.here))
    tr.constructing.append(made)
    for name, value in fields.items():
        set_attribute(tr, made, name, value)
    tr.constructing.pop()
    note_unset_fields(tr, made)
    return made


@_translates(dataclasses.replace)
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


@_translates(dict)
def _dict(tr: Translation, source: Value | None = None, /, **named: Value) -> Value:
    made = new_dict(tr, [(lift(tr, name), value) for name, value in named.items()])
    if source is None:
        return made
    return tr.call(static(dicts.merged if named else dicts.copy_of), [source, made] if named else [source])


@_translates(primitives.dict_from_pairs)
def _dict_from_pairs(tr: Translation, pairs: Value) -> Value:
    return new_dict(tr, [(pair.items[0], pair.items[1]) for pair in pairs.items])


@_translates(primitives.make_general)
def _make_general(tr: Translation, record: Value) -> None:
    heap.need_changeable(tr, record)
    origins = heap.site_of(record).origins
    tr.outdated |= not origins <= tr.decisions.general_dicts
    tr.decisions.general_dicts |= origins
    tr.stop(heap.CHANGES_CONSTANT, Severity.FORBIDDEN)  # Only a constant is still a record in the next pass.


@_translates(primitives.need)
def _need(tr: Translation, condition: Value, text: Value) -> None:
    tr.need(operators.truth(tr, condition), text.constant)


@_translates(primitives.refuse)
def _refuse(tr: Translation, text: Value) -> None:
    tr.refuse(text.constant)


@_translates(primitives.present)
def _present(tr: Translation, value: Value) -> Value:
    return dispatch(tr, value, lambda case: tr.stop("There are no items.") if case.is_static(NOTHING) else case)


@_translates(primitives.holds_numbers)
def _holds_numbers(tr: Translation, sequence: Value, some_floats: Value) -> Value:
    if not isinstance(sequence.type, Reference):
        return number(False)
    held = heap.site_of(heap.get_field(tr, sequence, "items")).fields.get(heap.ITEM, FLOAT)
    has_floats = any(member.variant is float for member in held.members)
    return number(numbers.is_number(held) and (has_floats or not some_floats.constant))


@_translates(np.dtype)
def _dtype(tr: Translation, kind: Value) -> Value:
    return static(np.dtype(_known(tr, kind)))


@_translates(primitives.is_known)
def _is_known(_tr: Translation, value: Value) -> Value:
    return number(value.constant is not UNKNOWN)


@_translates(primitives.is_short_tuple)
def _is_short_tuple(tr: Translation, value: Value) -> Value:
    return dispatch(tr, value, lambda case: number(operators.is_tuple(case)))


@_translates(primitives.is_generator)
def _is_generator(_tr: Translation, value: Value) -> Value:
    return number(class_of(value) is Generator)


@_translates(primitives.runs_users_code)
def _runs_users_code(_tr: Translation, value: Value) -> Value:
    def runs(held: Type) -> bool:
        if not (isinstance(held, Fixed) and isinstance(held.cls, Generator)):
            return False
        definition = held.cls.definition
        return (
            not definition.is_library or definition.origin.__name__ in ("map", "filter") or any(map(runs, held.items))
        )

    return number(runs(value.type))


@_translates(primitives.has_method)
def _has_method(tr: Translation, value: Value, name: Value) -> Value:
    return dispatch(tr, value, lambda case: number(class_member(class_of(case), name.constant) not in (MISSING, None)))


@_translates(primitives.is_same_object)
def _is_same_object(tr: Translation, first: Value, second: Value) -> Value:
    def compare(cases: list[Value]) -> Value:
        return operators.identical(tr, *cases) if isinstance(cases[0].type, Reference) else number(False)

    if not any(isinstance(member, Reference) for member in first.type.members):
        return number(False)
    return dispatch_all(tr, [first, second], compare)


@_translates(primitives.may_be_numpy)
def _may_be_numpy(_tr: Translation, value: Value) -> Value:
    return number(any(issubclass(kind, np.generic) for kind in numbers.kinds_of(value)))


@_translates(primitives.may_be_python)
def _may_be_python(_tr: Translation, value: Value) -> Value:
    return number(not all(issubclass(kind, np.generic) for kind in numbers.kinds_of(value)))


@_translates(primitives.each)
def _each(tr: Translation, function: Value, *tuples: Value) -> Value:
    if not all(map(operators.is_tuple, tuples)):
        tr.refuse("Compiled code needs a tuple here, written out as in (rows, columns).")
    return fixed([tr.call(function, items) for items in zip(*(one.items for one in tuples), strict=True)])


@_translates(primitives.wrapped)
def _wrapped(_tr: Translation, value: Value) -> Value:
    return value


@_translates(primitives.bits_of)
def _bits_of(tr: Translation, value: Value) -> Value:
    return scalar(int, tr.code.compute(f"bitcast double {value.leaf} to i64"))


@_translates(primitives.address_of)
def _address_of(tr: Translation, value: Value) -> Value:
    return scalar(int, tr.code.compute(f"ptrtoint ptr {value.leaf} to i64"))


@_translates(primitives.text_hash)
def _text_hash(tr: Translation, text: Value) -> Value:
    return heap.get_field(tr, text, "hash")


@_translates(primitives.cast)
def _cast(tr: Translation, kind: Value, value: Value) -> Value:
    def convert(cases: list[Value]) -> Value:
        target = Scalar([cases[0].constant])
        given = operators.plain(tr, cases[1])
        if given.is_static(None):
            tr.stop("A number is needed here, and not None.")
        if not numbers.is_number(given.type):
            tr.refuse(f"A number is needed here, and not {name_of(given)}.")
        return Value(target, (numbers.converted(tr, given, target),))

    return dispatch_all(tr, [kind, value], convert, lambda held: not numbers.is_number(held))


def _samples(tr: Translation, value: Value) -> list[Any]:
    """Returns an example of each class of number, or of array, that a value may be. A dtype stands for an array."""
    samples: list[Any] = []
    for case in value.cases:
        case = operators.plain(tr, case)
        if isinstance(case.type, Scalar):
            samples += [kind(1) for kind in case.type.kinds]
        elif class_of(case) is Array:
            samples.append(np.ones(1, _item_type(tr, case.items[0]).constant))
        elif isinstance(case.constant, type | np.dtype):
            samples.append(np.ones(1, case.constant))
        elif isinstance(case.constant, str):
            samples.append(np.ones(1, np.dtype(case.constant)) if case.constant in np.sctypeDict else np.array(""))
        elif case.is_static(None):
            tr.stop("A number is needed here, and not None.")
        else:
            tr.refuse(f"Compiled arrays hold numbers, and not {name_of(case)}. Use a list.")
    return samples


@_translates(primitives.result_type)
def _result_type(tr: Translation, function: Value, *operands: Value) -> Value:
    def results(cases: Sequence[Value]) -> set[type]:
        found = set()
        for samples in product(*(_samples(tr, case) for case in cases)):
            try:
                found.add(np.asarray(function.constant(*samples)).dtype.type)
            except TypeError:
                continue
        return found

    def of_cases(cases: Sequence[Value]) -> Value:
        found = results(cases)
        if not found:
            tr.stop("numpy does not take numbers of this type here.")
        if len(found) > 1:
            tr.refuse(numbers.AMBIGUOUS)
        if not found <= FAMILIES.keys():
            tr.refuse(f"Arrays of {found.pop().__name__} are not compiled. Use float, int, bool or float32.")
        return static(found.pop())

    are_numbers = all(numbers.is_number(one.type) or len(one.cases) == 1 for one in operands)
    return of_cases(operands) if are_numbers and len(results(operands)) == 1 else dispatch_all(tr, operands, of_cases)


@_translates(primitives.buffer)
def _buffer(tr: Translation, count: Value) -> Value:
    return heap.new_buffer(tr, tr.site(Buffer, tr.here), count.leaf)


@_translates(primitives.memory)
def _memory(tr: Translation, dtype: Value, count: Value) -> Value:
    return heap.new_buffer(tr, heap.memory_site(tr, dtype.constant), count.leaf)


@_translates(primitives.item_type)
def _item_type(_tr: Translation, memory: Value) -> Value:
    variant: Any = memory.type.variant
    return static(variant[1])


@_translates(primitives.grown)
def _grown(tr: Translation, old: Value, used: Value, count: Value) -> Value:
    return heap.grown_buffer(tr, old, used.leaf, count.leaf)


@_translates(primitives.without_first)
def _without_first(tr: Translation, buffer: Value) -> Value:
    return Value(buffer.type, (heap.item_address(tr, buffer, "1"),))


def _call_c(pure: bool, tr: Translation, name: Value, kind: Value, *arguments: Value) -> Value:
    result = Scalar([kind.constant])
    listed = [(argument.type.layout[0], argument.leaf) for argument in arguments]
    return Value(result, (tr.code.call(name.constant, result.layout[0], listed, pure),))


_translates(primitives.call_c)(partial(_call_c, False))


@_translates(primitives.libm)
def _libm(tr: Translation, name: Value, *arguments: Value) -> Value:
    floats = [_cast(tr, static(float), argument) for argument in arguments]
    return _call_c(True, tr, name, static(float), *floats)


@_translates(primitives.port)
def _port(tr: Translation) -> Value:
    site = tr.site(Buffer, "port")
    site.widen(heap.ITEM, FLOAT)
    return Value(Reference(site), ("%port",))


@_translates(primitives.suspend)
def _suspend(tr: Translation) -> Value:
    outcome = tr.code.compute("call i8 @llvm.coro.suspend(token none, i1 false)")
    resumed = tr.code.new_block()
    tr.code.do(f"switch i8 {outcome}, label %leave [i8 0, label %{resumed.name}]")
    tr.code.block = resumed
    return NONE
