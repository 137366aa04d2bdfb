"""Finds the syntax of a function, and the names that are its own."""

from __future__ import annotations

import ast
import dataclasses
import dis
import linecache
import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
FIRST_ITERABLE = ".0"
"""The parameter of the generator that a comprehension stands for."""
_COMPARISONS = {"__eq__": "==", "__lt__": "<", "__le__": "<=", "__gt__": ">", "__ge__": ">="}


class Syntax:
    """A function, lambda or comprehension, each as parameters and a list of statements."""

    def __init__(self, node: ast.FunctionDef | ast.Lambda | Comprehension) -> None:
        self.node = node
        self.name: str = getattr(node, "name", "a lambda")
        self.body: list[ast.stmt]
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            self.parameters = node.args
            self.body = node.body if isinstance(node, ast.FunctionDef) else [_at(node.body, ast.Return(node.body))]
            # An assignment expression in a comprehension binds the name out here.
            inside = [part for statement in self.body for part in _own_nodes(statement)]
        else:
            self.parameters = ast.arguments([], [ast.arg(FIRST_ITERABLE)], None, [], [], None, [])
            self.body = [_as_loops(node)]
            inside = [part for loop in node.generators for part in ast.walk(loop.target)]

        self.is_generator = isinstance(node, Comprehension) or any(
            isinstance(part, ast.Yield | ast.YieldFrom) for part in inside
        )
        self.globals = {name for part in inside if isinstance(part, ast.Global) for name in part.names}
        nonlocals = {name for part in inside if isinstance(part, ast.Nonlocal) for name in part.names}
        self.parameter_names = [part.arg for part in ast.iter_child_nodes(self.parameters) if isinstance(part, ast.arg)]
        bound = {name for part in inside if (name := _bound_name(part))}
        self.locals = (bound | set(self.parameter_names)) - self.globals - nonlocals


def syntax_of_node(node: Any) -> Syntax:
    if not hasattr(node, "syntax"):
        node.syntax = Syntax(node)
    syntax: Syntax = node.syntax
    return syntax


def file_of(function: FunctionType) -> str:
    """cloudpickle leaves the file out of the code that it sends to a worker, but sends the module's `__file__`."""
    file = function.__code__.co_filename
    return str(function.__globals__.get("__file__", file)) if file == "<dynamic-code>" else file


def syntax_of(function: FunctionType) -> Syntax | None:
    """Returns a function's syntax, or None if its text is not to be had or is no longer what it runs."""
    if hasattr(function, "written_out"):
        return syntax_of_node(function.written_out)
    code = function.__code__
    loaded = function.__globals__.get("__source__")
    file = file_of(function)
    if loaded is not None and loaded.path == file:
        text = loaded.text
    else:
        linecache.checkcache(file)
        text = "".join(linecache.getlines(file, function.__globals__))
    for node, compiled in _functions_in(text).get(code.co_firstlineno, []):
        if compiled == code or _essence(compiled) == _essence(code):
            return syntax_of_node(node)
    return None


@lru_cache(maxsize=64)
def _functions_in(text: str | bytes) -> dict[int, list[tuple[ast.AST, CodeType]]]:
    """Returns each function of a file with the code that it compiles to, by its first line."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
            module = compile(tree, "", "exec", dont_inherit=True)
    except SyntaxError:
        return {}
    _mangle_private_names(tree)

    nodes: dict[int, list[ast.FunctionDef | ast.Lambda]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            first_line = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
            nodes.setdefault(first_line, []).append(node)
    functions: dict[int, list[tuple[ast.AST, CodeType]]] = {}
    for code in _nested_code(module):
        named = [node for node in nodes.get(code.co_firstlineno, []) if _is_source_of(node, code)]
        if named:  # Of lambdas within each other, the walk gave the innermost last.
            functions.setdefault(code.co_firstlineno, []).append((named[-1], code))
    return functions


def _is_source_of(node: ast.FunctionDef | ast.Lambda, code: CodeType) -> bool:
    """Whether a node is the source of code that starts on its line. Lambdas are told apart by their columns."""
    if isinstance(node, ast.FunctionDef):
        return node.name == code.co_name
    starts = [(line, column or 0) for line, _, column, stop in code.co_positions() if line and stop]
    body_start = (node.body.lineno, node.body.col_offset)
    body_end = (node.body.end_lineno or 0, node.body.end_col_offset or 0)
    return code.co_name == "<lambda>" and bool(starts) and body_start <= max(starts) < body_end


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested_code(constant)


def _essence(code: CodeType) -> list[object]:
    """Returns what code does, apart from how it calls.

    A notebook compiles each statement on its own, and Python calls a function of a module that the same text imports
    by other instructions than a method.
    """
    essence: list[object] = [code.co_name, code.co_varnames]
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            essence.append(_essence(step.argval))
        elif step.opcode in dis.hasname:
            essence.append(step.argval)
        elif step.opcode in dis.hasjrel:
            essence.append(step.opname)
        elif step.opname not in ("PUSH_NULL", "EXTENDED_ARG", "NOP"):
            essence.append((step.opname, type(step.argval), step.argval))
    return essence


def _mangle_private_names(tree: ast.AST, owner: str = "") -> None:
    """Renames `self.__x` in a class as Python does."""
    for node in ast.iter_child_nodes(tree):
        is_private = isinstance(node, ast.Attribute) and node.attr.startswith("__") and not node.attr.endswith("__")
        if owner and is_private:
            node.attr = f"_{owner}{node.attr}"  # type: ignore[attr-defined]
        _mangle_private_names(node, node.name.lstrip("_") if isinstance(node, ast.ClassDef) else owner)


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Yields a node and those within it, without entering other functions or the targets of comprehensions."""
    yield node
    if isinstance(node, ast.FunctionDef | ast.Lambda | ast.ClassDef):
        return
    for child in ast.iter_child_nodes(node):
        if not (isinstance(node, ast.comprehension) and child is node.target):
            yield from _own_nodes(child)


def _bound_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        return node.id
    if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.MatchAs):
        return node.name
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    return None


def _as_loops(node: Comprehension) -> ast.stmt:
    """Returns a comprehension as loops that yield its items. Those of a dict are (key, value)."""
    item = _at(node, ast.Tuple([node.key, node.value], ast.Load())) if isinstance(node, ast.DictComp) else node.elt
    statement: ast.stmt = _at(item, ast.Expr(_at(item, ast.Yield(item))))
    for loop in reversed(node.generators):
        for condition in reversed(loop.ifs):
            statement = _at(condition, ast.If(condition, [statement], []))
        source = _at(loop.iter, ast.Name(FIRST_ITERABLE, ast.Load())) if loop is node.generators[0] else loop.iter
        statement = _at(loop.iter, ast.For(loop.target, source, [statement], [], None))
    return statement


def _at(original: ast.AST, node: Any) -> Any:
    return ast.copy_location(node, original)


@lru_cache(maxsize=256)
def dataclass_method(cls: Any, name: str) -> FunctionType | None:
    """Returns a method that `dataclass` generated, written out again, since the original has no text."""
    fields = dataclasses.fields(cls)
    compared = "".join(f"{{0}}.{field.name}, " for field in fields if field.compare)
    namespace: dict[str, Any] = {"__name__": cls.__module__, "_set": object.__setattr__}
    if name == "__init__":
        text = _initialiser(cls, namespace)
    elif name == "__hash__":
        text = f"def __hash__(self):\n return hash(({compared.format('self')}))"
    elif name in _COMPARISONS:
        comparison = f"({compared.format('self')}) {_COMPARISONS[name]} ({compared.format('other')})"
        text = f"def {name}(self, other):\n if type(other) is type(self): return {comparison}\n return NotImplemented"
    else:
        return None
    if not text:
        return None
    exec(text, namespace)
    namespace[name].written_out = ast.parse(text).body[0]
    method: FunctionType = namespace[name]
    return method


def _initialiser(cls: Any, namespace: dict[str, Any]) -> str:
    """Returns the text of a dataclass's `__init__`, and puts the defaults into the namespace that it will run in."""
    if any(field._field_type.name == "_FIELD_INITVAR" for field in cls.__dataclass_fields__.values()):
        return ""
    namespace["_missing"] = dataclasses.MISSING
    positional = ["self"]
    keyword_only: list[str] = []
    lines = ["pass"]
    for field in dataclasses.fields(cls):
        parameter = value = field.name
        if field.default_factory is not dataclasses.MISSING:
            namespace[f"_make_{field.name}"] = field.default_factory
            parameter += "=_missing"
            value = f"_make_{field.name}()" + (f" if {field.name} is _missing else {field.name}" if field.init else "")
        elif field.default is not dataclasses.MISSING:
            namespace[f"_default_{field.name}"] = field.default
            parameter += f"=_default_{field.name}"
            value = field.name if field.init else f"_default_{field.name}"
        elif not field.init:
            continue
        if field.init:
            (keyword_only if field.kw_only else positional).append(parameter)
        lines.append(f"_set(self, '{field.name}', {value})")
    if hasattr(cls, "__post_init__"):
        lines.append("self.__post_init__()")
    parameters = [*positional, "*", *keyword_only] if keyword_only else positional
    return f"def __init__({', '.join(parameters)}):\n " + "\n ".join(lines)
