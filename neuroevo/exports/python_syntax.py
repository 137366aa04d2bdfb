"""Python's spelling of a step. Where IEEE arithmetic gives an infinity or a NaN, Python raises, so helpers step in."""

import math
from collections.abc import Sequence
from typing import Any

from neuroevo.exports.syntax import INDEX, NO_BREAK, Part, Syntax

HELPERS = {
    "divide": "def divide(a, b):\n    return a / b if b else a * math.copysign(math.inf, b)",
    "remainder": "def remainder(a, b):\n    return a % b if b else math.nan",
    "power": """def power(a, b):
    if a < 0 and b % 1:
        return math.nan
    try:
        return math.pow(a, b)
    except (OverflowError, ValueError):
        return -math.inf if a < 0 and b % 2 else math.inf""",
    "floor": "def floor(x):\n    return x // 1 if math.isfinite(x) else x",
    "sqrt": "def sqrt(x):\n    return math.sqrt(x) if x >= 0 else math.nan",
    "exp": "def exp(x):\n    return math.inf if x > 709.78 else math.exp(x)",
    "log": "def log(x):\n    return -math.inf if x == 0 else math.log(x) if x > 0 else math.nan",
    "sin": "def sin(x):\n    return math.sin(x) if math.isfinite(x) else math.nan",
    "cos": "def cos(x):\n    return math.cos(x) if math.isfinite(x) else math.nan",
    "dot": "def dot(weights, values):\n    return sum(map(operator.mul, weights, values))",
}


class PythonSyntax(Syntax):
    """No list is changed once it is made, so an assignment needs no copy."""

    where = "{1} if {0} else {2}"
    helpers = HELPERS
    calls = {
        **{name: f"{name}({{0}})" for name in ("abs", "floor", "sqrt", "exp", "log", "sin", "cos")},
        **{name: f"{name}({{0}}, {{1}})" for name in ("divide", "remainder", "power", "dot")},
        "minimum": "min({0}, {1})",
        "maximum": "max({0}, {1})",
        "tanh": "math.tanh({0})",
        "atan2": "math.atan2({0}, {1})",
        "is_finite": "math.isfinite({0})",
        "sums": "sum({0}[{1}:{2}], 0.0)",
        "sum_of": "sum({0})",
        "product_of": "math.prod({0})",
        "max_of": "max({0})",
        "min_of": "min({0})",
        "maxabs_of": "max({0}, key=abs)",
        "argmax_of": "float({0}.index(max({0})))",
        "median_of": "statistics.median({0})",
        "mean_of": "(sum({0}) / {1})",
    }

    def number(self, number: float) -> str:
        if math.isfinite(number):
            return repr(number)
        return repr(number).replace("inf", "math.inf").replace("nan", "math.nan")

    def table(self, name: str, numbers: Any) -> list[str]:
        return [f"{name} = [", *self.rows(numbers, "[]"), "]"]

    def function(self, name: str, body: list[str], result: str) -> list[str]:
        return [f"def {name}(z):", *self.indented([*body, *self._statement("return", result)])]

    def define(self, name: str, expression: str, *, is_condition: bool = False, changes: bool = False) -> list[str]:
        return self._statement(f"{name} =", expression)

    def _statement(self, start: str, expression: str) -> list[str]:
        lines = self.wrapped(f"{start} {expression}")
        return lines if len(lines) == 1 else self.wrapped(f"{start}{NO_BREAK}({expression})")

    def define_vector(self, name: str, parts: Sequence[Part], *, changes: bool = False) -> list[str]:
        items = []
        for part in parts:
            if part.length is None:
                items.append(part.expression)
            else:
                items.append("*" + (part.array or f"[{part.expression} for {INDEX} in range({part.length})]"))
        is_one_list = len(parts) == 1 and parts[0].length and not parts[0].array
        expression = items[0].removeprefix("*") if is_one_list else f"[{', '.join(items)}]"
        return self.wrapped(f"{name} ={NO_BREAK}{expression}")

    def assign(self, target: str, source: str, size: int | None) -> list[str]:
        return [f"{target} = {source}"]

    def fill(self, target: str, number: str, size: int) -> list[str]:
        return [f"{target} = [{number}] * {size}"]

    def loop(self, counter: str, times: int, body: list[str]) -> list[str]:
        return [f"for {counter} in range({times}):", *self.indented(body)]
