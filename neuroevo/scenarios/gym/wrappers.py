"""Tells Gymnasium's own wrappers from those that bring in outside code. Importable without Gymnasium."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

_GYMNASIUMS_OWN = re.compile(r"gymnasium\.wrappers:[A-Z]\w*")


def outside_wrappers(wrappers: Sequence[Mapping[str, Any]]) -> list[str]:
    """Returns the references of the wrappers that are not Gymnasium's own."""
    uses = (str(wrapper.get("use")) for wrapper in wrappers)
    return [use for use in uses if not _GYMNASIUMS_OWN.fullmatch(use)]
