"""The failures that reach a user as a message instead of a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class NeuroevoError(Exception):
    """Work could not go on, for the reason in the message. Commands exit with 1."""


class InputError(NeuroevoError):
    """A config, argument or file is at fault. Commands exit with 2."""


class ScenarioError(NeuroevoError):
    """A scenario or fitness function raised, or broke the contract."""


NOTICE = 25
"""A level of logging between INFO and WARNING, for what the command line should show but is no cause for worry."""

USER_FAULTS = (Exception, SystemExit)
"""What to catch around users' code. Its `sys.exit()` would otherwise end a command as if all had gone well."""


def suggest(name: object, known: Iterable[str], otherwise: str = "") -> str:
    """Returns the fix for an unknown name: the nearest known one, or else `otherwise` or a list of them all."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    nearest = get_close_matches(str(name).lower(), by_lower_case, n=1)
    if nearest:
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    if otherwise:
        return otherwise
    if not by_lower_case:
        return "There are none."
    return f"Choose from: {', '.join(by_lower_case.values())}."


def missing_extra(feature: str, extra: str) -> InputError:
    return InputError(f"{feature} needs the '{extra}' extra. In a clone of neuroevo, run: pip install \".[{extra}]\"")
