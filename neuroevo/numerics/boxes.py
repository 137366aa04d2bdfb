"""A value of any type, kept in memory so that code which does not know the type can hand it on."""

from typing import Any

from numba import types
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, register_model

from neuroevo.numerics.records import NUMBERS


class BoxType(types.Type):
    """numba's type for a pointer to a value of the type `content`. Callers by address may pass any pointer for it."""

    def __init__(self, content: Any) -> None:
        self.content = content
        super().__init__(f"Box({content})")


@register_model(BoxType)
def _box_model(manager: Any, kind: BoxType) -> Any:
    return models.PrimitiveModel(manager, kind, manager[NUMBERS].get_value_type())


def box_length(content: Any) -> int:
    """Returns how many doubles take up as much memory as a value of this type, or a little more."""
    context = cpu_target.target_context
    return int(context.get_abi_sizeof(context.get_data_type(content))) // 8 + 1


def _place(context: Any, builder: Any, content: Any, pointer: Any) -> Any:
    return builder.bitcast(pointer, context.get_data_type(content).as_pointer())


@intrinsic
def put_in_box(_typing: Any, _memory: Any, content: Any) -> Any:
    """Writes a value to memory. Its arrays are not copied, so the caller must keep them."""

    def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        pointer, value = values
        context.pack_value(builder, content, value, _place(context, builder, content, pointer))
        return context.get_dummy_value()

    return types.none(NUMBERS, content), lower


@intrinsic
def content_of(_typing: Any, box: BoxType) -> Any:
    """Returns the value that `put_in_box` wrote."""

    def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return context.unpack_value(builder, box.content, _place(context, builder, box.content, values[0]))

    return box.content(box), lower
