"""Translates the primitives that the library is built from. library/primitives.py says what each does."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from neuroevo.compiler import heap, numbers, operators
from neuroevo.compiler.calls import Generator
from neuroevo.compiler.classes import MISSING, class_member, class_of, name_of
from neuroevo.compiler.flow import dispatch, dispatch_all
from neuroevo.compiler.intrinsics import new_dict, translates
from neuroevo.compiler.library import primitives
from neuroevo.compiler.library.arrays import Array
from neuroevo.compiler.library.primitives import NOTHING, Buffer
from neuroevo.compiler.port import Severity
from neuroevo.compiler.translation import Translation
from neuroevo.compiler.types import FAMILIES, FLOAT, Fixed, Reference, Scalar, Type
from neuroevo.compiler.values import NONE, UNKNOWN, Value, fixed, number, scalar, static


@translates(primitives.dict_from_pairs)
def _dict_from_pairs(tr: Translation, pairs: Value) -> Value:
    return new_dict(tr, [(pair.items[0], pair.items[1]) for pair in pairs.items])


@translates(primitives.make_general)
def _make_general(tr: Translation, record: Value) -> None:
    heap.need_changeable(tr, record)
    origins = heap.site_of(record).origins
    tr.outdated |= not origins <= tr.decisions.general_dicts
    tr.decisions.general_dicts |= origins
    tr.stop(heap.CHANGES_CONSTANT, Severity.FORBIDDEN)  # Only a constant is still a record in the next pass.


@translates(primitives.need)
def _need(tr: Translation, condition: Value, text: Value) -> None:
    tr.need(operators.truth(tr, condition), text.constant)


@translates(primitives.refuse)
def _refuse(tr: Translation, text: Value) -> None:
    tr.refuse(text.constant)


@translates(primitives.present)
def _present(tr: Translation, value: Value) -> Value:
    return dispatch(tr, value, lambda case: tr.stop("There are no items.") if case.is_static(NOTHING) else case)


@translates(primitives.holds_numbers)
def _holds_numbers(tr: Translation, sequence: Value, some_floats: Value) -> Value:
    if not isinstance(sequence.type, Reference):
        return number(False)
    held = heap.site_of(heap.get_field(tr, sequence, "items")).fields.get(heap.ITEM, FLOAT)
    has_floats = any(member.variant is float for member in held.members)
    return number(numbers.is_number(held) and (has_floats or not some_floats.constant))


@translates(primitives.is_known)
def _is_known(_tr: Translation, value: Value) -> Value:
    return number(value.constant is not UNKNOWN)


@translates(primitives.is_short_tuple)
def _is_short_tuple(tr: Translation, value: Value) -> Value:
    return dispatch(tr, value, lambda case: number(operators.is_tuple(case)))


@translates(primitives.is_generator)
def _is_generator(_tr: Translation, value: Value) -> Value:
    return number(class_of(value) is Generator)


@translates(primitives.runs_users_code)
def _runs_users_code(_tr: Translation, value: Value) -> Value:
    def runs(held: Type) -> bool:
        if not (isinstance(held, Fixed) and isinstance(held.cls, Generator)):
            return False
        definition = held.cls.definition
        return (
            not definition.is_library or definition.origin.__name__ in ("map", "filter") or any(map(runs, held.items))
        )

    return number(runs(value.type))


@translates(primitives.has_method)
def _has_method(tr: Translation, value: Value, name: Value) -> Value:
    return dispatch(tr, value, lambda case: number(class_member(class_of(case), name.constant) not in (MISSING, None)))


@translates(primitives.is_same_object)
def _is_same_object(tr: Translation, first: Value, second: Value) -> Value:
    def compare(cases: list[Value]) -> Value:
        return operators.identical(tr, *cases) if isinstance(cases[0].type, Reference) else number(False)

    if not any(isinstance(member, Reference) for member in first.type.members):
        return number(False)
    return dispatch_all(tr, [first, second], compare)


@translates(primitives.may_be_numpy)
def _may_be_numpy(_tr: Translation, value: Value) -> Value:
    return number(any(issubclass(kind, np.generic) for kind in numbers.kinds_of(value)))


@translates(primitives.may_be_python)
def _may_be_python(_tr: Translation, value: Value) -> Value:
    return number(not all(issubclass(kind, np.generic) for kind in numbers.kinds_of(value)))


@translates(primitives.each)
def _each(tr: Translation, function: Value, *tuples: Value) -> Value:
    if not all(map(operators.is_tuple, tuples)):
        tr.refuse("Compiled code needs a tuple here, written out as in (rows, columns).")
    return fixed([tr.call(function, items) for items in zip(*(one.items for one in tuples), strict=True)])


@translates(primitives.wrapped)
def _wrapped(_tr: Translation, value: Value) -> Value:
    return value


@translates(primitives.bits_of)
def _bits_of(tr: Translation, value: Value) -> Value:
    return scalar(int, tr.code.compute(f"bitcast double {value.leaf} to i64"))


@translates(primitives.address_of)
def _address_of(tr: Translation, value: Value) -> Value:
    return scalar(int, tr.code.compute(f"ptrtoint ptr {value.leaf} to i64"))


@translates(primitives.text_hash)
def _text_hash(tr: Translation, text: Value) -> Value:
    return heap.get_field(tr, text, "hash")


@translates(primitives.cast)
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


@translates(primitives.result_type)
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


@translates(primitives.buffer)
def _buffer(tr: Translation, count: Value) -> Value:
    return heap.new_buffer(tr, tr.site(Buffer, tr.here), count.leaf)


@translates(primitives.memory)
def _memory(tr: Translation, dtype: Value, count: Value) -> Value:
    return heap.new_buffer(tr, heap.memory_site(tr, dtype.constant), count.leaf)


@translates(primitives.item_type)
def _item_type(_tr: Translation, memory: Value) -> Value:
    variant: Any = memory.type.variant
    return static(variant[1])


@translates(primitives.grown)
def _grown(tr: Translation, old: Value, used: Value, count: Value) -> Value:
    return heap.grown_buffer(tr, old, used.leaf, count.leaf)


@translates(primitives.without_first)
def _without_first(tr: Translation, buffer: Value) -> Value:
    return Value(buffer.type, (heap.item_address(tr, buffer, "1"),))


def _call_c(pure: bool, tr: Translation, name: Value, kind: Value, *arguments: Value) -> Value:
    result = Scalar([kind.constant])
    listed = [(argument.type.layout[0], argument.leaf) for argument in arguments]
    return Value(result, (tr.code.call(name.constant, result.layout[0], listed, pure),))


translates(primitives.call_c)(partial(_call_c, False))


@translates(primitives.libm)
def _libm(tr: Translation, name: Value, *arguments: Value) -> Value:
    floats = [_cast(tr, static(float), argument) for argument in arguments]
    return _call_c(True, tr, name, static(float), *floats)


@translates(primitives.port)
def _port(tr: Translation) -> Value:
    site = tr.site(Buffer, "port")
    site.widen(heap.ITEM, FLOAT)
    return Value(Reference(site), ("%port",))


@translates(primitives.suspend)
def _suspend(tr: Translation) -> Value:
    outcome = tr.code.compute("call i8 @llvm.coro.suspend(token none, i1 false)")
    resumed = tr.code.new_block()
    tr.code.do(f"switch i8 {outcome}, label %leave [i8 0, label %{resumed.name}]")
    tr.code.block = resumed
    return NONE
