"""Explains in two lines why a user's kernel does not compile."""

import linecache
import re
from pathlib import Path

from numba.core.errors import NumbaError

_OUR_PACKAGE = Path(__file__).parents[1]
_COLOUR_CODE = r"\x1b\[[\d;]*m"
_ON_ROWS = r"(?:Row|Mask)\b"
_FIXES = {
    rf"class 'bool'.*\(.*{_ON_ROWS}|function not_>.*\({_ON_ROWS}": (
        "A row has a value per episode, so `if`, `while`, `and`, `or` and `not` cannot test it. "
        "Use where(mask, a, b), the operators & | ~, or any_lane(mask)."
    ),
    rf"function (?:min|max)>.*{_ON_ROWS}": "Python's min and max do not take rows. Use minimum, maximum or clip.",
    rf"class '(?:int|float)'.*{_ON_ROWS}": "A row is not one number. Use floor(row), or loop over lane(state, n).",
    rf"(?:ufunc '|<built-in function |<function )(\w+).*{_ON_ROWS}": (
        "`{}` does not take rows. Use arithmetic, and the functions in neuroevo.kernels: "
        "sin_cos, atan2, exp, log, tanh, sqrt, floor, clip, minimum, maximum and where."
    ),
    r"Untyped global name '(\w+)'": "If `{}` is a function, mark it with @kernel. Other globals must be constants.",
    r"Unknown attribute '(\w+)' of type \w*Pointer|Cannot resolve setattr: \(\w*Pointer.*?\)\.(\w+)": (
        "There is no field `{}`. Declare it in State or Constants."
    ),
    r"NRT|Only accept returning of array": "Kernels cannot make arrays or lists. Use a field of Rows instead.",
}


def explain(error: NumbaError) -> str:
    """Returns the user's line at fault and a fix, or numba's whole message if no fix is known."""
    text = re.sub(_COLOUR_CODE, "", str(error))
    headline = f"a kernel does not compile{_users_line(text)}"

    # A failure inside a helper is nested in its caller's, so the innermost is the cause.
    innermost = text.rpartition("Failed in nopython mode pipeline")[2]
    cause = innermost.partition("There are ")[0]
    for pattern, fix in _FIXES.items():
        if found := re.search(pattern, cause, re.DOTALL):
            names = [name for name in found.groups() if name]
            return f"{headline}\n{fix.format(*names)}"
    return f"{headline}\n{text}"


def _users_line(message: str) -> str:
    """Returns the place and text of the first line outside our package that the message cites, or ''."""
    linecache.checkcache()
    for name, number in re.findall(r'File "(.*?)", line (\d+)', message):
        file = Path(name).resolve()
        if not file.is_relative_to(_OUR_PACKAGE):
            code = linecache.getline(str(file), int(number)).strip()
            return f" at {file}, line {number}: {code}"
    return ""
