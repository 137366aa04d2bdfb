"""Translates expressions."""

import ast
import operator
from collections.abc import Callable, Sequence
from typing import Any

from neuroevo.compiler import calls, numbers, operators
from neuroevo.compiler.attributes import get_attribute
from neuroevo.compiler.classes import class_member, class_of
from neuroevo.compiler.flow import branch, dispatch, dispatch_all
from neuroevo.compiler.intrinsics import new_dict
from neuroevo.compiler.library import builtin_functions, ranges, sequences, sets
from neuroevo.compiler.library.primitives import REPLACEMENTS, Display
from neuroevo.compiler.outside import Method, lift
from neuroevo.compiler.translation import Translation
from neuroevo.compiler.types import Static
from neuroevo.compiler.values import FALSE, NONE, OPAQUE, TRUE, UNKNOWN, Value, fixed, number, scalar, static
from neuroevo.compiler.variables import assign_name, read_name

MOST_SPREAD = 8
OPERATORS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.MatMult: operator.matmul,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
}


def evaluate(tr: Translation, node: ast.expr) -> Value:
    handler = _HANDLERS.get(type(node))
    if handler is None:
        tr.refuse(f"`{ast.unparse(node)}` is not compiled. Write it with plain statements.")
    return handler(tr, node)


def condition(tr: Translation, node: ast.expr) -> str:
    """Returns whether an expression is true, as a leaf."""
    if isinstance(node, ast.BoolOp):
        return _all_or_any(tr, isinstance(node.op, ast.And), node.values).leaf
    return operators.truth(tr, tr.evaluate(node))


def _all_or_any(tr: Translation, needs_all: bool, nodes: Sequence[ast.expr]) -> Value:
    first = condition(tr, nodes[0])
    if len(nodes) == 1:
        return scalar(bool, first)
    if needs_all:
        return branch(tr, first, lambda: _all_or_any(tr, needs_all, nodes[1:]), lambda: FALSE)
    return branch(tr, first, lambda: TRUE, lambda: _all_or_any(tr, needs_all, nodes[1:]))


def only_read(tr: Translation, node: ast.expr, display: Display = Display.OUTERMOST) -> Value:
    """Evaluates something that is only looked at, so that a list which is written out may be a tuple.

    That needs no memory, and each item keeps its own type.
    """
    if not isinstance(node, ast.List | ast.Tuple) or _has_star(node.elts):
        return tr.evaluate(node)
    if display is Display.NESTED:
        return fixed([only_read(tr, item, display) for item in node.elts])
    return fixed([tr.evaluate(item) for item in node.elts])


def _has_star(nodes: Sequence[ast.expr]) -> bool:
    return any(isinstance(node, ast.Starred) for node in nodes)


def _negated(tr: Translation, value: Value) -> Value:
    return scalar(bool, numbers.negation(tr, operators.truth(tr, value)))


def _unary(tr: Translation, node: ast.UnaryOp) -> Value:
    if isinstance(node.op, ast.Not):
        return scalar(bool, numbers.negation(tr, condition(tr, node.operand)))
    return operators.unary(tr, OPERATORS[type(node.op)], tr.evaluate(node.operand))


def _binary(tr: Translation, node: ast.BinOp) -> Value:
    return operators.binary(tr, OPERATORS[type(node.op)], tr.evaluate(node.left), tr.evaluate(node.right))


def _and_or(tr: Translation, node: ast.BoolOp, position: int = 0) -> Value:
    value = tr.evaluate(node.values[position])
    if position == len(node.values) - 1:
        return value
    paths = [lambda: _and_or(tr, node, position + 1), lambda: value]
    if isinstance(node.op, ast.Or):
        paths.reverse()
    return branch(tr, operators.truth(tr, value), *paths)


def _comparison(tr: Translation, node: ast.Compare, left: Value | None = None, position: int = 0) -> Value:
    left = left or tr.evaluate(node.left)
    kind = type(node.ops[position])
    is_last = position == len(node.ops) - 1
    if kind in (ast.In, ast.NotIn):
        right = only_read(tr, node.comparators[position]) if is_last else tr.evaluate(node.comparators[position])
        result = operators.contains(tr, right, left)
    else:
        right = tr.evaluate(node.comparators[position])
        if kind in (ast.Is, ast.IsNot):
            result = operators.identical(tr, left, right)
        else:
            result = operators.binary(tr, OPERATORS[kind], left, right)
    if kind in (ast.NotIn, ast.IsNot):
        result = _negated(tr, result)
    if is_last:
        return result
    return branch(tr, operators.truth(tr, result), lambda: _comparison(tr, node, right, position + 1), lambda: result)


def _conditional(tr: Translation, node: ast.IfExp) -> Value:
    return branch(tr, condition(tr, node.test), lambda: tr.evaluate(node.body), lambda: tr.evaluate(node.orelse))


def _named(tr: Translation, node: ast.NamedExpr) -> Value:
    value = tr.evaluate(node.value)
    assign_name(tr, node.target.id, value)
    return value


def _list(tr: Translation, node: ast.List | ast.Tuple) -> Value:
    if not _has_star(node.elts):
        return tr.call(static(sequences.list_of), [fixed([tr.evaluate(item) for item in node.elts])])
    made = tr.call(static(sequences.list_of), [fixed([])])
    for item in node.elts:
        more = tr.evaluate(item.value) if isinstance(item, ast.Starred) else fixed([tr.evaluate(item)])
        tr.call(static(sequences.List.extend), [made, more])
    return made


def _tuple(tr: Translation, node: ast.Tuple) -> Value:
    if _has_star(node.elts):
        return tr.call(static(tuple), [_list(tr, node)])
    return fixed([tr.evaluate(item) for item in node.elts])


def _set(tr: Translation, node: ast.Set) -> Value:
    items = _tuple(tr, ast.Tuple(node.elts))
    # Python makes a set of three or more constants by another route, which gives another order.
    is_plain = len(node.elts) < 3 or (items.constant is UNKNOWN and not _has_star(node.elts))
    return tr.call(static(sets.set_of if is_plain else sets.unordered_set_of), [items])


def _dict(tr: Translation, node: ast.Dict) -> Value:
    pairs = []
    for key, value in zip(node.keys, node.values, strict=True):
        pairs += [(tr.evaluate(key), tr.evaluate(value))] if key else _named_items(tr, tr.evaluate(value))
    return new_dict(tr, pairs)


def _named_items(tr: Translation, mapping: Value) -> list[tuple[Value, Value]]:
    """Returns what `**mapping` stands for."""
    keys = getattr(class_of(mapping), "KEYS", None) if len(mapping.cases) == 1 else None
    if keys is None:
        tr.refuse("`**` is compiled only for a dict with fixed names as its keys. Write the items out.")
    return [(lift(tr, key), operators.get_item(tr, mapping, lift(tr, key))) for key in keys]


def _comprehension(tr: Translation, node: Any) -> Value:
    source = only_read(tr, node.generators[0].iter)
    items = calls.generator(tr, calls.inner_definition(tr, node), [source])
    collect = {ast.ListComp: list, ast.SetComp: set, ast.DictComp: dict}.get(type(node))
    return tr.call(static(collect), [items]) if collect else items


def _slice(tr: Translation, node: ast.Slice) -> Value:
    bounds = [tr.evaluate(bound) if bound else NONE for bound in (node.lower, node.upper, node.step)]
    return fixed(bounds, ranges.Slice)


def _subscript(tr: Translation, node: ast.Subscript) -> Value:
    container = tr.evaluate(node.value) if isinstance(node.slice, ast.Slice) else only_read(tr, node.value)
    return operators.get_item(tr, container, tr.evaluate(node.slice))


def _formatted(tr: Translation, node: ast.JoinedStr) -> Value:
    """Returns an f-string, which is a string only if all of its parts are known."""
    texts = []
    for part in node.values:
        is_plain = not isinstance(part, ast.FormattedValue) or (part.conversion == -1 and not part.format_spec)
        constant = tr.evaluate(part.value if isinstance(part, ast.FormattedValue) else part).constant
        texts.append(str(constant) if is_plain and type(constant) in (str, int, float, bool) else None)
    return OPAQUE if None in texts else lift(tr, "".join(map(str, texts)))


def _call(tr: Translation, node: ast.Call) -> Value:
    callee = tr.evaluate(node.func)
    groups = []  # Tuples of arguments.
    for argument in node.args:
        if isinstance(argument, ast.Starred):
            spread = only_read(tr, argument.value)
            if callee.is_static(zip) and len(node.args) == 1 and not (node.keywords or operators.is_tuple(spread)):
                return tr.call(static(builtin_functions.transposed), [spread])
            groups.append(dispatch(tr, spread, lambda case: _as_arguments(tr, case)))
        else:
            display = None if groups else _display_taken_by(callee)
            groups.append(fixed([only_read(tr, argument, display) if display else tr.evaluate(argument)]))
    keywords = {}
    for keyword in node.keywords:
        if keyword.arg:
            keywords[keyword.arg] = tr.evaluate(keyword.value)
        else:
            keywords |= {key.constant: value for key, value in _named_items(tr, tr.evaluate(keyword.value))}
    return dispatch_all(
        tr, groups, lambda cases: tr.call(callee, [one for case in cases for one in case.items], keywords)
    )


def _display_taken_by(callee: Value) -> Display | None:
    """Returns how much of a first argument that is written as a list may be given as tuples."""
    if len(callee.cases) > 1:
        return None
    if class_of(callee) is Method:
        callee = callee.items[0]
    if isinstance(callee.type, Static):
        function = REPLACEMENTS.get(id(callee.type.thing))
        function = getattr(function, "method", function) or callee.type.thing
    else:
        function = class_member(class_of(callee), "__call__")
    display = getattr(function, "reads_only", None)
    return display if isinstance(display, Display) else None


def _as_arguments(tr: Translation, value: Value) -> Value:
    """Returns the tuple that `*value` stands for. If its length is not known, that is a union of short tuples."""
    if operators.is_tuple(value):
        return value
    items = tr.call(static(builtin_functions.indexable), [value])
    length = operators.length(tr, items)
    if length.constant is not UNKNOWN:
        return fixed(operators.unpack(tr, items, length.constant))

    def from_count(count: int) -> Value:
        if count > MOST_SPREAD:
            tr.stop(f"Compiled code spreads at most {MOST_SPREAD} items of a list over a call's arguments.")
        has_count = operators.binary(tr, operator.eq, length, number(count)).leaf
        return branch(tr, has_count, lambda: fixed(operators.unpack(tr, items, count)), lambda: from_count(count + 1))

    return from_count(0)


def _yield(tr: Translation, node: ast.Yield | ast.YieldFrom) -> Value:
    on_yield = tr.frame.on_yield
    assert on_yield
    value = tr.evaluate(node.value) if node.value else NONE
    if isinstance(node, ast.YieldFrom):
        operators.iterate(tr, value, on_yield)
    else:
        on_yield(value)
    return NONE


_HANDLERS: dict[type, Callable[[Translation, Any], Value]] = {
    ast.Constant: lambda tr, node: lift(tr, node.value),
    ast.Name: lambda tr, node: read_name(tr, node.id),
    ast.Attribute: lambda tr, node: get_attribute(tr, tr.evaluate(node.value), node.attr),
    ast.UnaryOp: _unary,
    ast.BinOp: _binary,
    ast.BoolOp: _and_or,
    ast.Compare: _comparison,
    ast.IfExp: _conditional,
    ast.NamedExpr: _named,
    ast.List: _list,
    ast.Tuple: _tuple,
    ast.Set: _set,
    ast.Dict: _dict,
    ast.ListComp: _comprehension,
    ast.SetComp: _comprehension,
    ast.DictComp: _comprehension,
    ast.GeneratorExp: _comprehension,
    ast.Slice: _slice,
    ast.Subscript: _subscript,
    ast.JoinedStr: _formatted,
    ast.Lambda: calls.closure,
    ast.Call: _call,
    ast.Yield: _yield,
    ast.YieldFrom: _yield,
}
