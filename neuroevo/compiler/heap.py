"""Objects and buffers in memory.

An episode takes its memory from one block, in rising order, and frees nothing. Each leaf takes a word of 8 bytes.
Objects from outside the episode are constants of the machine code.
"""

from dataclasses import dataclass, field
from typing import Any

from neuroevo.compiler.code import UNDEFINED, Literal, literal
from neuroevo.compiler.library.primitives import Buffer
from neuroevo.compiler.port import OUT_OF_MEMORY, Severity
from neuroevo.compiler.translation import Translation
from neuroevo.compiler.types import Reference, Scalar, Site, Type
from neuroevo.compiler.values import UNBOUND, Value, widened

WORD = 8
ITEM = "item"
"""The one field of a buffer's site."""
LONGEST_BUFFER = 2**32
CHANGES_CONSTANT = (
    "This changes a list, dict, array or object that was made before the episode, and so carries over into the next. "
    "Make it inside `play`, or work on a copy."
)


@dataclass(eq=False)
class Constant:
    """An object or buffer from outside the episode."""

    thing: Any
    type: Reference
    fields: dict[str, Value] = field(default_factory=dict)
    items: list[Value] = field(default_factory=list)


def site_of(value: Value) -> Site:
    assert isinstance(value.type, Reference)
    return value.type.site


def memory_site(tr: Translation, dtype: type) -> Site:
    """Returns the site of all arrays' memory of one dtype."""
    site = tr.site(Buffer, dtype, variant=(Buffer, dtype))
    site.widen(ITEM, Scalar([dtype]))
    return site


def _take(tr: Translation, size: str) -> str:
    """Returns the address of so many fresh bytes."""
    address = tr.code.compute("load ptr, ptr %free")
    end = tr.code.compute(f"getelementptr i8, ptr {address}, i64 {size}")
    tr.need(tr.code.compute(f"icmp ule ptr {end}, %limit"), OUT_OF_MEMORY)
    tr.code.do(f"store ptr {end}, ptr %free")
    return address


def new_object(tr: Translation, site: Site) -> Value:
    """Returns a new object. The fields that may be read before they are assigned are marked as unbound."""
    made = Value(Reference(site), (_take(tr, str(WORD * max(site.offset(None), 1))),))
    for name, held in list(site.fields.items()):
        if UNBOUND.type in held.members:
            _store(tr, site, name, _field_address(tr, made, name), UNBOUND)
    return made


def new_buffer(tr: Translation, site: Site, count: str) -> Value:
    if isinstance(count, Literal):
        tr.need(literal(0 <= count.value <= LONGEST_BUFFER, "i1"), OUT_OF_MEMORY)
    else:
        tr.need(tr.code.compute(f"icmp ule i64 {count}, {LONGEST_BUFFER}"), OUT_OF_MEMORY)
    return Value(Reference(site), (_take(tr, _bytes_of(tr, site, count)),))


def _bytes_of(tr: Translation, site: Site, count: str) -> str:
    return tr.code.compute(f"mul i64 {count}, {WORD * site.offset(None)}")


def grown_buffer(tr: Translation, old: Value, used: str, count: str) -> Value:
    """Returns a buffer of `count` items that starts with the `used` items of another."""
    new = new_buffer(tr, site_of(old), count)
    size = _bytes_of(tr, site_of(old), used)
    tr.code.do(f"call void @llvm.memcpy.p0.p0.i64(ptr {new.leaf}, ptr {old.leaf}, i64 {size}, i1 false)")
    return new


def get_field(tr: Translation, holder: Value, name: str) -> Value:
    """Returns a field, which may be UNBOUND."""
    if isinstance(holder.leaf, Literal):
        constant: Constant = holder.leaf.value
        return constant.fields.get(name, UNBOUND)
    site = site_of(holder)
    if name not in site.fields:
        return UNBOUND
    return _load(tr, site, name, _field_address(tr, holder, name))


def set_field(tr: Translation, holder: Value, name: str, value: Value) -> None:
    need_changeable(tr, holder)
    site_of(holder).widen(name, value.type)
    _store(tr, site_of(holder), name, _field_address(tr, holder, name), value)


def get_item(tr: Translation, buffer: Value, index: str) -> Value:
    if isinstance(buffer.leaf, Literal) and isinstance(index, Literal):
        constant: Constant = buffer.leaf.value
        if 0 <= index.value < len(constant.items):
            return constant.items[int(index.value)]
    site = site_of(buffer)
    if not site.fields:
        tr.stop("Nothing is ever put into this container.")
    return _load(tr, site, ITEM, item_address(tr, buffer, index))


def set_item(tr: Translation, buffer: Value, index: str, value: Value) -> None:
    need_changeable(tr, buffer)
    site_of(buffer).widen(ITEM, value.type)
    _store(tr, site_of(buffer), ITEM, item_address(tr, buffer, index), value)


def need_changeable(tr: Translation, holder: Value) -> None:
    """Makes sure that an object or buffer belongs to this episode."""
    if isinstance(holder.leaf, Literal):
        tr.refuse(CHANGES_CONSTANT)
    if site_of(holder).holds_constants:
        is_after_start = tr.code.compute(f"icmp uge ptr {holder.leaf}, %memory")
        is_before_end = tr.code.compute(f"icmp ule ptr {holder.leaf}, %limit")
        tr.need(tr.code.compute(f"and i1 {is_after_start}, {is_before_end}"), CHANGES_CONSTANT, Severity.FORBIDDEN)


def _field_address(tr: Translation, holder: Value, name: str) -> str:
    return _word_after(tr, holder.leaf, site_of(holder).offset(name))


def item_address(tr: Translation, buffer: Value, index: str) -> str:
    words = site_of(buffer).offset(None)
    return tr.code.compute(f"getelementptr [{words} x i64], ptr {buffer.leaf}, i64 {index}")


def _word_after(tr: Translation, address: str, words: int) -> str:
    return tr.code.compute(f"getelementptr i64, ptr {address}, i64 {words}") if words else address


def _alias_class(tr: Translation, site: Site, name: str) -> str:
    """Returns the metadata for an access to a field. Numbers 0 to 9 are the module's own."""
    return f"!tbaa !{10 + 2 * tr.alias_classes.setdefault((site, name), len(tr.alias_classes))}"


def _load(tr: Translation, site: Site, name: str, address: str) -> Value:
    held = site.fields[name]
    metadata = _alias_class(tr, site, name)
    leaves = []
    for word, layout in enumerate(held.layout):
        leaves.append(tr.code.compute(f"load {layout}, ptr {_word_after(tr, address, word)}, align 8, {metadata}"))
    return Value(held, tuple(leaves))


def _store(tr: Translation, site: Site, name: str, address: str, value: Value) -> None:
    held = site.fields[name]
    metadata = _alias_class(tr, site, name)
    for word, (layout, leaf) in enumerate(zip(held.layout, widened(value, held).leaves, strict=True)):
        if leaf != UNDEFINED:
            tr.code.do(f"store {layout} {leaf}, ptr {_word_after(tr, address, word)}, align 8, {metadata}")


def metadata(tr: Translation) -> list[str]:
    """Returns the definitions of the alias classes."""
    lines = ['!1 = !{!"fields"}']
    for number in tr.alias_classes.values():
        access = 10 + 2 * number
        lines.append(f"!{access} = !{{!{access + 1}, !{access + 1}, i64 0}}")
        lines.append(f'!{access + 1} = !{{!"field {number}", !1, i64 0}}')
    return lines


def definition_of(name: str, constant: Constant) -> str:
    """Returns a constant's definition in LLVM."""
    site = constant.type.site
    if site.cls is Buffer:
        parts = [(item, site.fields[ITEM]) for item in constant.items]
    else:
        parts = [(constant.fields.get(field, UNBOUND), held) for field, held in site.fields.items()]
    words = [word for value, held in parts for word in _words(value, held)]
    words.append(("i64", "0"))  # So that even empty objects have addresses of their own.
    layouts = ", ".join(layout for layout, _ in words)
    contents = ", ".join(f"{layout} {leaf}" for layout, leaf in words)
    return f"{name} = private constant {{{layouts}}} {{{contents}}}, align 8"


def _words(value: Value, held: Type) -> list[tuple[str, str]]:
    words = []
    for layout, leaf in zip(held.layout, widened(value, held).leaves, strict=True):
        if layout == "i1":  # Its one byte is the first of the word, on every processor that numba supports.
            words.append(("i64", "1" if leaf == "true" else "0"))
        else:
            words.append((layout, leaf))
    return words
