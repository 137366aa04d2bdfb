"""What kernels need in order to round as numpy does, and to call a C library."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from neuroevo.numerics.arrays import LANES
from neuroevo.numerics.records import NUMBERS
from neuroevo.numerics.rows import DOUBLE, INT32, INT64, ROW, VECTOR, elementwise

FLOAT = ir.FloatType()
POINTER = ir.IntType(8).as_pointer()


def _narrowed(builder: Any, value: Any) -> Any:
    return builder.fptrunc(value, ir.VectorType(FLOAT, LANES) if value.type == VECTOR else FLOAT)


@intrinsic
def single(_typing: Any, x: Any) -> Any:
    """Rounds to the nearest float32. Applied to a sum or product of two of those, it gives what float32 would."""
    return elementwise(lambda builder, value: builder.fpext(_narrowed(builder, value), value.type), x)


def _lane_by_lane(builder: Any, name: str, row: Any, *further: float) -> Any:
    """Emits a call of the C library's function for each lane, with any further arguments the same in all."""
    number = row.type.element
    signature = ir.FunctionType(number, [number] * (1 + len(further)))
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    function.attributes.add("nobuiltin")  # LLVM would turn pow(x, 2) into x * x, which now and then rounds otherwise.
    for lane in map(INT32, range(LANES)):
        result = builder.call(function, [builder.extract_element(row, lane), *map(number, further)])
        row = builder.insert_element(row, result, lane)
    return row


@intrinsic
def sin(_typing: Any, _x: Any) -> Any:
    return ROW(ROW), lambda _context, builder, _signature, values: _lane_by_lane(builder, "sin", values[0])


@intrinsic
def cos(_typing: Any, _x: Any) -> Any:
    return ROW(ROW), lambda _context, builder, _signature, values: _lane_by_lane(builder, "cos", values[0])


@intrinsic
def squared(_typing: Any, _x: Any) -> Any:
    """Returns what `x ** 2` gives for a float64."""
    return ROW(ROW), lambda _context, builder, _signature, values: _lane_by_lane(builder, "pow", values[0], 2.0)


@intrinsic
def single_squared(_typing: Any, _x: Any) -> Any:
    """Returns what `x ** 2` gives for a float32."""

    def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.fpext(_lane_by_lane(builder, "powf", _narrowed(builder, values[0]), 2.0), VECTOR)

    return ROW(ROW), lower


def _pointer(builder: Any, address: Any, kind: Any) -> Any:
    """Emits a pointer from an address that is held as a double, as all constants are. Addresses fit its 53 bits."""
    return builder.inttoptr(builder.fptoui(address, INT64), kind)


@intrinsic
def numbers_at(_typing: Any, _address: Any) -> Any:
    """Returns a view of the doubles that lie at an address."""

    def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return _pointer(builder, values[0], DOUBLE.as_pointer())

    return NUMBERS(types.float64), lower


@intrinsic
def call_c(_typing: Any, _function: Any, _first: Any, _second: Any) -> Any:
    """Calls a C function that takes two pointers and returns nothing. All three are given by their addresses."""

    def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        function, *arguments = values
        signature = ir.FunctionType(ir.VoidType(), [POINTER, POINTER])
        pointers = [_pointer(builder, argument, POINTER) for argument in arguments]
        builder.call(_pointer(builder, function, signature.as_pointer()), pointers)
        return context.get_dummy_value()

    return types.none(types.float64, types.float64, types.float64), lower
