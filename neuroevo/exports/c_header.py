"""A controller as a C99 header that needs only math.h, allocates nothing, and has no global state."""

import math
import textwrap
from collections.abc import Sequence
from string import Template
from typing import Any

import numpy as np

from neuroevo.exports.description import Description, identifier
from neuroevo.exports.statements import Statements
from neuroevo.exports.syntax import INDEX, LINE, Part, Syntax
from neuroevo.networks.steps.step import State, in_order
from neuroevo.networks.steps.values import width

HEADER = Template("""\
/* A controller exported by neuroevo.
 *
 * Make one ${name}_state for each agent, and call ${name}_reset before each episode.
 * ${name}_step reads ${NAME}_OBSERVATIONS numbers and writes ${NAME}_ACTIONS.
$usage
 */
#ifndef NEUROEVO_${name}_H
#define NEUROEVO_${name}_H

#include <math.h>

$macros

typedef struct {
$fields
} ${name}_state;

$definitions

static inline void ${name}_reset(${name}_state *state) {
$reset
}

static inline void ${name}_step(${name}_state *state, const float *observation, float *action) {
$step
}

#endif
""")

# In these, $name is the header's prefix, $real its type of number, and $f the suffix of math.h's functions for it.
_FROM_MATH = ("floor", "sqrt", "exp", "log", "tanh", "sin", "cos")
_FOLDS = {
    "sum": "result + terms[i]",
    "product": "result * terms[i]",
    "max": "terms[i] > result ? terms[i] : result",
    "min": "terms[i] < result ? terms[i] : result",
    "maxabs": "fabs$f(terms[i]) > fabs$f(result) ? terms[i] : result",
}
_FOLD = """static inline $real ${{name}}_{kind}_of(const $real *terms, int count) {{
    $real result = terms[0];
    for (int i = 1; i < count; i++) result = {fold};
    return {result};
}}"""
HELPERS = {
    "minimum": "static inline $real ${name}_minimum($real a, $real b) { return b < a ? b : a; }",
    "maximum": "static inline $real ${name}_maximum($real a, $real b) { return b > a ? b : a; }",
    "remainder": """static inline $real ${name}_remainder($real a, $real b) {
    const $real rest = fmod$f(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}""",
    "dot": """static inline $real ${name}_dot(const $real *weights, const $real *values, int count) {
    $real total = 0;
    for (int i = 0; i < count; i++) total += weights[i] * values[i];
    return total;
}""",
    "sums": """static inline $real ${name}_sums(const $real *terms, long first, long stop) {
    $real total = 0;
    for (long i = first; i < stop; i++) total += terms[i];
    return total;
}""",
    **{f"{kind}_of": _FOLD.format(kind=kind, fold=fold, result="result") for kind, fold in _FOLDS.items()},
    "mean_of": _FOLD.format(kind="mean", fold=_FOLDS["sum"], result="result / ($real)count"),
    "argmax_of": """static inline $real ${name}_argmax_of(const $real *terms, int count) {
    int best = 0;
    for (int i = 1; i < count; i++) best = terms[i] > terms[best] ? i : best;
    return ($real)best;
}""",
    "median_of": """/* Ranks the terms by counting, which needs no sorted copy. */
static inline $real ${name}_median_of(const $real *terms, int count) {
    $real lower = terms[0], upper = terms[0];
    for (int i = 0; i < count; i++) {
        int rank = 0;
        for (int j = 0; j < count; j++) rank += j < i ? terms[j] <= terms[i] : terms[j] < terms[i];
        if (rank == (count - 1) / 2) lower = terms[i];
        if (rank == count / 2) upper = terms[i];
    }
    return (lower + upper) / 2;
}""",
}
CALLS = {
    **{function: f"{function}$f({{0}})" for function in _FROM_MATH},
    **{helper: f"${{name}}_{helper}({{0}}, {{1}})" for helper in HELPERS},
    "dot": "${name}_dot({0}, {1}, {2})",
    "sums": "${name}_sums({0}, {1}, {2})",
    "abs": "fabs$f({0})",
    "power": "pow$f({0}, {1})",
    "atan2": "atan2$f({0}, {1})",
    "is_finite": "(isfinite({0}) != 0)",
}
_INDEX_TYPES = (("unsigned char", 2**8), ("unsigned short", 2**16), ("long", 2**31))


class CSyntax(Syntax):
    def __init__(self, name: str, single: bool) -> None:
        self._name = name
        self._single = single
        self.real = "float" if single else "double"
        words = {"name": name, "real": self.real, "f": "f" if single else ""}
        self.calls = {operation: Template(text).substitute(words) for operation, text in CALLS.items()}
        self.helpers = {operation: Template(text).substitute(words) for operation, text in HELPERS.items()}

    def number(self, number: float) -> str:
        with np.errstate(over="ignore"):
            rounded = np.float32(number) if self._single else number
        if math.isfinite(rounded):
            return f"{rounded!s}f" if self._single else repr(number)
        constant = "NAN" if math.isnan(rounded) else "INFINITY"
        sign = "-" if rounded < 0 else ""
        return sign + (constant if self._single else f"(double){constant}")

    def global_name(self, name: str, is_table: bool) -> str:
        return f"{self._name}_{name}"

    def table(self, name: str, numbers: Any) -> list[str]:
        kind = self.real
        if np.issubdtype(numbers.dtype, np.integer):
            kind = next(integer for integer, limit in _INDEX_TYPES if numbers.max() < limit)
        shape = "".join(f"[{length}]" for length in numbers.shape)
        return [f"static const {kind} {name}{shape} = {{", *self.rows(numbers, "{}"), "};"]

    def function(self, name: str, body: list[str], result: str) -> list[str]:
        lines = self.indented([*body, *self.wrapped(f"return {result};")])
        return [f"static inline {self.real} {name}({self.real} z) {{", *lines, "}"]

    def define(self, name: str, expression: str, *, is_condition: bool = False, changes: bool = False) -> list[str]:
        kind = "int" if is_condition else self.real
        return self.wrapped(f"{'' if changes else 'const '}{kind} {name} = {expression};")

    def define_vector(self, name: str, parts: Sequence[Part], *, changes: bool = False) -> list[str]:
        declaration = f"{self.real} {name}[{sum(part.length or 1 for part in parts)}]"
        if all(part.length is None for part in parts):
            return self.wrapped(f"{declaration} = {{{', '.join(part.expression for part in parts)}}};")
        lines = [f"{declaration};"]
        first = 0
        for part in parts:
            if part.length is None:
                lines += self.wrapped(f"{name}[{first}] = {part.expression};")
            else:
                place = f"{first} + {INDEX}" if first else INDEX
                lines += self.for_each(part.length, f"{name}[{place}] = {part.expression};")
            first += part.length or 1
        return lines

    def for_each(self, length: int, statement: str) -> list[str]:
        return self.wrapped(f"for (int {INDEX} = 0; {INDEX} < {length}; {INDEX}++) {statement}")

    def assign(self, target: str, source: str, size: int | None) -> list[str]:
        if size is None:
            return [f"{target} = {source};"]
        return self.for_each(size, f"{target}[{INDEX}] = {source}[{INDEX}];")

    def fill(self, target: str, number: str, size: int) -> list[str]:
        return self.for_each(size, f"{target}[{INDEX}] = {number};")

    def loop(self, counter: str, times: int, body: list[str]) -> list[str]:
        return [f"for (int {counter} = 0; {counter} < {times}; {counter}++) {{", *self.indented(body), "}"]

    def mention(self, name: str) -> list[str]:
        return [f"(void){name};"]


def c_header(controller: Description, stem: str, single: bool) -> str:
    """Returns the header's text. Its names start with `stem`, made into an identifier if it is none."""
    name = _prefix(stem)
    syntax = CSyntax(name, single)
    step = controller.step
    given = {state.value: f"state->{state.value.name}" for state in step.states}
    given[step.observation] = "observation" if single else "seen"
    code = Statements(syntax, given)

    lines = []
    if not step.states:
        lines += syntax.mention("state")
    if step.observation not in in_order([step.action, *(state.updated for state in step.states)]):
        lines += syntax.mention("observation")
    elif not single:
        lines += syntax.define_vector("seen", [Part(f"(double)observation[{INDEX}]", step.observation.size)])
    body, variables = code.step(step, {"actions": step.action})
    lines += body
    lines += syntax.for_each(width(step.action), f"action[{INDEX}] = (float){variables['actions']}[{INDEX}];")

    reset = code.reset(step)
    fields = [_field(state, syntax.real) for state in step.states]
    return HEADER.substitute(
        name=name,
        NAME=name.upper(),
        usage=textwrap.indent(textwrap.fill(controller.usage, LINE), " * "),
        macros="\n".join(_macros(controller, name.upper())),
        fields="\n".join(syntax.indented(fields or ["char unused; /* This network remembers nothing. */"])),
        definitions="\n\n".join(code.definitions()),
        reset="\n".join(syntax.indented(reset or ["state->unused = 0;"])),
        step="\n".join(syntax.indented(lines)),
    )


def _prefix(stem: str) -> str:
    if stem.isascii() and stem.isidentifier():
        return stem
    name = identifier(stem)
    return name if name.isidentifier() else identifier(f"controller_{name}")


def _field(state: State, real: str) -> str:
    length = "" if state.value.size is None else f"[{state.value.size}]"
    return f"{real} {state.value.name}{length};"


def _macros(controller: Description, prefix: str) -> list[str]:
    """The names are macros, so that they take no room in a program that does not use them."""
    lists = {
        "OBSERVATION_NAMES": [port.name for port in controller.observations],
        "ACTION_NAMES": [port.name for port in controller.actions],
        **controller.texts,
    }
    macros = [
        f"#define {prefix}_SCENARIO {_quoted(controller.scenario)}",
        f"#define {prefix}_OBSERVATIONS {len(controller.observations)}",
        f"#define {prefix}_ACTIONS {len(controller.actions)}",
    ]
    for name, texts in lists.items():
        items = "".join(f"    {_quoted(text)}, \\\n" for text in texts)
        macros.append(f"#define {prefix}_{name} {{ \\\n{items}}}")
    return macros


def _quoted(text: str) -> str:
    """Returns a string literal. A question mark is escaped too, since two of them can start a trigraph."""
    characters = []
    for character in text:
        if character in '"\\?':
            characters.append("\\" + character)
        elif character.isprintable():
            characters.append(character)
        else:
            characters += [f"\\{byte:03o}" for byte in character.encode()]
    return f'"{"".join(characters)}"'
