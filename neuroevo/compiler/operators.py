"""Operators, truth, subscripts and iteration, on values of any type."""

import operator
from collections.abc import Callable, Sequence
from enum import Enum
from functools import partial
from typing import Any

import numpy as np

from neuroevo.compiler import heap, numbers
from neuroevo.compiler.calls import Generator, run_generator
from neuroevo.compiler.classes import MISSING, class_member, class_of, name_of, python_classes
from neuroevo.compiler.code import Literal, literal
from neuroevo.compiler.digest import is_users
from neuroevo.compiler.flow import dispatch, dispatch_all, select
from neuroevo.compiler.library import builtin_functions, ranges, sequences
from neuroevo.compiler.library.primitives import Buffer, Model, Unboxed
from neuroevo.compiler.numbers import COMPARISONS, Operator, is_number
from neuroevo.compiler.outside import lift
from neuroevo.compiler.translation import Translation
from neuroevo.compiler.types import INT, Fixed, Reference, Scalar, Static
from neuroevo.compiler.values import FALSE, OPAQUE, TRUE, UNKNOWN, Marker, Value, fixed, number, scalar, static

_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
FEW_ITEMS = 4
OUT_OF_RANGE = "An index is out of range."


def is_tuple(value: Value) -> bool:
    """Whether a value is a tuple whose length is known."""
    return isinstance(value.type, Fixed) and value.type.is_tuple


def plain(tr: Translation, value: Value) -> Value:
    """Returns the number or string that a member of an IntEnum or a StrEnum counts as, and anything else as it is."""
    thing = value.constant if isinstance(value.type, Static) else None
    return lift(tr, thing.value) if isinstance(thing, Enum) and isinstance(thing, int | float | str) else value


def special(tr: Translation, value: Value, name: str, *arguments: Value) -> Value | None:
    """Calls a special method of a value that is no union, or returns None if it has none."""
    method = class_member(class_of(value), name)
    if method is MISSING or method is None:
        return None
    return tr.call(static(method), [value, *arguments])


def _unsupported(tr: Translation, what: str, *operands: Value) -> Any:
    text = f"{what} is not compiled for {' and '.join(map(name_of, operands))}."
    if any(operand.is_static(None) for operand in operands):
        tr.stop(text)
    tr.refuse(f"{text} Use numbers, lists, tuples, dicts, arrays or classes of your own.")


def binary(tr: Translation, operation: Operator, left: Value, right: Value, in_place: bool = False) -> Value:
    if is_number(left.type) and is_number(right.type):
        return numbers.binary(tr, operation, left, right, tr.frame.wraps)

    def apply(cases: list[Value]) -> Value:
        return _binary(tr, operation, plain(tr, cases[0]), plain(tr, cases[1]), in_place)

    return dispatch_all(tr, [left, right], apply, lambda held: not is_number(held))


def _binary(tr: Translation, operation: Operator, left: Value, right: Value, in_place: bool) -> Value:
    if is_number(left.type) and is_number(right.type):
        return numbers.binary(tr, operation, left, right)
    if operation is operator.or_ and isinstance(right.constant, type):
        return fixed([left, right])  # `isinstance` takes this as it takes `int | float`.
    known = _folded(tr, operation, left, right)
    if known is not None:
        return known
    if left.is_static(Marker.OPAQUE) or right.is_static(Marker.OPAQUE):
        return OPAQUE if operation is operator.add else _unsupported(tr, "This operator", left, right)
    # A game may add to a tuple in a loop, so only the library's sums keep a known length.
    if class_of(left) is class_of(right) is tuple and operation is operator.add and tr.frame.is_library:
        return fixed(left.items + right.items)
    _refuse_implicit_array(tr, operation, left, right)

    name = operation.__name__.strip("_")
    attempts = [(left, f"__{name}__", right), (right, f"__{_MIRRORED.get(name, 'r' + name)}__", left)]
    if in_place:
        attempts.insert(0, (left, f"__i{name}__", right))
    return _first_implemented(tr, attempts, partial(_by_default, tr, operation, left, right))


def _folded(tr: Translation, operation: Operator, left: Value, right: Value) -> Value | None:
    """Returns the result on two known strings, tuples, dtypes or members of plain enums."""
    constants = left.constant, right.constant
    for constant in constants:
        has_own_operator = class_member(type(constant), f"__{operation.__name__.strip('_')}__") is not MISSING
        if constant is UNKNOWN or (has_own_operator and type(constant) is not tuple):
            return None
    try:
        result = operation(*constants)
    except (ArithmeticError, TypeError, ValueError):
        return None
    if isinstance(result, tuple):
        return fixed([lift(tr, item) for item in result]) if len(result) <= sequences.LONGEST_FIXED_TUPLE else None
    return lift(tr, result)


def _refuse_implicit_array(tr: Translation, operation: Operator, left: Value, right: Value) -> None:
    """Refuses a numpy number with a list or tuple, which numpy turns into an array and Python's numbers do not."""
    for one, other in ((left, right), (right, left)):
        kinds = [kind for kind in numbers.kinds_of(one) if issubclass(kind, np.generic)]
        if not kinds or is_number(other.type) or not _is_sequence(other):
            continue
        repeats = operation is operator.mul and all(issubclass(kind, np.integer) for kind in kinds)
        has_own_say = other is left and is_users(class_of(other).__module__)
        if not repeats and not has_own_say:
            tr.refuse("numpy would turn this list or tuple into an array. Use np.array(), or float() on the number.")


def _is_sequence(value: Value) -> bool:
    cls = python_classes(value)[0]
    return hasattr(cls, "__len__") and hasattr(cls, "__getitem__") and not issubclass(cls, np.ndarray | str | dict)


def _first_implemented(
    tr: Translation, attempts: Sequence[tuple[Value, str, Value]], otherwise: Callable[[], Value]
) -> Value:
    """Tries special methods in turn, until one does not return NotImplemented."""
    if not attempts:
        return otherwise()
    holder, name, other = attempts[0]
    result = None if is_number(holder.type) else special(tr, holder, name, other)

    def unless_declined(case: Value) -> Value:
        return _first_implemented(tr, attempts[1:], otherwise) if case.is_static(NotImplemented) else case

    if result is not None and Static(NotImplemented) not in result.type.members:
        return result
    return dispatch(tr, result or static(NotImplemented), unless_declined)


def _by_default(tr: Translation, operation: Operator, left: Value, right: Value) -> Value:
    if operation is operator.ne:
        return scalar(bool, numbers.negation(tr, truth(tr, binary(tr, operator.eq, left, right))))
    if operation is not operator.eq:
        return _unsupported(tr, "This comparison" if operation in COMPARISONS else "This operator", left, right)  # type: ignore[no-any-return]
    for one, other in ((left, right), (right, left)):
        compares_itself = isinstance(one.type, Static) and _defines_equality(type(one.type.thing))
        if compares_itself and one.constant is not None and not other.is_static(None):
            _unsupported(tr, "This comparison", left, right)
    if is_number(left.type) or is_number(right.type) or isinstance(left.type, Fixed) or isinstance(right.type, Fixed):
        return FALSE
    return identical(tr, left, right)


def _defines_equality(cls: type) -> bool:
    return any("__eq__" in vars(base) for base in cls.__mro__[:-1])


def identical(tr: Translation, left: Value, right: Value) -> Value:
    return dispatch_all(tr, [left, right], lambda cases: _identical(tr, *cases))


def _identical(tr: Translation, left: Value, right: Value) -> Value:
    if left.type.variant != right.type.variant:
        return FALSE
    if isinstance(left.type, Static) and not left.is_static(Marker.OPAQUE):
        return TRUE
    if isinstance(left.type, Reference):
        if isinstance(left.leaf, Literal) and isinstance(right.leaf, Literal):
            return number(left.leaf == right.leaf)
        return scalar(bool, tr.code.compute(f"icmp eq ptr {left.leaf}, {right.leaf}"))
    if {*numbers.kinds_of(left), *numbers.kinds_of(right)} == {bool}:
        return numbers.binary(tr, operator.eq, left, right)
    tr.refuse(f"`is` is not compiled for {name_of(left)}. Use ==, or compare positions in their list.")


def unary(tr: Translation, operation: Operator, value: Value) -> Value:
    def apply(case: Value) -> Value:
        case = plain(tr, case)
        if isinstance(case.type, Scalar):
            return numbers.unary(tr, operation, case)
        return special(tr, case, f"__{operation.__name__}__") or _unsupported(tr, "This operator", case)

    return dispatch(tr, value, apply)


def truth(tr: Translation, value: Value) -> str:
    """Returns whether a value counts as true, as a leaf."""

    def test(case: Value) -> Value:
        if isinstance(case.type, Scalar):
            return scalar(bool, numbers.truth(tr, case))
        if case.is_static(Marker.OPAQUE):
            _unsupported(tr, "A test", case)
        verdict = special(tr, case, "__bool__") or special(tr, case, "__len__")
        if verdict is not None:
            return scalar(bool, truth(tr, verdict))
        return number(bool(case.constant)) if isinstance(case.type, Static) else TRUE

    return dispatch(tr, value, test).leaf


def length(tr: Translation, value: Value) -> Value:
    def measure(case: Value) -> Value:
        if is_tuple(case):
            return number(len(case.items))
        if isinstance(case.constant, type(Enum)):
            return number(len(case.constant))
        return special(tr, case, "__len__") or _unsupported(tr, "len()", case)

    return dispatch(tr, value, measure)


def contains(tr: Translation, container: Value, item: Value) -> Value:
    def search(case: Value) -> Value:
        if case.constant is not UNKNOWN and isinstance(item.constant, str) and isinstance(case.constant, str | tuple):
            return number(item.constant in case.constant)
        found = special(tr, case, "__contains__", item) or tr.call(static(builtin_functions.holds), [case, item])
        return scalar(bool, truth(tr, found))

    return dispatch(tr, container, search)


def as_index(tr: Translation, value: Value) -> Value:
    """Returns a whole number as Python's int, as `operator.index` does."""

    def convert(case: Value) -> Value:
        case = plain(tr, case)
        if not isinstance(case.type, Scalar) or case.type.is_real or case.type.kinds == {np.bool_}:
            tr.stop(f"A whole number is needed here, and not {name_of(case)}.")
        return scalar(int, numbers.converted(tr, case, INT))

    return dispatch(tr, value, convert)


def get_item(tr: Translation, container: Value, index: Value) -> Value:
    def get(case: Value) -> Value:
        if class_of(case) is Buffer:
            return heap.get_item(tr, case, index.leaf)
        if is_tuple(case) and class_member(class_of(case), "__getitem__") is MISSING:
            return dispatch(tr, index, lambda one: _of_tuple(tr, case, one))
        if isinstance(case.constant, str | type(Enum)) and _constant_index(index) is not UNKNOWN:
            try:
                return lift(tr, case.constant[_constant_index(index)])
            except (LookupError, TypeError):
                tr.stop(OUT_OF_RANGE)
        return special(tr, case, "__getitem__", index) or _unsupported(tr, "Indexing", case)

    return dispatch(tr, container, get)


def _constant_index(index: Value) -> Any:
    if isinstance(index.type, Fixed) and index.type.cls is ranges.Slice:
        bounds = fixed(index.items).constant
        return UNKNOWN if bounds is UNKNOWN else slice(*bounds)
    return index.constant


def _of_tuple(tr: Translation, container: Value, index: Value) -> Value:
    items = container.items
    if class_of(index) is ranges.Slice:
        if _constant_index(index) is UNKNOWN:
            return get_item(tr, tr.call(static(sequences.long_tuple), [container]), index)
        return fixed(items[_constant_index(index)])
    position = as_index(tr, index).leaf
    if isinstance(position, Literal) or not items:
        tr.need(literal(bool(items) and -len(items) <= position.value < len(items), "i1"), OUT_OF_RANGE)  # type: ignore[attr-defined]
        return items[position.value]  # type: ignore[attr-defined]
    checked = tr.call(static(ranges.position_in), [scalar(int, position), number(len(items))])
    return select(tr, checked.leaf, items)


def set_item(tr: Translation, container: Value, index: Value, value: Value) -> None:
    def put(case: Value) -> None:
        if class_of(case) is Buffer:
            heap.set_item(tr, case, index.leaf, value)
        elif special(tr, case, "__setitem__", index, value) is None:
            _unsupported(tr, "Assigning an item", case)

    dispatch(tr, container, put)


def delete_item(tr: Translation, container: Value, index: Value) -> None:
    dispatch(tr, container, lambda case: special(tr, case, "__delitem__", index) or _unsupported(tr, "del", case))


def iterate(tr: Translation, iterable: Value, body: Callable[[Value], None]) -> None:
    """Translates a loop that gives each item to `body`."""
    dispatch(tr, iterable, lambda case: _iterate(tr, case, body))


def _iterate(tr: Translation, iterable: Value, body: Callable[[Value], None]) -> None:
    cls = class_of(iterable)
    if cls is Generator:
        run_generator(tr, iterable, body)
    elif isinstance(iterable.constant, type(Enum)):
        _iterate(tr, fixed([static(member) for member in iterable.constant]), body)
    elif is_tuple(iterable) and _is_written_out(tr, iterable.items):
        for item in iterable.items:
            body(item)
    else:
        iterator = special(tr, iterable, "__iter__")
        if iterator is None or class_of(iterator.cases[0]) is cls:
            if not issubclass(cls, Model | Unboxed) and class_member(cls, "__getitem__") is not MISSING:
                tr.refuse(f"To loop over {name_of(iterable)}, give it an `__iter__` that yields its items.")
            _unsupported(tr, "A loop", iterable)
        assert iterator is not None
        iterate(tr, iterator, body)


def _is_written_out(tr: Translation, items: Sequence[Value]) -> bool:
    """Whether a loop's body is translated for each item, so that each keeps its type and its value."""
    if len(items) < 2 or (tr.frame.is_library and (not tr.frame.on_yield or len(items) <= FEW_ITEMS)):
        return True
    has_names = any(isinstance(item.constant, str) for item in items)
    are_alike = len({item.type.variant for item in items}) == 1
    return len(items) <= sequences.LONGEST_FIXED_TUPLE and (has_names or not are_alike)


def unpack(tr: Translation, value: Value, count: int) -> list[Value]:
    """Returns the items of a value that must have so many."""

    def as_tuple(case: Value) -> Value:
        if not is_tuple(case):
            case = tr.call(static(builtin_functions.indexable), [case])
        has_count = numbers.binary(tr, operator.eq, length(tr, case), number(count))
        tr.need(has_count.leaf, f"This does not have the {count} values that are needed.")
        return fixed([get_item(tr, case, number(index)) for index in range(count)])

    return dispatch(tr, value, as_tuple).items
