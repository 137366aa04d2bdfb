"""Calls. A function's body is translated anew at each, with the types and constants of that call's arguments."""

import ast
import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import partial
from types import BuiltinFunctionType, FunctionType
from typing import Any

import numpy as np

from neuroevo.compiler import heap
from neuroevo.compiler.attributes import field_names, note_unset_fields
from neuroevo.compiler.classes import MISSING, class_member, class_of, is_translated, name_of
from neuroevo.compiler.digest import is_users
from neuroevo.compiler.flow import Join, dispatch_all
from neuroevo.compiler.library import builtin_functions, dicts
from neuroevo.compiler.library.catalogue import advice_on
from neuroevo.compiler.library.primitives import REPLACEMENTS, Model, SharedMethod, Unboxed
from neuroevo.compiler.outside import Method, lift
from neuroevo.compiler.port import Refused, Severity
from neuroevo.compiler.source import syntax_of, syntax_of_node
from neuroevo.compiler.translation import LIBRARY, Definition, Frame, Translation
from neuroevo.compiler.types import FAMILIES, Fixed, Scalar, Static, Type
from neuroevo.compiler.values import TRUE, UNBOUND, Value, fixed, static

Keywords = dict[str, Value]
DEEPEST_RECURSION = 8
LARGEST_PROGRAM = 400_000
"""The most registers and blocks that a pass may make."""
_PURE = (abs, round, int, float, bool, str, ord, chr, pow, divmod, len)


@dataclass(frozen=True)
class Generator:
    """Marks a `Fixed` value as a generator that has not started. Its items are the arguments."""

    definition: Definition
    made_at: Any


def call(tr: Translation, callee: Value, arguments: Sequence[Value], keywords: Keywords) -> Value:
    """Calls a value that is no union, and none of the compiler's primitives."""
    held = callee.type
    if isinstance(held, Fixed) and held.cls is Method:
        function, first = callee.items
        return tr.call(function, [first, *arguments], keywords)
    if isinstance(held, Fixed) and isinstance(held.cls, Definition):
        parameters = held.cls.syntax.parameters
        return _call_definition(tr, held.cls, _by_name(parameters, callee.items), arguments, keywords)
    if isinstance(held, Static):
        result = _call_outside(tr, held.thing, arguments, keywords)
        if result is not None:
            return result
    method = class_member(class_of(callee), "__call__")
    if method is not MISSING:
        return tr.call(static(method), [callee, *arguments], keywords)
    if isinstance(held, Static) and callable(held.thing):
        tr.refuse(advice_on(held.thing))
    tr.stop(f"{name_of(callee).capitalize()} cannot be called.")


def _call_outside(tr: Translation, thing: Any, arguments: Sequence[Value], keywords: Keywords) -> Value | None:
    known = None if keywords else _folded(tr, thing, arguments)
    if known is not None:
        return known
    if id(thing) in REPLACEMENTS:
        return _call_outside(tr, REPLACEMENTS[id(thing)], arguments, keywords)
    if isinstance(thing, SharedMethod):
        return tr.call(static(thing.method), [_shared(tr, thing.maker), *arguments], keywords)
    if isinstance(thing, type) and issubclass(thing, Enum):
        return tr.call(static(builtin_functions.member_with_value), [static(thing), *arguments], keywords)
    if isinstance(thing, type) and is_translated(thing):
        return construct(tr, thing, arguments, keywords)
    if isinstance(thing, partial):
        given = {name: lift(tr, value) for name, value in thing.keywords.items()}
        return tr.call(lift(tr, thing.func), [*(lift(tr, one) for one in thing.args), *arguments], given | keywords)
    if not isinstance(thing, FunctionType):
        return None
    module = str(thing.__globals__.get("__name__"))
    if not (module.startswith(LIBRARY) or is_users(module)):
        return None
    definition = definition_of(tr, thing)
    defaults = [lift(tr, default) for default in (*(thing.__defaults__ or ()), *(thing.__kwdefaults__ or {}).values())]
    return _call_definition(tr, definition, _by_name(definition.syntax.parameters, defaults), arguments, keywords)


def _shared(tr: Translation, maker: Any) -> Value:
    """Returns the episode's copy of a global random generator."""
    if maker not in tr.decisions.shared:
        tr.decisions.shared.append(maker)
        tr.facts.progress.changed = True
    if (None, maker) not in tr.variables:
        tr.stop("The next pass makes the generator at the episode's start.")
    return tr.variables[None, maker]


def _folded(tr: Translation, function: Any, arguments: Sequence[Value]) -> Value | None:
    """Returns what a function without side effects gives, if its arguments are known and it gives a plain value."""
    owner = function.__self__ if isinstance(function, BuiltinFunctionType) else None
    if not (
        owner is math or type(owner) is str or isinstance(function, np.ufunc) or any(function is pure for pure in _PURE)
    ):
        return None
    constants = [argument.constant for argument in arguments]
    if not all(type(constant) in FAMILIES or type(constant) is str for constant in constants):
        return None
    try:
        result = function(*constants)
    except (ArithmeticError, TypeError, ValueError) as error:
        tr.stop(f"{type(error).__name__}: {error}.")
    if isinstance(result, list):
        return tr.call(static(list), [fixed([lift(tr, item) for item in result])])
    return lift(tr, result)


def definition_of(tr: Translation, function: FunctionType) -> Definition:
    if function not in tr.decisions.definitions:
        syntax = syntax_of(function)
        if syntax is None:
            tr.refuse(
                f"The text of `{function.__name__}` cannot be found, or has changed since it was imported. "
                "Put it in a file, and import that anew."
            )
        tr.decisions.definitions[function] = Definition(syntax, function)
    return tr.decisions.definitions[function]


def inner_definition(tr: Translation, node: ast.AST) -> Definition:
    """Returns the definition of a function, lambda or comprehension that is written in the present frame."""
    if (tr.frame, node) not in tr.decisions.definitions:
        tr.decisions.definitions[tr.frame, node] = Definition(
            syntax_of_node(node), tr.frame.definition.origin, tr.frame
        )
    return tr.decisions.definitions[tr.frame, node]


def closure(tr: Translation, node: ast.FunctionDef | ast.Lambda) -> Value:
    defaults = [tr.evaluate(default) for default in (*node.args.defaults, *node.args.kw_defaults) if default]
    return fixed(defaults, inner_definition(tr, node))


def _by_name(parameters: ast.arguments, defaults: Sequence[Value]) -> Keywords:
    """Names a function's defaults, which are those of its last positional parameters and then its keyword ones."""
    keyword = [one.arg for one, default in zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True) if default]
    names = [one.arg for one in (*parameters.posonlyargs, *parameters.args)] + keyword
    return dict(zip(names[len(names) - len(defaults) :], defaults, strict=True))


def _call_definition(
    tr: Translation, definition: Definition, defaults: Keywords, arguments: Sequence[Value], keywords: Keywords
) -> Value:
    values = _bind(tr, definition, defaults, arguments, keywords)
    if definition.syntax.is_generator:
        return generator(tr, definition, values)
    return enter(tr, definition, values)


def _bind(
    tr: Translation, definition: Definition, defaults: Keywords, arguments: Sequence[Value], keywords: Keywords
) -> list[Value]:
    """Returns a value for each parameter."""
    syntax = definition.syntax
    parameters = syntax.parameters
    positional = [one.arg for one in (*parameters.posonlyargs, *parameters.args)]
    named = [one.arg for one in (*parameters.args, *parameters.kwonlyargs)]
    given = dict(zip(positional, arguments, strict=False))
    fits = bool(parameters.vararg) or len(arguments) <= len(positional)
    if parameters.vararg:
        given[parameters.vararg.arg] = fixed(arguments[len(positional) :])
    if parameters.kwarg:
        further = {name: value for name, value in keywords.items() if name not in named}
        stays_empty = not further and tr.here not in tr.decisions.general_dicts
        given[parameters.kwarg.arg] = tr.call(static(dicts.NoKeywords if stays_empty else dict), [], further)
        keywords = {name: value for name, value in keywords.items() if name in named}

    unknown = [name for name in keywords if name not in named or name in given]
    given = defaults | keywords | given
    if fits and not unknown and all(name in given for name in syntax.parameter_names):
        return [given[name] for name in syntax.parameter_names]
    if definition.is_library:
        what = f"the argument `{unknown[0]}`" if unknown else "these arguments"
        name = definition.origin.__name__.strip("_")
        tr.refuse(f"`{name}` is not compiled with {what}. Do without, or write it out with a loop.")
    tr.stop(f"`{syntax.name}` does not take these arguments.")


def generator(tr: Translation, definition: Definition, values: Sequence[Value]) -> Value:
    marker = Generator(definition, tr.here)
    tr.variables[None, marker] = TRUE  # Until it is used.
    return fixed(values, marker)


def run_generator(tr: Translation, value: Value, body: Callable[[Value], None]) -> None:
    """Translates a generator's function, with `body` in place of each `yield`."""
    assert isinstance(value.type, Fixed)
    marker = value.type.cls
    if tr.variables.pop((None, marker), UNBOUND).type != TRUE.type:
        tr.refuse("A generator, zip, map or enumerate may be used a second time here. Put list() around it.")
    consumer = tr.frame

    def on_yield(item: Value) -> None:
        producer = tr.frame
        tr.frame = consumer
        try:
            body(item)
        finally:
            tr.frame = producer

    enter(tr, marker.definition, value.items, on_yield)


def _decides_structure(held: Type) -> bool:
    """Whether the library must know which member of a union it has: a list or an array, say, or which dtype."""
    return any(
        isinstance(member.thing, type) if isinstance(member, Static) else not isinstance(member, Scalar)
        for member in held.members
    )


def enter(
    tr: Translation, definition: Definition, values: Sequence[Value], on_yield: Callable[[Value], None] | None = None
) -> Value:
    """Translates a function's body."""
    if definition.is_library and not getattr(definition.origin, "takes_unions", False):
        return dispatch_all(tr, values, lambda cases: _enter(tr, definition, cases, on_yield), _decides_structure)
    return _enter(tr, definition, values, on_yield)


def _enter(
    tr: Translation, definition: Definition, values: Sequence[Value], on_yield: Callable[[Value], None] | None
) -> Value:
    caller = tr.frame
    # Calls from one place share their types, except where the library's loops depend on an argument's structure.
    structure = [None if isinstance(value.type, Scalar) else value.type.variant for value in values]
    key = (tr.here, definition, *(structure if definition.is_library else ()))
    if key not in tr.decisions.frames:
        _refuse_endless(tr, definition)
        tr.decisions.frames[key] = Frame(definition, caller)
    if tr.code.size > LARGEST_PROGRAM:
        text = "The game is too large once every call is written out. Call long functions from fewer places."
        raise Refused([tr.obstacle_here(text, Severity.REFUSED)])
    frame = tr.decisions.frames[key]
    frame.returns = returns = Join(tr)
    frame.on_yield = on_yield
    for name, value in zip(definition.syntax.parameter_names, values, strict=True):
        tr.variables[frame, name] = value

    tr.frame = frame
    tr.active.add(frame)
    returns.attempt(lambda: tr.execute(definition.syntax.body))
    tr.active.discard(frame)
    tr.frame = caller
    return returns.finish()


def _refuse_endless(tr: Translation, definition: Definition) -> None:
    depth = 0
    frame: Frame | None = tr.frame
    while frame:
        depth += frame.definition.syntax is definition.syntax
        frame = frame.caller
    if depth > (DEEPEST_RECURSION if definition.is_library else 2):
        tr.refuse("Recursion is not compiled. Use a loop, with a list of the work that is still to do.")


def construct(tr: Translation, cls: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
    if issubclass(cls, Unboxed):
        return dispatch_all(tr, arguments, lambda cases: fixed(cases, cls), _decides_structure)
    if issubclass(cls, tuple) and field_names(cls) and "__new__" not in _own_members(cls):
        return _named_tuple(tr, cls, arguments, keywords)
    foreign = [
        base for base in cls.__mro__[:-1] if not is_translated(base) and base.__module__ not in ("abc", "typing")
    ]
    if foreign:
        tr.refuse(f"`{cls.__name__}` derives from `{foreign[0].__name__}`, which is not compiled. Use a plain class.")
    for special in ("__new__", "__getattr__", "__getattribute__", "__setattr__"):
        if class_member(cls, special) is not MISSING:
            tr.refuse(f"`{special}` of `{cls.__name__}` is not compiled. Use a plain class.")
    if is_translated(type(cls)):
        tr.refuse(f"`{cls.__name__}` has a metaclass, which is not compiled. Use a plain class.")
    if inspect.isabstract(cls):
        tr.stop(f"`{cls.__name__}` is abstract.")

    made = heap.new_object(tr, tr.site(cls, tr.here))
    initialiser = class_member(cls, "__init__")
    if issubclass(cls, Model):  # The library's classes set every field.
        tr.call(static(initialiser), [made, *arguments], keywords)
        return made
    tr.constructing.append(made)
    try:
        if initialiser is not MISSING:
            tr.call(static(initialiser), [made, *arguments], keywords)
        elif arguments or keywords:
            tr.stop(f"`{cls.__name__}` takes no arguments.")
    finally:
        tr.constructing.pop()
    note_unset_fields(tr, made)
    return made


def _own_members(cls: type) -> set[str]:
    """Returns the members that subclasses have added to a named tuple."""
    return {name for base in cls.__mro__[:-2] if "_fields" not in vars(base) for name in vars(base)}


def _named_tuple(tr: Translation, cls: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
    try:
        given = inspect.signature(cls).bind(*arguments, **keywords).arguments
    except TypeError:
        tr.stop(f"`{cls.__name__}` does not take these arguments.")
    return fixed([given.get(name) or lift(tr, cls._field_defaults[name]) for name in cls._fields], cls)
