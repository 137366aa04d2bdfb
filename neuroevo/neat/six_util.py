"""The helpers for Python 2's dicts that neat-python 0.92 had, and that scripts of its time import."""

from collections.abc import Iterator, Mapping
from typing import Any


def iterkeys(mapping: Mapping[Any, Any]) -> Iterator[Any]:
    return iter(mapping)


def itervalues(mapping: Mapping[Any, Any]) -> Iterator[Any]:
    return iter(mapping.values())


def iteritems(mapping: Mapping[Any, Any]) -> Iterator[tuple[Any, Any]]:
    return iter(mapping.items())
