"""Translates statements."""

import ast
import importlib
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

from neuroevo.compiler import calls, operators
from neuroevo.compiler.attributes import get_attribute, set_attribute
from neuroevo.compiler.digest import is_users
from neuroevo.compiler.expressions import OPERATORS, condition, only_read
from neuroevo.compiler.flow import Join, branch, repeat
from neuroevo.compiler.library import builtin_functions
from neuroevo.compiler.translation import PathEnds, Translation
from neuroevo.compiler.values import FALSE, NONE, TRUE, UNBOUND, Value, number, scalar, static
from neuroevo.compiler.variables import assign_name, read_name

_ADVICE: dict[type, str] = {
    ast.ClassDef: "A class inside a function is not compiled. Move it to the top of the file.",
}


def execute(tr: Translation, node: ast.stmt) -> None:
    handler = _HANDLERS.get(type(node))
    if handler is None:
        tr.refuse(_ADVICE.get(type(node), "This statement is not compiled. Use assignments, `if`, loops and calls."))
    handler(tr, node)


def _assign_to(tr: Translation, target: ast.expr, value: Value) -> None:
    if isinstance(target, ast.Name):
        assign_name(tr, target.id, value)
    elif isinstance(target, ast.Attribute):
        set_attribute(tr, tr.evaluate(target.value), target.attr, value)
    elif isinstance(target, ast.Subscript):
        operators.set_item(tr, tr.evaluate(target.value), tr.evaluate(target.slice), value)
    else:
        assert isinstance(target, ast.Tuple | ast.List)
        for part, item in zip(target.elts, _unpacked(tr, target.elts, value), strict=True):
            _assign_to(tr, part.value if isinstance(part, ast.Starred) else part, item)


def _unpacked(tr: Translation, targets: Sequence[ast.expr], value: Value) -> list[Value]:
    stars = [index for index, target in enumerate(targets) if isinstance(target, ast.Starred)]
    if not stars:
        return operators.unpack(tr, value, len(targets))
    before = stars[0]
    after = len(targets) - before - 1
    first, middle, last = tr.call(static(builtin_functions.cut), [value, number(before), number(after)]).items
    return [*operators.unpack(tr, first, before), middle, *operators.unpack(tr, last, after)]


def _assign(tr: Translation, node: ast.Assign | ast.AnnAssign) -> None:
    if node.value:
        value = tr.evaluate(node.value)
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        for target in targets:
            _assign_to(tr, target, value)


def _augment(tr: Translation, node: ast.AugAssign) -> None:
    def updated(old: Value) -> Value:
        return operators.binary(tr, OPERATORS[type(node.op)], old, tr.evaluate(node.value), in_place=True)

    target = node.target
    if isinstance(target, ast.Name):
        assign_name(tr, target.id, updated(read_name(tr, target.id)))
        return
    holder = tr.evaluate(target.value)
    if isinstance(target, ast.Attribute):
        set_attribute(tr, holder, target.attr, updated(get_attribute(tr, holder, target.attr)))
    else:
        index = tr.evaluate(target.slice)
        operators.set_item(tr, holder, index, updated(operators.get_item(tr, holder, index)))


def _delete(tr: Translation, node: ast.Delete) -> None:
    for target in node.targets:
        if isinstance(target, ast.Subscript):
            operators.delete_item(tr, tr.evaluate(target.value), tr.evaluate(target.slice))
        elif isinstance(target, ast.Name):
            read_name(tr, target.id)
            assign_name(tr, target.id, UNBOUND)
        else:
            tr.refuse("`del` is compiled only for a name or an item. Assign None instead.")


def _if(tr: Translation, node: ast.If) -> None:
    branch(tr, condition(tr, node.test), lambda: tr.execute(node.body), lambda: tr.execute(node.orelse))


def _jump(place: Join, result: Value = NONE) -> NoReturn:
    place.add(result)
    raise PathEnds


def _one_round(tr: Translation, body: Sequence[ast.stmt], after_loop: Join) -> None:
    loops = tr.frame.loops
    after_round = Join(tr)
    loops.append((after_round, after_loop))
    after_round.attempt(lambda: tr.execute(body))
    loops.pop()
    after_round.finish()


def _while(tr: Translation, node: ast.While) -> None:
    after_loop = Join(tr)

    def leave() -> None:
        tr.execute(node.orelse)
        _jump(after_loop)

    def one_round() -> None:
        branch(tr, condition(tr, node.test), lambda: None, leave)
        if not tr.frame.is_library:
            _count_round(tr)
        _one_round(tr, node.body, after_loop)

    repeat(tr, one_round)
    after_loop.finish()


def _count_round(tr: Translation) -> None:
    """Hands a loop that seems endless to Python, where it can be interrupted."""
    left = tr.code.compute(f"sub i64 {tr.code.compute('load i64, ptr %rounds')}, 1")
    tr.code.do(f"store i64 {left}, ptr %rounds")
    tr.need(tr.code.compute(f"icmp ne i64 {left}, 0"), "This loop does not seem to end.")


def _for(tr: Translation, node: ast.For) -> None:
    after_loop = Join(tr)

    def one_round(item: Value) -> None:
        _assign_to(tr, node.target, item)
        _one_round(tr, node.body, after_loop)

    def whole_loop() -> None:
        operators.iterate(tr, only_read(tr, node.iter), one_round)
        tr.execute(node.orelse)

    after_loop.attempt(whole_loop)
    after_loop.finish()


def _return(tr: Translation, node: ast.Return) -> None:
    _jump(tr.frame.returns, tr.evaluate(node.value) if node.value else NONE)


def _try(tr: Translation, node: ast.Try) -> None:
    """Translates the path without an exception. With one, Python plays the episode, and runs the handler."""
    if node.finalbody:
        tr.refuse("`finally` is not compiled. Put its statements after the `try`.")
    tr.execute([*node.body, *node.orelse])


def _with(tr: Translation, node: ast.With) -> None:
    for item in node.items:
        call = item.context_expr
        if not (isinstance(call, ast.Call) and tr.evaluate(call.func).is_static(np.errstate)):
            tr.refuse("`with` is not compiled. Move it out of `play`, such as into `__init__`.")
        if any(tr.evaluate(keyword.value).constant != "ignore" for keyword in call.keywords):
            tr.refuse('`np.errstate` is compiled only with "ignore". Test the numbers with `if`.')
    tr.execute(node.body)


def _define(tr: Translation, node: ast.FunctionDef) -> None:
    if node.decorator_list:
        tr.refuse("A decorator on an inner function is not compiled. Move the function to the top of the file.")
    assign_name(tr, node.name, calls.closure(tr, node))


def _import(tr: Translation, node: ast.Import | ast.ImportFrom) -> None:
    for alias in node.names:
        name = alias.name if isinstance(node, ast.Import) else str(node.module)
        package = name.partition(".")[0]
        if getattr(node, "level", 0) or package not in (*sys.stdlib_module_names, "numpy") or is_users(package):
            tr.refuse("This import is not compiled. Move it to the top of the file.")
        module = static(importlib.import_module(name))
        if isinstance(node, ast.ImportFrom):
            assign_name(tr, alias.asname or alias.name, get_attribute(tr, module, alias.name))
        else:
            assign_name(tr, alias.asname or package, module if alias.asname else static(sys.modules[package]))


def _match(tr: Translation, node: ast.Match) -> None:
    subject = tr.evaluate(node.subject)

    def try_from(position: int) -> None:
        if position == len(node.cases):
            return
        case = node.cases[position]
        applies = _matches(tr, case.pattern, subject)
        if guard := case.guard:
            applies = branch(tr, applies, lambda: scalar(bool, condition(tr, guard)), lambda: FALSE).leaf
        branch(tr, applies, lambda: tr.execute(case.body), lambda: try_from(position + 1))

    try_from(0)


def _matches(tr: Translation, pattern: ast.pattern, subject: Value) -> str:
    if isinstance(pattern, ast.MatchValue):
        return operators.truth(tr, operators.binary(tr, operator.eq, subject, tr.evaluate(pattern.value)))
    if isinstance(pattern, ast.MatchSingleton):
        return operators.identical(tr, subject, tr.evaluate(ast.Constant(pattern.value))).leaf
    if isinstance(pattern, ast.MatchAs) and pattern.pattern is None:
        if pattern.name:
            assign_name(tr, pattern.name, subject)
        return TRUE.leaf
    if not isinstance(pattern, ast.MatchOr):
        tr.refuse("`case` is compiled only for values, alternatives and `_`. Use `if`.")
    first, *others = pattern.patterns
    rest = others[0] if len(others) == 1 else ast.MatchOr(others)
    return branch(
        tr, _matches(tr, first, subject), lambda: TRUE, lambda: scalar(bool, _matches(tr, rest, subject))
    ).leaf


def _expression(tr: Translation, node: ast.Expr) -> None:
    is_docstring = isinstance(node.value, ast.Constant)
    if not is_docstring:
        tr.evaluate(node.value)


_HANDLERS: dict[type, Callable[[Translation, Any], None]] = {
    ast.Expr: _expression,
    ast.Assign: _assign,
    ast.AnnAssign: _assign,
    ast.AugAssign: _augment,
    ast.Delete: _delete,
    ast.If: _if,
    ast.While: _while,
    ast.For: _for,
    ast.Continue: lambda tr, _: _jump(tr.frame.loops[-1][0]),
    ast.Break: lambda tr, _: _jump(tr.frame.loops[-1][1]),
    ast.Return: _return,
    ast.Raise: lambda tr, _: tr.stop("This raises an exception."),
    ast.Assert: lambda tr, node: tr.need(condition(tr, node.test), "This assertion fails."),
    ast.Try: _try,
    ast.With: _with,
    ast.FunctionDef: _define,
    ast.Import: _import,
    ast.ImportFrom: _import,
    ast.Match: _match,
    **dict.fromkeys((ast.Pass, ast.Global, ast.Nonlocal), lambda _tr, _node: None),
}
