"""Arithmetic on single numbers, as Python and numpy do it.

The class of a result is found by trying the operation on a sample of each operand's class.
"""

import operator
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from neuroevo.compiler.code import Literal, literal
from neuroevo.compiler.flow import dispatch, dispatch_all
from neuroevo.compiler.library import arithmetic
from neuroevo.compiler.translation import Translation
from neuroevo.compiler.types import FAMILIES, Scalar, Type, Union
from neuroevo.compiler.values import UNKNOWN, Value, number, scalar, static

Operator = Callable[..., Any]

COMPARISONS: dict[Operator, tuple[str, str]] = {
    operator.eq: ("eq", "oeq"),
    operator.ne: ("ne", "une"),
    operator.lt: ("slt", "olt"),
    operator.le: ("sle", "ole"),
    operator.gt: ("sgt", "ogt"),
    operator.ge: ("sge", "oge"),
}
"""LLVM's name for each, on whole numbers and on floats."""
_ARITHMETIC: dict[Operator, str] = {operator.add: "add", operator.sub: "sub", operator.mul: "mul"}
_BITWISE: dict[Operator, str] = {operator.and_: "and", operator.or_: "or", operator.xor: "xor"}
_ON_BOOLS: dict[Operator, str] = {**_BITWISE, operator.add: "or", operator.mul: "and"}
_IN_LIBRARY: dict[Operator, tuple[Any, Any]] = {
    operator.floordiv: (arithmetic.whole_quotient, arithmetic.float_quotient),
    operator.mod: (arithmetic.whole_remainder, arithmetic.float_remainder),
    operator.pow: (arithmetic.whole_power, arithmetic.float_power),
    operator.lshift: (arithmetic.shifted_left, None),
    operator.rshift: (arithmetic.shifted_right, None),
}
"""The functions that do the longer operations, on whole numbers and on floats."""
TOO_LARGE = "A whole number is too large for its 64 bits, or for its numpy type."
AMBIGUOUS = (
    "The result depends on whether a number is Python's or numpy's, and here it can be either. "
    "Put float(), int() or bool() around the operands."
)


def is_number(held: Type) -> bool:
    return all(isinstance(member, Scalar) for member in held.members)


def kinds_of(value: Value) -> list[type]:
    return [kind for member in value.type.members if isinstance(member, Scalar) for kind in member.kinds]


def result_kinds(operation: Operator, *operands: Value) -> set[type]:
    """Returns the classes that an operation may give. It is empty if the operation raises for all of the operands'."""
    results = set()
    for kinds in product(*map(kinds_of, operands)):
        try:
            results.add(type(operation(*(kind(1) for kind in kinds))))
        except TypeError:
            continue
    return results


def _families(kinds: set[type]) -> set[type | None]:
    return {FAMILIES.get(kind) for kind in kinds}


def _one_type(tr: Translation, kinds: set[type]) -> Scalar:
    if not kinds:
        tr.stop("These numbers do not take this operator.")
    if len(_families(kinds)) > 1:
        tr.refuse(AMBIGUOUS)
    if None in _families(kinds):
        tr.refuse(f"This gives a number of type {kinds.pop().__name__}. Put float() or int() around the operands.")
    return Scalar(kinds)


def binary(tr: Translation, operation: Operator, left: Value, right: Value, wraps: bool = False) -> Value:
    """Applies an operator to two numbers. With `wraps`, whole numbers wrap around and are not checked."""
    known = _folded(operation, left, right)
    if known is not None:
        return known
    common_kinds = result_kinds(operator.add if operation in COMPARISONS else operation, left, right)
    if _families(common_kinds) != {float} and (isinstance(left.type, Union) or isinstance(right.type, Union)):
        return dispatch_all(tr, [left, right], lambda cases: binary(tr, operation, cases[0], cases[1], wraps))
    if operation in COMPARISONS:
        return _compare(tr, operation, left, right, common_kinds)

    result = _one_type(tr, common_kinds)
    first = converted(tr, left, result)
    second = converted(tr, right, result)
    is_numpy = all(issubclass(kind, np.generic) for kind in result.kinds)
    if operation in _IN_LIBRARY and not (wraps and operation in (operator.lshift, operator.rshift)):
        plain = float if result.is_real else int
        function = static(_IN_LIBRARY[operation][result.is_real])
        given = tr.call(function, [scalar(plain, first), scalar(plain, second), number(is_numpy)])
        return dispatch(tr, given, lambda case: _as_result(tr, case, result))
    if result.family is bool:
        return Value(result, (tr.code.compute(f"{_ON_BOOLS[operation]} i1 {first}, {second}"),))
    if not result.is_real:
        return _as_result(tr, scalar(int, _whole(tr, operation, first, second, wraps)), result)
    if operation is operator.truediv and not is_numpy:
        tr.need(truth(tr, scalar(float, second)), "Division by zero.")
    name = _ARITHMETIC.get(operation, "div")
    return _as_result(tr, scalar(float, tr.code.compute(f"f{name} double {first}, {second}")), result)


def _as_result(tr: Translation, value: Value, result: Scalar) -> Value:
    if value.type.variant is float and not result.is_real:  # A whole number to a negative power.
        return value
    return Value(result, (converted(tr, value, result),))


def _folded(operation: Operator, *operands: Value) -> Value | None:
    """Returns the result if it is known already."""
    constants = [operand.constant for operand in operands]
    if any(constant is UNKNOWN for constant in constants):
        return None
    if operation in (operator.pow, operator.lshift) and abs(constants[1]) > 1024:
        return None
    try:
        result = operation(*constants)
    except (ArithmeticError, TypeError, ValueError):
        return None
    if type(result) not in FAMILIES or (type(result) is int and not -(2**63) <= result < 2**63):
        return None
    return number(result)


def _whole(tr: Translation, operation: Operator, first: str, second: str, wraps: bool) -> str:
    names: dict[Operator, str] = {**_ARITHMETIC, **_BITWISE, operator.lshift: "shl", operator.rshift: "lshr"}
    if wraps or operation in _BITWISE:
        return tr.code.compute(f"{names[operation]} i64 {first}, {second}")
    arguments = [("i64", first), ("i64", second)]
    pair = tr.code.call(f"llvm.s{names[operation]}.with.overflow.i64", "{i64, i1}", arguments)
    tr.need(negation(tr, tr.code.compute(f"extractvalue {{i64, i1}} {pair}, 1")), TOO_LARGE)
    return tr.code.compute(f"extractvalue {{i64, i1}} {pair}, 0")


def _compare(tr: Translation, operation: Operator, left: Value, right: Value, common_kinds: set[type]) -> Value:
    on_whole, on_real = COMPARISONS[operation]
    if _families(common_kinds) & {float, np.float32}:
        common = _one_type(tr, common_kinds)
        instruction = f"fcmp {on_real} double"
    else:
        common = Scalar([int])
        instruction = f"icmp {on_whole} i64"
    leaf = tr.code.compute(f"{instruction} {converted(tr, left, common)}, {converted(tr, right, common)}")
    return Value(Scalar(result_kinds(operation, left, right)), (leaf,))


def unary(tr: Translation, operation: Operator, value: Value) -> Value:
    """Applies -, +, ~ or abs to a number that is no union."""
    known = _folded(operation, value)
    if known is not None:
        return known
    result = _one_type(tr, result_kinds(operation, value))
    leaf = converted(tr, value, result)
    if operation is operator.pos or (operation is abs and result.family is bool):
        return Value(result, (leaf,))
    if result.is_real and operation is abs:
        return Value(result, (tr.code.call("llvm.fabs.f64", "double", [("double", leaf)]),))
    if result.is_real:
        return Value(result, (tr.code.compute(f"fneg double {leaf}"),))
    if result.family is bool:
        return Value(result, (negation(tr, leaf),))
    if operation is operator.invert:
        return _as_result(tr, scalar(int, tr.code.compute(f"xor i64 {leaf}, -1")), result)
    opposite = _whole(tr, operator.sub, "0", leaf, wraps=False)
    if operation is abs:
        opposite = tr.code.call("llvm.smax.i64", "i64", [("i64", leaf), ("i64", opposite)])
    return _as_result(tr, scalar(int, opposite), result)


def negation(tr: Translation, leaf: str) -> str:
    if isinstance(leaf, Literal):
        return literal(not leaf.value, "i1")
    return tr.code.compute(f"xor i1 {leaf}, true")


def truth(tr: Translation, value: Value) -> str:
    (layout,) = value.type.layout
    if isinstance(value.leaf, Literal):
        return literal(value.leaf.value, "i1")
    if layout == "i1":
        return value.leaf
    return tr.code.compute(f"icmp ne i64 {value.leaf}, 0" if layout == "i64" else f"fcmp une double {value.leaf}, 0.0")


def converted(tr: Translation, value: Value, target: Scalar) -> str:
    """Returns the leaf of a number as another type, as calling that type would make it."""
    if isinstance(value.type, Union):
        if target.family is not float:
            return dispatch(tr, value, lambda case: Value(target, (converted(tr, case, target),))).leaf
        first, *others = value.cases
        leaf = converted(tr, first, target)
        for case in others:
            is_case = tr.code.compute(f"icmp eq i64 {value.leaf}, {case.type.tag}")
            leaf = tr.code.compute(f"select i1 {is_case}, double {converted(tr, case, target)}, double {leaf}")
        return leaf

    assert isinstance(value.type, Scalar)
    if value.type.family is target.family:
        return value.leaf
    if target.family is bool:
        return truth(tr, value)
    if target.is_real:
        leaf = _as_double(tr, value)
        if target.family is np.float32:
            return tr.code.compute(f"fpext float {tr.code.compute(f'fptrunc double {leaf} to float')} to double")
        return leaf
    leaf = _as_whole(tr, value)
    if target.family is not int:
        limits: Any = np.iinfo(target.family)
        above_least = tr.code.compute(f"sub i64 {leaf}, {limits.min}")
        tr.need(tr.code.compute(f"icmp ule i64 {above_least}, {limits.max - limits.min}"), TOO_LARGE)
    return leaf


def _as_double(tr: Translation, value: Value) -> str:
    (layout,) = value.type.layout
    if isinstance(value.leaf, Literal):
        return literal(float(value.leaf.value), "double")
    if layout == "double":
        return value.leaf
    return tr.code.compute(f"{'uitofp' if layout == 'i1' else 'sitofp'} {layout} {value.leaf} to double")


def _as_whole(tr: Translation, value: Value) -> str:
    (layout,) = value.type.layout
    if isinstance(value.leaf, Literal) and abs(value.leaf.value) < 2**63:
        return literal(value.leaf.value, "i64")
    if layout == "i64":
        return value.leaf
    if layout == "i1":
        return tr.code.compute(f"zext i1 {value.leaf} to i64")
    size = tr.code.call("llvm.fabs.f64", "double", [("double", value.leaf)])
    tr.need(tr.code.compute(f"fcmp olt double {size}, {literal(2.0**63, 'double')}"), TOO_LARGE)
    return tr.code.compute(f"fptosi double {value.leaf} to i64")
