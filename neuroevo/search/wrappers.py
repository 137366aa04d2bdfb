"""Gymnasium's wrappers, as a setting."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from neuroevo.scenarios.gym.arguments import with_infinities_as_text


def _in_long_form(wrappers: Any) -> Any:
    """People also write one wrapper without a list, and one that has no arguments as its name alone."""
    if not wrappers:
        return []
    if not isinstance(wrappers, list | tuple):
        wrappers = [wrappers]
    return [{"use": one} if isinstance(one, str) else with_infinities_as_text(one) for one in wrappers]


Wrappers = Annotated[list[dict[str, Any]], BeforeValidator(_in_long_form), Field(max_length=20)]
