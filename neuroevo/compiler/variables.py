"""Reading and assigning names.

A global or an attribute of an outside object is a constant, unless the game assigns it. Then it is a variable that has
no value when an episode starts.
"""

import builtins
from typing import Any

from neuroevo.compiler.flow import dispatch
from neuroevo.compiler.outside import lift
from neuroevo.compiler.port import Severity
from neuroevo.compiler.translation import Frame, Translation, Variable
from neuroevo.compiler.values import UNBOUND, Value


def _owner(tr: Translation, name: str) -> Frame | None:
    """Returns the frame that a name belongs to, or None if it is from outside."""
    frame: Frame | None = tr.frame
    while frame and name not in frame.definition.syntax.globals:
        if name in frame.definition.syntax.locals:
            if frame not in tr.active:
                tr.refuse(f"This uses `{name}` after the function that it belongs to has returned. Use a class.")
            return frame
        frame = frame.definition.enclosing
    return None


def read_name(tr: Translation, name: str) -> Value:
    owner = _owner(tr, name)
    if owner:
        return _read(tr, (owner, name), f"`{name}` has no value yet.", Severity.HAND_OVER)
    function = tr.frame.definition.origin
    if name in function.__code__.co_freevars:
        assert function.__closure__
        return lift(tr, function.__closure__[function.__code__.co_freevars.index(name)].cell_contents)
    if is_assigned(tr, function.__globals__, name):
        return read_assigned(tr, function.__globals__, name)
    if not tr.frame.is_library:
        tr.constant_names.add(name)
    for namespace in (function.__globals__, vars(builtins)):
        if name in namespace:
            return lift(tr, namespace[name])
    tr.stop(f"`{name}` is not defined.")


def assign_name(tr: Translation, name: str, value: Value) -> None:
    owner = _owner(tr, name)
    function = tr.frame.definition.origin
    if owner:
        tr.variables[owner, name] = value
    elif name in function.__code__.co_freevars:
        tr.refuse(f"`{name}` was made before the episode, and would carry over into the next. Make it inside `play`.")
    else:
        assign_outside(tr, function.__globals__, name, value)


def is_assigned(tr: Translation, holder: Any, name: str) -> bool:
    return (id(holder), name) in tr.decisions.assigned


def assign_outside(tr: Translation, holder: Any, name: str, value: Value) -> None:
    if not is_assigned(tr, holder, name):
        tr.decisions.assigned.add((id(holder), name))
        tr.outdated = True
    tr.variables[None, id(holder), name] = value


def read_assigned(tr: Translation, holder: Any, name: str) -> Value:
    text = (
        f"`{name}` is read before this episode has set it, so its value would carry over from the last. "
        "Set it at the start of `play`."
    )
    variable = (None, id(holder), name)
    is_never_set = variable not in tr.variables
    return _read(tr, variable, text, Severity.REFUSED if is_never_set else Severity.FORBIDDEN)


def _read(tr: Translation, variable: Variable, if_unbound: str, severity: Severity) -> Value:
    value = tr.variables.get(variable, UNBOUND)
    if UNBOUND.type not in value.type.members:
        return value
    if variable not in tr.facts.maybe_unbound:
        tr.facts.maybe_unbound.add(variable)
        tr.facts.progress.changed = True

    def bound(case: Value) -> Value:
        if case.type == UNBOUND.type:
            tr.stop(if_unbound, severity)
        return case

    return dispatch(tr, value, bound)
