"""Reads the arguments that a config gives to an environment or a wrapper as they were meant.

YAML leaves `no`, `None` and `0,5` as text, which an environment would take as true, or fail on much later.
It also has only lists, where Python has tuples and arrays too.
"""

import inspect
import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from neuroevo.errors import InputError

WORDS = {"yes": True, "y": True, "on": True, "true": True, "no": False, "n": False, "off": False, "false": False}
INFINITY = re.compile(r"[+-]?inf(inity)?")


def arguments_for(function: Any, given: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the given arguments of a function as they were meant. `defaults` go before those in its signature."""
    return {key: _as_meant(function, defaults, key, value) for key, value in given.items()}


def with_sequences_as_declared(function: Any, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Makes a tuple or an array of each list whose parameter asks for one, by its annotation or its default."""
    converted = dict(arguments)
    for key, value in arguments.items():
        if not isinstance(value, list):
            continue
        parameter = inspect.signature(function).parameters.get(key)
        if parameter is None:
            continue
        words = set(re.findall(r"\w+", str(parameter.annotation).lower()))
        if words & {"list", "sequence", "iterable"}:
            continue
        if "tuple" in words or isinstance(parameter.default, tuple):
            converted[key] = as_tuples(value)
        elif "ndarray" in words:
            converted[key] = np.array(value)
    return converted


def with_infinities_as_text(value: Any) -> Any:
    """Returns the value as JSON can hold it. `arguments_for` reads such text back."""
    if isinstance(value, Mapping):
        return {key: with_infinities_as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_infinities_as_text(item) for item in value]
    if type(value) is tuple:
        return tuple(map(with_infinities_as_text, value))
    return str(value) if isinstance(value, float) and math.isinf(value) else value


def as_tuples(value: Any) -> Any:
    """Returns the value with tuples in place of its lists."""
    if isinstance(value, Mapping):
        return {key: as_tuples(item) for key, item in value.items()}
    if isinstance(value, list):
        return tuple(map(as_tuples, value))
    return value


def _as_meant(function: Any, defaults: Mapping[str, Any], key: str, value: Any) -> Any:
    # The items of a container belong to no parameter, so they have no name and no default.
    if isinstance(value, Mapping):
        return {name: _as_meant(function, {}, "", item) for name, item in value.items()}
    if isinstance(value, list):
        return [_as_meant(function, {}, "", item) for item in value]
    if type(value) is tuple:
        return tuple(_as_meant(function, {}, "", item) for item in value)
    if isinstance(value, str):
        return _text_as_meant(function, defaults, key, value)
    return value


def _text_as_meant(function: Any, defaults: Mapping[str, Any], key: str, text: str) -> Any:
    """Turns text into a bool or None, or refuses it, according to the parameter's default and annotation."""
    parameter = inspect.signature(function).parameters.get(key)
    default = defaults.get(key, parameter.default if parameter else None)
    annotated_as_text = parameter and re.search(r"\b(str|Literal)\b", str(parameter.annotation))
    if isinstance(default, str) or annotated_as_text:
        return text

    word = text.strip().lower()
    if isinstance(default, bool):
        if word not in WORDS:
            raise InputError(f"{key} must be true or false, not '{text}'.")
        return WORDS[word]
    if INFINITY.fullmatch(word):
        return float(word)
    if type(default) in (int, float):
        raise InputError(f"{key} must be a number, not '{text}'.")

    if text == "None":
        return None
    if len(word) == 1:  # Where no bool is expected, `y` and `n` may be names.
        return text
    return WORDS.get(word, text)
