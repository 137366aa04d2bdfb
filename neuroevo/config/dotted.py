"""Settings as dotted keys: which of them differ between configs, and how that is labelled."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

_SHOWN_WITHOUT_KEY = ("controller", "algorithm", "algorithm.use", "network")
_SINGLE_VALUES = ("target", "budget")


def flattened(data: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each dotted key with its value. A `target` or a `budget` is one value, also where it is a mapping."""
    for key, value in data.items():
        if isinstance(value, Mapping) and key not in _SINGLE_VALUES:
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def changed_settings(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[tuple[str, Any, Any]]:
    """Each dotted key that differs, with its old and its new value."""
    before = dict(flattened(old))
    after = dict(flattened(new))
    return [(key, before.get(key), after.get(key)) for key in before | after if before.get(key) != after.get(key)]


def labels_of(settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """A label for each set of dotted keys, made of those that differ among them: `crossover=false, layers=[4]`."""
    keys = list(dict.fromkeys(key for one in settings for key in one))
    differing = [key for key in keys if len({value_text(one.get(key)) for one in settings}) > 1]
    last_words = [key.rpartition(".")[2] for key in differing]

    def shown(key: str, value: Any) -> str:
        if key in _SHOWN_WITHOUT_KEY:
            return value_text(value)
        last_word = key.rpartition(".")[2]
        is_clear = last_words.count(last_word) == 1
        return f"{last_word if is_clear else key}={value_text(value)}"

    return [", ".join(shown(key, one[key]) for key in differing if key in one) for one in settings]


def value_text(value: Any) -> str:
    """A value as it would be typed in a config."""
    if isinstance(value, str):
        return value
    if isinstance(value, Mapping):
        words = [value_text(item) if key == "use" else f"{key}={value_text(item)}" for key, item in value.items()]
        return " ".join(words)
    return json.dumps(value, default=str).replace('"', "")
