"""Turns a step's values into statements, in any language that has a `Syntax`.

A value gets a variable if it has a name, is read twice, or is needed as an array. Any other is written where it is
read, so a whole layer becomes one loop over one expression.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from neuroevo.exports.description import identifier
from neuroevo.exports.syntax import INDEX, NO_BREAK, Part, Syntax
from neuroevo.networks.steps.step import Block, Step, in_order
from neuroevo.networks.steps.values import CONDITIONS, ELEMENTWISE, Function, Value, width

MOST_TERMS = 24
"""A longer sum is written as a loop over a table."""
MOST_DEPTH = 12
"""An expression that is nested more deeply is cut into statements."""
_TAKEN = (INDEX, "z", "observation", "state", "self", "vector", "sum", "min", "max", "range")


class Precedence(IntEnum):
    """How tightly an expression binds. The order is the same in all of our languages."""

    CHOICE = 0
    COMPARISON = 1
    SUM = 2
    PRODUCT = 3
    SIGN = 4
    ATOM = 5


class Expression(NamedTuple):
    text: str
    precedence: Precedence = Precedence.ATOM

    def above(self, precedence: int) -> str:
        """Returns the text, in parentheses unless it binds more tightly than this."""
        return self.text if self.precedence > precedence else f"({self.text})"


OPERATORS = {
    "add": ("+", Precedence.SUM),
    "subtract": ("-", Precedence.SUM),
    "multiply": ("*", Precedence.PRODUCT),
    "divide": ("/", Precedence.PRODUCT),
    "less": ("<", Precedence.COMPARISON),
    "at_most": ("<=", Precedence.COMPARISON),
    "equal": ("==", Precedence.COMPARISON),
}


class Statements:
    """Writes the code of one file. `given` has the expression that reads the observation, and each state."""

    def __init__(self, syntax: Syntax, given: Mapping[Value, str]) -> None:
        self._syntax = syntax
        self._variables = dict(given)
        self._names = {*_TAKEN, *syntax.calls, *given.values()}
        self._counts: Counter[str] = Counter()
        self._called: set[str] = set()
        self._tables: dict[tuple[Any, ...], str] = {}
        self._functions: dict[Function, str] = {}
        self._table_definitions: list[list[str]] = []
        self._function_definitions: list[list[str]] = []
        self._loop_variables: dict[Value, list[str]] = {}

    def step(self, step: Step, results: Mapping[str, Value]) -> tuple[list[str], dict[str, str]]:
        """Returns the statements of a step, and for each of the results a variable, which is no state."""
        for name, value in results.items():
            value.named(name)
        updates = [state.updated.named(f"next_{state.value.name}") for state in step.states]
        lines, variables = self._computed([*results.values(), *updates])
        for state, variable in zip(step.states, variables[len(results) :], strict=True):
            lines += self._syntax.assign(self._variables[state.value], variable, state.value.size)
        return lines, dict(zip(results, variables, strict=False))

    def reset(self, step: Step) -> list[str]:
        """Returns the statements that start an episode."""
        lines = []
        for state in step.states:
            target = self._variables[state.value]
            first = self._syntax.number(float(state.initial.flat[0]))
            if state.value.size is None:
                lines += self._syntax.assign(target, first, None)
            elif (state.initial == state.initial[0]).all():
                lines += self._syntax.fill(target, first, state.value.size)
            else:
                table = self._table(f"first_{state.value.name}", state.initial)
                lines += self._syntax.assign(target, table, state.value.size)
        return lines

    def definitions(self) -> list[str]:
        """Returns each helper, function and table that the statements so far need."""
        helpers = [text for operation, text in self._syntax.helpers.items() if operation in self._called]
        return [*helpers, *map("\n".join, self._function_definitions), *map("\n".join, self._table_definitions)]

    def _table(self, name: str, numbers: Any) -> str:
        """Returns the name of a table with these numbers."""
        key = (numbers.shape, numbers.dtype, numbers.tobytes())
        if key not in self._tables:
            self._tables[key] = self._syntax.global_name(self._numbered(name), is_table=True)
            self._table_definitions.append(self._syntax.table(self._tables[key], numbers))
        return self._tables[key]

    def _numbered(self, stem: str) -> str:
        self._counts[stem] += 1
        return self._unique(f"{stem}_{self._counts[stem]}")

    def _unique(self, name: str) -> str:
        if not name or name in self._names:
            return self._numbered(name or "value")
        self._names.add(name)
        return name

    def _computed(self, results: Sequence[Value]) -> tuple[list[str], list[str]]:
        """Returns statements and a variable for each result. What is about to be overwritten is copied first."""
        lines = self._lines(results, stored=results)
        variables = []
        for result in results:
            if result.operation in ("given", "constant"):
                variables.append(self._unique(f"old_{result.name}" if result.operation == "given" else ""))
                lines += self._definition(variables[-1], result)
            else:
                variables.append(self._variables[result])
        return lines, variables

    def _lines(self, results: Sequence[Value], stored: Sequence[Value]) -> list[str]:
        order = in_order(results, known=self._variables)
        needs_variable = _needing_variables(order) | set(stored)
        lines = []
        for value in order:
            if value.operation == "repeat":
                lines += self._loop(value, order)
            elif value.operation == "result":
                self._variables[value] = self._loop_variables[value.operands[0]][value.data]
            elif value in needs_variable and value.operation != "constant":
                name = self._unique(value.name)
                lines += self._definition(name, value)
                self._variables[value] = name
        return lines

    def _definition(self, name: str, value: Value, changes: bool = False) -> list[str]:
        if value.size is None:
            expression = self._expression(value).text
            return self._syntax.define(name, expression, is_condition=value.operation in CONDITIONS, changes=changes)
        stretches = value.operands if value.operation == "join" and value not in self._variables else [value]
        parts = [Part(self._expression(one).text, one.size, self._variables.get(one, "")) for one in stretches]
        return self._syntax.define_vector(name, parts, changes=changes)

    def _loop(self, repeat: Value, neighbours: Sequence[Value]) -> list[str]:
        block: Block = repeat.data
        names = [self._unique(argument.name) for argument in block.arguments]
        self._loop_variables[repeat] = names
        self._variables |= dict(zip(block.arguments, names, strict=True))
        lines = []
        for name, first in zip(names, repeat.operands, strict=False):
            lines += self._definition(name, first, changes=True)

        read = set(in_order(block.results))
        read |= {block.arguments[value.data] for value in neighbours if value.operands[:1] == (repeat,)}
        body, variables = self._computed(block.results)
        for argument, name, variable in zip(block.arguments, names, variables, strict=True):
            body += self._syntax.assign(name, variable, argument.size)
            if argument not in read:
                lines += self._syntax.mention(name)
        return lines + self._syntax.loop(self._unique("turn"), block.times, body)

    def _function(self, function: Function) -> str:
        if function not in self._functions:
            self._variables[function.argument] = "z"
            body = self._lines([function.result], stored=[])
            result = self._expression(function.result).text
            name = self._syntax.global_name(self._unique(identifier(f"f_{function.name}")), is_table=False)
            self._functions[function] = name
            self._function_definitions.append(self._syntax.function(name, body, result))
        return self._functions[function]

    def _array(self, vector: Value) -> str:
        if vector.operation == "constant":
            return self._table(vector.name or "numbers", vector.data)
        return self._variables[vector]

    def _expression(self, value: Value) -> Expression:
        """Returns the expression for a number, or for the item of a vector at INDEX."""
        operation = value.operation
        if value in self._variables or operation == "constant":
            if value.size is not None:
                return Expression(f"{self._array(value)}[{INDEX}]")
            return self._number(float(value.data)) if operation == "constant" else Expression(self._variables[value])
        if operation in ELEMENTWISE:
            return self._elementwise(value)

        (vector,) = value.operands
        if _is_written_out(value):
            return self._written_out(value)
        array = self._array(vector)
        if operation == "item":
            return Expression(f"{array}[{value.data}]")
        if operation == "items":
            return Expression(f"{array}[{self._place(value.data)}]")
        if operation == "dot":
            weights = self._table("weights", value.data)
            return self._call("dot", weights if value.size is None else f"{weights}[{INDEX}]", array, vector.size)
        if operation == "sums":
            starts = self._table("starts", np.cumsum([0, *value.data]))
            return self._call("sums", array, f"{starts}[{INDEX}]", f"{starts}[{INDEX} + 1]")
        return self._call(f"{value.data}_of", array, vector.size)

    def _place(self, indices: Any) -> str:
        if (np.diff(indices) == 1).all():
            return f"{indices[0]} + {INDEX}" if indices[0] else INDEX
        return f"{self._table('places', indices)}[{INDEX}]"

    def _number(self, number: float) -> Expression:
        text = self._syntax.number(number)
        return Expression(text, Precedence.SIGN if text.startswith("-") else Precedence.ATOM)

    def _call(self, operation: str, *operands: object) -> Expression:
        self._called.add(operation)
        return Expression(self._syntax.calls[operation].format(*operands))

    def _elementwise(self, value: Value) -> Expression:
        operation = value.operation
        operands = [self._expression(operand) for operand in value.operands]
        if operation == "call":
            return Expression(f"{self._function(value.data)}({operands[0].text})")
        if operation == "negate":
            return Expression(f"-{operands[0].above(Precedence.SIGN)}", Precedence.SIGN)
        if operation == "where":
            texts = [operand.above(Precedence.CHOICE) for operand in operands]
            return Expression(self._syntax.where.format(*texts), Precedence.CHOICE)
        divisor = value.operands[-1]
        is_safe_division = operation == "divide" and divisor.operation == "constant" and divisor.data.all()
        if operation in self._syntax.calls and not is_safe_division:
            return self._call(operation, *(operand.text for operand in operands))
        return self._infix(operation, *operands)

    def _infix(self, operation: str, left: Expression, right: Expression) -> Expression:
        """Keeps the order of operations, since rounding depends on it."""
        if operation == "multiply" and left == self._number(1.0):
            return right
        symbol, precedence = OPERATORS[operation]
        if operation == "equal":
            symbol = self._syntax.equal
        right_text = right.above(precedence)
        if precedence == Precedence.SUM and right_text.startswith("-"):
            symbol = "+" if symbol == "-" else "-"
            right_text = right_text[1:]
        space = NO_BREAK if precedence == Precedence.PRODUCT else " "
        return Expression(f"{left.above(precedence - 1)}{space}{symbol}{NO_BREAK}{right_text}", precedence)

    def _written_out(self, value: Value) -> Expression:
        terms = self._items(value.operands[0])
        if value.operation == "dot":
            weights = map(self._number, value.data.tolist())
            terms = [self._infix("multiply", weight, term) for weight, term in zip(weights, terms, strict=True)]
        total = terms[0]
        for term in terms[1:]:
            total = self._infix("add", total, term)
        return total

    def _items(self, vector: Value) -> list[Expression]:
        """Returns an expression for each item."""
        if vector.size is None:
            return [self._expression(vector)]
        if vector in self._variables:
            return [Expression(f"{self._variables[vector]}[{index}]") for index in range(vector.size)]
        if vector.operation == "constant":
            return list(map(self._number, vector.data.tolist()))
        if vector.operation == "items":
            return [Expression(f"{self._array(vector.operands[0])}[{index}]") for index in vector.data]
        return [item for part in vector.operands for item in self._items(part)]


def _is_written_out(value: Value) -> bool:
    """Whether a value is a sum that is short enough to write term by term."""
    is_sum = value.operation == "aggregate" and value.data == "sum"
    is_weighted_sum = value.operation == "dot" and value.size is None
    return (is_sum or is_weighted_sum) and width(value.operands[0]) <= MOST_TERMS


def _needing_variables(order: Sequence[Value]) -> set[Value]:
    reads = Counter(operand for value in order for operand in value.operands)
    needing = set()
    depths: dict[Value, int] = {}
    for value in order:
        needing |= _operands_needing_variables(value)
        is_cheap = value.operation in ("item", "items")
        depth = 1 + max((depths.get(operand, 0) for operand in value.operands), default=0)
        is_shared = reads[value] > 1 and not is_cheap
        if value.name or is_shared or depth > MOST_DEPTH:
            needing.add(value)
        else:
            depths[value] = depth
    return needing


def _operands_needing_variables(value: Value) -> set[Value]:
    if value.operation == "join":
        return {part for part in value.operands if part.operation == "join"}
    if _is_written_out(value):
        (vector,) = value.operands
        parts = vector.operands if vector.operation == "join" else [vector]
        return {part for part in parts if part.size is not None and part.operation != "items"}
    if value.operation not in ELEMENTWISE:
        return set(value.operands)
    if value.size is None:
        return set()
    # Within a loop over items, a number would be computed again for each, and a join has no one expression.
    numbers = {operand for operand in value.operands if operand.size is None and operand.operation != "item"}
    return numbers | {operand for operand in value.operands if operand.operation == "join"}
