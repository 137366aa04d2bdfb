"""`Row`: one number per lane, held in a SIMD register.

Left to itself, LLVM vectorises a loop over lanes only when it can rule out aliasing, and runs short
loops as scalar code. An explicit vector type always vectorises, and each lane gets the IEEE result
that it would get alone. Rows take Python's arithmetic and comparisons; comparisons give masks, which
combine with `&`, `|` and `~` and count as 0 or 1 in arithmetic. The functions here also take plain numbers.

Networks in single precision use rows of twice as many floats. Whatever meets such a row is rounded to a float first.
"""

import operator
from collections.abc import Callable
from itertools import product
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model, type_callable

from neuroevo.numerics.arrays import LANES
from neuroevo.numerics.registers import REGISTERS

# These exist only inside compiled code, so a type checker has nothing to hold them to.
Row: TypeAlias = Any
Mask: TypeAlias = Any

DOUBLE = ir.DoubleType()
INT32 = ir.IntType(32)
INT64 = ir.IntType(64)
SCALARS = (types.Number, types.Boolean)


# The layout of a double.
_MANTISSA_BITS = 52
_EXPONENT_BIAS = 1023


class MaskType(types.Type):
    """numba's type for a truth value per lane."""

    def __init__(self, name: str, lanes: int) -> None:
        self.vector = ir.VectorType(ir.IntType(1), lanes)
        super().__init__(name)

    def unify(self, _context: Any, other: Any) -> Any:
        return self if other == types.boolean else None


class RowType(types.Type):
    """numba's type for a number per lane. Plain numbers and masks convert to it."""

    def __init__(self, name: str, number: Any, element: Any, mask: MaskType) -> None:
        self.number = number
        self.mask = mask
        self.vector = ir.VectorType(element, mask.vector.count)
        super().__init__(name)

    def can_convert_from(self, _context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, SCALARS) or other == self.mask else None

    def unify(self, _context: Any, other: Any) -> Any:
        return self if isinstance(other, SCALARS) else None


ROW = RowType("Row", types.float64, DOUBLE, MaskType("Mask", LANES))
SINGLE_ROW = RowType("SingleRow", types.float32, ir.FloatType(), MaskType("SingleMask", 2 * LANES))
BUNDLE = 4 if REGISTERS.per_row <= 2 else 2
"""The rows in a bundle, which is one long row. They share each constant that is loaded, and their work overlaps."""
ROW_BUNDLE = RowType("RowBundle", types.float64, DOUBLE, MaskType("MaskBundle", BUNDLE * LANES))
SINGLE_BUNDLE = RowType("SingleBundle", types.float32, ir.FloatType(), MaskType("SingleMaskBundle", 2 * BUNDLE * LANES))
MASK = ROW.mask
VECTOR = ROW.vector
for _kind in (RowType, MaskType):
    register_model(_kind)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


@lower_cast(types.Number, RowType)
@lower_cast(types.Boolean, RowType)
@lower_cast(types.Boolean, MaskType)
def _broadcast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    """Emits a row or mask with the same value in every lane."""
    item = context.cast(builder, value, source, target.number) if isinstance(target, RowType) else value
    vector = builder.insert_element(target.vector(ir.Undefined), item, INT32(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(INT32, target.vector.count)(None))


@lower_cast(MaskType, RowType)
def _count(_context: Any, builder: Any, _source: Any, target: Any, mask: Any) -> Any:
    """Emits a mask as a row of ones and zeros."""
    return builder.select(mask, target.vector(1.0), target.vector(0.0))


def _widest(*kinds: Any) -> Any:
    """Returns the type in which these operands meet: a row if any is a row or mask, and otherwise a number."""
    for row in (SINGLE_BUNDLE, ROW_BUNDLE, SINGLE_ROW, ROW):
        if row in kinds or row.mask in kinds:
            return row
    return types.float32 if set(kinds) == {types.float32} else types.float64


def _cast_all(context: Any, builder: Any, kinds: Any, values: Any, target: Any) -> list[Any]:
    return [context.cast(builder, value, kind, target) for kind, value in zip(kinds, values, strict=True)]


def _define_binary(operation: Any, operands: type, result: type, emit: Callable[..., Any]) -> None:
    """Teaches numba a binary operator. `operands` and `result` are each RowType or MaskType."""
    vectors = (RowType, MaskType) if operands is RowType else (MaskType,)
    scalars = SCALARS if operands is RowType else (types.Boolean,)
    accepted = vectors + scalars

    def common_type(kind: type, *given: Any) -> Any:
        row = _widest(*given)
        return row if kind is RowType else row.mask

    def typer(left: Any, right: Any) -> Any:
        both_accepted = isinstance(left, accepted) and isinstance(right, accepted)
        if both_accepted and isinstance(_widest(left, right), RowType):
            return common_type(result, left, right)
        return None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        target = common_type(operands, *signature.args)
        return emit(builder, *_cast_all(context, builder, signature.args, values, target))

    type_callable(operation)(lambda _context: typer)
    for pair in {*product(vectors, accepted), *product(scalars, vectors)}:
        lower_builtin(operation, *pair)(lower)


def _define_unary(operation: Any, kind: type, emit: Callable[..., Any]) -> None:
    """Teaches numba a unary operator whose result has the type of its operand."""

    def typer(operand: Any) -> Any:
        return operand if isinstance(operand, kind) else None

    def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return emit(builder, *values)

    type_callable(operation)(lambda _context: typer)
    lower_builtin(operation, kind)(lower)


def _llvm(name: str) -> Callable[..., Any]:
    """Returns a function that emits a call of LLVM's intrinsic of this name, for rows or plain numbers."""

    def emit(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        suffix = f"v{kind.count}{kind.element.intrinsic_name}" if hasattr(kind, "count") else kind.intrinsic_name
        signature = ir.FunctionType(kind, [kind] * len(values))
        function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
        return builder.call(function, values)

    return emit


def _comparison(symbol: str) -> Callable[..., Any]:
    """Returns a function that emits a comparison. As in Python, only != is true for NaN."""
    compare = ir.IRBuilder.fcmp_unordered if symbol == "!=" else ir.IRBuilder.fcmp_ordered
    return lambda builder, left, right: compare(builder, symbol, left, right)


def _define_operators() -> None:
    for name, instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
        for variant in (name, f"i{name}"):
            _define_binary(getattr(operator, variant), RowType, RowType, getattr(ir.IRBuilder, instruction))
    for name, symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
        _define_binary(getattr(operator, name), RowType, MaskType, _comparison(symbol))
    for name, instruction in {"and_": "and_", "iand": "and_", "or_": "or_", "ior": "or_"}.items():
        _define_binary(getattr(operator, name), MaskType, MaskType, getattr(ir.IRBuilder, instruction))
    _define_unary(operator.invert, MaskType, ir.IRBuilder.not_)
    _define_unary(operator.neg, RowType, ir.IRBuilder.fneg)
    _define_unary(abs, RowType, _llvm("fabs"))


_define_operators()


def elementwise(emit: Callable[..., Any], *kinds: Any) -> Any:
    """Returns an intrinsic's signature and code, where `emit` writes the instructions for operands of one type."""
    result = _widest(*kinds)

    def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return emit(builder, *_cast_all(context, builder, kinds, values, result))

    return result(*kinds), lower


def integers_like(value: Any) -> Any:
    """Returns LLVM's type for as many 64-bit integers as the value has doubles."""
    return ir.VectorType(INT64, value.type.count) if isinstance(value.type, ir.VectorType) else INT64


@intrinsic
def sqrt(_typing: Any, x: Any) -> Any:
    return elementwise(_llvm("sqrt"), x)


@intrinsic
def floor(_typing: Any, x: Any) -> Any:
    return elementwise(_llvm("floor"), x)


@intrinsic
def nearest(_typing: Any, x: Any) -> Any:
    """Rounds to the nearest whole number."""
    return elementwise(_llvm("rint"), x)


@intrinsic
def multiply_add(_typing: Any, a: Any, b: Any, c: Any) -> Any:
    """Returns a * b + c, in one instruction where the processor has it."""
    return elementwise(_llvm("fmuladd"), a, b, c)


def add_product(builder: Any, x: Any, weight: Any, total: Any) -> Any:
    """Emits total + x * weight. In double precision the product is rounded first, as in neat-python."""
    if getattr(x.type, "element", x.type) == DOUBLE:
        return builder.fadd(total, builder.fmul(x, weight))
    return _llvm("fmuladd")(builder, x, weight, total)


@intrinsic
def accumulate(_typing: Any, x: Any, weight: Any, total: Any) -> Any:
    """Returns total + x * weight in the precision of x, rounded as by `add_product`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return add_product(builder, *_cast_all(context, builder, signature.args, values, x))

    return x(x, weight, total), lower


@intrinsic
def like(_typing: Any, example: Any, value: Any) -> Any:
    """Converts the value to the example's kind of number or row."""

    def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return context.cast(builder, values[1], value, example)

    return example(example, value), lower


@intrinsic
def halves(_typing: Any, _row: Any) -> Any:
    """Splits a row in single precision into two rows of doubles."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = [ir.VectorType(INT32, LANES)(list(range(first, first + LANES))) for first in (0, LANES)]
        parts = [builder.fpext(builder.shuffle_vector(values[0], values[0], half), VECTOR) for half in lanes]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(ROW, 2)(SINGLE_ROW), lower


@intrinsic
def joined(_typing: Any, _first: Any, _second: Any) -> Any:
    """Joins two rows of doubles into one row in single precision."""

    def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        parts = [builder.fptrunc(value, ir.VectorType(ir.FloatType(), LANES)) for value in values]
        return builder.shuffle_vector(*parts, ir.VectorType(INT32, 2 * LANES)(list(range(2 * LANES))))

    return SINGLE_ROW(ROW, ROW), lower


@intrinsic
def minimum(_typing: Any, a: Any, b: Any) -> Any:
    """Returns the first operand unless the second is less, as Python's `min` does."""
    return elementwise(lambda code, x, y: code.select(code.fcmp_ordered("<", y, x), y, x), a, b)


@intrinsic
def maximum(_typing: Any, a: Any, b: Any) -> Any:
    """Returns the first operand unless the second is greater, as Python's `max` does."""
    return elementwise(lambda code, x, y: code.select(code.fcmp_ordered(">", y, x), y, x), a, b)


@intrinsic
def power_of_two(_typing: Any, exponent: Any) -> Any:
    """Returns 2 ** exponent, for whole exponents from -1022 to 1023."""

    def emit(builder: Any, value: Any) -> Any:
        # Adding 2^52 leaves the biased exponent in the low bits of the mantissa.
        integers = integers_like(value)
        bits = builder.bitcast(builder.fadd(value, value.type(2.0**_MANTISSA_BITS + _EXPONENT_BIAS)), integers)
        return builder.bitcast(builder.shl(bits, integers(_MANTISSA_BITS)), value.type)

    return elementwise(emit, exponent)


@intrinsic
def binary_exponent(_typing: Any, x: Any) -> Any:
    """Returns floor(log2(x)), for positive normal x."""

    def emit(builder: Any, value: Any) -> Any:
        integers = integers_like(value)
        biased = builder.lshr(builder.bitcast(value, integers), integers(_MANTISSA_BITS))
        return builder.sitofp(builder.sub(biased, integers(_EXPONENT_BIAS)), value.type)

    return elementwise(emit, x)


@intrinsic
def where(_typing: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """Returns `chosen if condition else otherwise`, lane by lane."""
    if isinstance(condition, MaskType):
        result = _widest(chosen, otherwise, condition)
    else:
        result = _widest(chosen, otherwise)
        condition = types.boolean

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(values[0], *_cast_all(context, builder, signature.args[1:], values[1:], result))

    return result(condition, chosen, otherwise), lower


@intrinsic
def lane_bits(_typing: Any, _mask: Any) -> Any:
    """Returns a mask as an integer, with lane 0 in the lowest bit."""

    def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(LANES)), INT64)

    return types.int64(MASK), lower


@intrinsic
def lowest_bit(_typing: Any, _bits: Any) -> Any:
    """Returns the position of an integer's lowest set bit."""

    def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.false_bit)

    return types.int64(types.int64), lower


@intrinsic
def lane_numbers(_typing: Any) -> Any:
    """Returns the row 0, 1, 2, ..."""
    return ROW(), lambda *_: VECTOR([float(lane) for lane in range(LANES)])


@intrinsic
def least(_typing: Any, _row: Any) -> Any:
    """Returns the smallest number in a row."""

    def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        row = values[0]
        distance = LANES // 2
        # Each lane keeps the lesser of itself and a partner, at half the distance each time.
        while distance:
            partners = ir.VectorType(INT32, LANES)([lane ^ distance for lane in range(LANES)])
            other = builder.shuffle_vector(row, row, partners)
            row = builder.select(builder.fcmp_ordered("<", other, row), other, row)
            distance //= 2
        return builder.extract_element(row, INT32(0))

    return types.float64(ROW), lower
