"""Reads the arguments that a config gives to an environment or a wrapper as they were meant.

YAML leaves `no`, `None` and `0,5` as text, which an environment would take as true, or fail on much later.
"""

import inspect
import re
from collections.abc import Mapping
from typing import Any

from neuroevo.errors import InputError

WORDS = {"yes": True, "y": True, "on": True, "true": True, "no": False, "n": False, "off": False, "false": False}


def arguments_for(function: Any, given: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the given arguments of a function as they were meant. `defaults` go before those in its signature."""
    return {key: _as_meant(function, defaults, key, value) for key, value in given.items()}


def _as_meant(function: Any, defaults: Mapping[str, Any], key: str, value: Any) -> Any:
    # The items of a container belong to no parameter, so they have no name and no default.
    if isinstance(value, Mapping):
        return {name: _as_meant(function, {}, "", item) for name, item in value.items()}
    if isinstance(value, list):
        return [_as_meant(function, {}, "", item) for item in value]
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
    if type(default) in (int, float):
        raise InputError(f"{key} must be a number, not '{text}'.")

    if text == "None":
        return None
    if len(word) == 1:  # Where no bool is expected, `y` and `n` may be names.
        return text
    return WORDS.get(word, text)
