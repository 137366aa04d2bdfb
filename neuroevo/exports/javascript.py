"""A controller as an ES module that needs nothing else."""

import json
import textwrap
from collections.abc import Sequence
from string import Template
from typing import Any

from neuroevo.exports.description import Description
from neuroevo.exports.statements import Statements
from neuroevo.exports.syntax import INDEX, LINE, NO_BREAK, Part, Syntax
from neuroevo.networks.steps.values import join

MODULE = Template("""\
// A controller exported by neuroevo.
//
// Make one `new Controller()` for each agent, and call `reset()` before each episode. `step` takes the
// OBSERVATIONS in order, and returns the ACTIONS. After it, `nodes` has the value of each of the NODES,
// whose negative keys are the network's inputs.
$usage

$constants

export class Controller {
  constructor() {
    this.reset();
  }

  reset() {
$reset
  }

  step(observation) {
    if (observation.length !== OBSERVATIONS.length) {
      throw new RangeError(`an observation must hold $${OBSERVATIONS.length} numbers, not $${observation.length}`);
    }
    observation = Array.from(observation, Number);
$step
  }
}

function vector(length, item) {
  const items = [];
  for (let i = 0; i < length; i++) items.push(item(i));
  return items;
}

$definitions
""")

_FROM_MATH = ("abs", "floor", "sqrt", "exp", "log", "tanh", "sin", "cos")
_FOLDS = {
    "sum": "a + b",
    "product": "a * b",
    "max": "(b > a ? b : a)",
    "min": "(b < a ? b : a)",
    "maxabs": "(Math.abs(b) > Math.abs(a) ? b : a)",
}
HELPERS = {
    "minimum": "const minimum = (a, b) => (b < a ? b : a);",
    "maximum": "const maximum = (a, b) => (b > a ? b : a);",
    "remainder": """function remainder(a, b) {
  const rest = a % b;
  return rest !== 0 && rest < 0 !== b < 0 ? rest + b : rest;
}""",
    "dot": """function dot(weights, values) {
  let total = 0;
  for (let i = 0; i < weights.length; i++) total += weights[i] * values[i];
  return total;
}""",
    "sums": """function sums(terms, first, stop) {
  let total = 0;
  for (let i = first; i < stop; i++) total += terms[i];
  return total;
}""",
    **{f"{kind}_of": f"const {kind}_of = (terms) => terms.reduce((a, b) => {fold});" for kind, fold in _FOLDS.items()},
    "mean_of": "const mean_of = (terms) => terms.reduce((a, b) => a + b) / terms.length;",
    "argmax_of": "const argmax_of = (terms) => terms.reduce((best, x, i) => (x > terms[best] ? i : best), 0);",
    "median_of": """function median_of(terms) {
  const sorted = Float64Array.from(terms).sort();
  return (sorted[(terms.length - 1) >> 1] + sorted[terms.length >> 1]) / 2;
}""",
}


class JavaScriptSyntax(Syntax):
    """No array is changed once it is made, so an assignment needs no copy."""

    indent = "  "
    equal = "==="
    helpers = HELPERS
    calls = {
        **{function: f"Math.{function}({{0}})" for function in _FROM_MATH},
        **{helper: f"{helper}({{0}})" if helper.endswith("_of") else f"{helper}({{0}}, {{1}})" for helper in HELPERS},
        "sums": "sums({0}, {1}, {2})",
        "power": "Math.pow({0}, {1})",
        "atan2": "Math.atan2({0}, {1})",
        "is_finite": "Number.isFinite({0})",
    }

    def number(self, number: float) -> str:
        return json.dumps(number)

    def table(self, name: str, numbers: Any) -> list[str]:
        return [f"const {name} = [", *self.rows(numbers, "[]"), "];"]

    def function(self, name: str, body: list[str], result: str) -> list[str]:
        return [f"function {name}(z) {{", *self.indented([*body, *self.wrapped(f"return{NO_BREAK}{result};")]), "}"]

    def define(self, name: str, expression: str, *, is_condition: bool = False, changes: bool = False) -> list[str]:
        return self.wrapped(f"{'let' if changes else 'const'} {name} = {expression};")

    def define_vector(self, name: str, parts: Sequence[Part], *, changes: bool = False) -> list[str]:
        items = []
        for part in parts:
            if part.length is None:
                items.append(part.expression)
            else:
                items.append("..." + (part.array or f"vector({part.length}, ({INDEX}){NO_BREAK}=> {part.expression})"))
        is_one_array = len(parts) == 1 and parts[0].length and not parts[0].array
        expression = items[0].removeprefix("...") if is_one_array else f"[{', '.join(items)}]"
        return self.define(name, expression, changes=changes)

    def assign(self, target: str, source: str, size: int | None) -> list[str]:
        return [f"{target} = {source};"]

    def fill(self, target: str, number: str, size: int) -> list[str]:
        return [f"{target} = Array({size}).fill({number});"]

    def loop(self, counter: str, times: int, body: list[str]) -> list[str]:
        return [f"for (let {counter} = 0; {counter} < {times}; {counter}++) {{", *self.indented(body), "}"]


def javascript_module(controller: Description) -> str:
    syntax = JavaScriptSyntax()
    step = controller.step
    given = {state.value: f"this.state.{state.value.name}" for state in step.states}
    code = Statements(syntax, given | {step.observation: "observation"})
    lines, variables = code.step(step, {"action": step.action, "nodes": join(step.nodes.values())})
    lines += [f"this.nodes = {variables['nodes']};", f"return {variables['action']};"]

    reset = ["this.nodes = NODES.map(() => 0);", "this.state = {};", *code.reset(step)]

    constants = {
        "SCENARIO": controller.scenario,
        "OBSERVATIONS": [port.name for port in controller.observations],
        "ACTIONS": [port.name for port in controller.actions],
        **controller.texts,
        "NODES": list(step.nodes),
    }
    return MODULE.substitute(
        usage=textwrap.indent(textwrap.fill(controller.usage, LINE), "// "),
        constants="\n".join(f"export const {name} = {_literal(value)};" for name, value in constants.items()),
        reset="\n".join(syntax.indented(reset, levels=2)),
        step="\n".join(syntax.indented(lines, levels=2)),
        definitions="\n\n".join(code.definitions()),
    )


def _literal(value: object) -> str:
    """Returns JSON that can also stand within a page's script element."""
    return json.dumps(value).replace("<", "\\u003c")
