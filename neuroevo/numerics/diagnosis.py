"""Why a kernel does not compile, in two lines."""

import linecache
import re
from pathlib import Path

from numba.core.errors import NumbaError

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
    r"Unknown attribute '(\w+)' of type Pointer|Cannot resolve setattr: \(Pointer.*?\)\.(\w+)": (
        "There is no field `{}`. Declare it in State or Constants."
    ),
    r"NRT|Only accept returning of array": "Kernels cannot make arrays or lists. Use a field of Rows instead.",
}


def explain(error: NumbaError) -> str:
    text, ours = re.sub(r"\x1b\[[\d;]*m", "", str(error)), Path(__file__).parents[1]
    places = [(Path(file).resolve(), int(line)) for file, line in re.findall(r'File "(.*?)", line (\d+)', text)]
    theirs = [(file, line) for file, line in places if not file.is_relative_to(ours)]
    linecache.checkcache()
    where = "".join(f" at {file}, line {n}: {linecache.getline(str(file), n).strip()}" for file, n in theirs[:1])
    # A failure inside a helper is nested in its caller's, so the innermost is the cause.
    cause = text.rpartition("Failed in nopython mode pipeline")[2].partition("There are ")[0]
    for pattern, fix in _FIXES.items():
        if found := re.search(pattern, cause, re.DOTALL):
            return f"a kernel does not compile{where}\n{fix.format(*filter(None, found.groups()))}"
    return f"a kernel does not compile{where}\n{text}"
