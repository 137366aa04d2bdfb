"""A feed-forward controller as a LaTeX document, with a formula for each node in its observations' names."""

import math
from collections import Counter
from string import Template

import numpy as np

from neuroevo.exports.description import Description
from neuroevo.exports.ports import CannotHold
from neuroevo.exports.statements import MOST_DEPTH, Expression, Precedence
from neuroevo.networks.steps.step import in_order
from neuroevo.networks.steps.values import CONDITIONS, Function, Value, width

DIGITS = 6
DOCUMENT = Template(r"""% A controller exported by neuroevo.
\documentclass{article}
\usepackage{amsmath}
% A formula is set as a paragraph, so that a long one breaks by itself.
\newcommand{\formula}[1]{\par\smallskip{\raggedright\hangindent=3em\noindent$$\displaystyle #1$$\par}}
$characters\begin{document}
\section*{A controller for $scenario}
$usage
$texts
\subsection*{Nodes}
$nodes

\subsection*{Actions}
$actions

\subsection*{Functions}
$functions
\end{document}
""")
ESCAPES = {
    **{character: "\\" + character for character in "#$%&_{}"},
    **{"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", '"': r"\texttt{\symbol{34}}", "`": r"\`{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
}
CALLS = {
    **{name: rf"\{name}({{0}})" for name in ("exp", "tanh", "sin", "cos")},
    "log": r"\ln({0})",
    "abs": r"\lvert {0} \rvert",
    "floor": r"\lfloor {0} \rfloor",
    "sqrt": r"\sqrt{{{0}}}",
    "divide": r"\frac{{{0}}}{{{1}}}",
    "minimum": r"\min({0}, {1})",
    "maximum": r"\max({0}, {1})",
    "remainder": r"\operatorname{{mod}}({0}, {1})",
    "atan2": r"\operatorname{{atan2}}({0}, {1})",
    "where": r"\begin{{cases}} {1} & \text{{if }} {0} \\ {2} & \text{{otherwise}} \end{{cases}}",
    "is_finite": r"\lvert {0} \rvert < \infty",
    "less": "{0} < {1}",
    "at_most": r"{0} \le {1}",
    "equal": "{0} = {1}",
}
_KNOWN_TO_PDFLATEX = set(map(chr, range(0xC0, 0x100))) - set("\xd0\xde\xf0\xfe")
"""The characters beyond ASCII that its default fonts have."""


def latex_document(controller: Description) -> str:
    if controller.step.states:
        raise CannotHold(f"a network that remembers, as this {controller.kind} one does")
    formulas = _Formulas(controller)
    actions = []
    for index, port in enumerate(controller.actions):
        actions.append(_formula(_name(port.name), formulas.item(controller.step.action, index).text))
    texts = [f"\n{name}: {', '.join(map(_escaped, items))}.\n" for name, items in controller.texts.items()]
    parts = {
        "scenario": _escaped(controller.scenario),
        "usage": _escaped(controller.usage),
        "texts": "".join(texts),
        "nodes": "\n".join(formulas.nodes),
        "actions": "\n".join(actions),
        "functions": "\n".join(formulas.functions),
    }
    return DOCUMENT.substitute(parts, characters=_stand_ins("".join(parts.values())))


class _Formulas:
    """Writes values item by item. A node, and any number that is read twice, gets a symbol and a formula of its own."""

    def __init__(self, controller: Description) -> None:
        self.nodes: list[str] = []
        self.functions: list[str] = []
        self._function_symbols: dict[Function, str] = {}
        self._other_symbols = 0
        self._items: dict[tuple[Value, int], Expression] = {}

        step = controller.step
        for index, port in enumerate(controller.observations):
            self._items[step.observation, index] = Expression(_name(port.name))
        self._node_symbols = {}
        for key, node in step.nodes.items():
            place = (node.operands[0], node.data) if node.operation == "item" else (node, 0)
            self._node_symbols[place] = f"h_{{{key}}}" if key >= 0 else f"x_{{{-1 - key}}}"
        self._write(step.action, self.nodes, "")

    def item(self, value: Value, index: int) -> Expression:
        return self._items[value, 0 if value.size is None else index]

    def _write(self, result: Value, formulas: list[str], argument: str) -> None:
        """Finds an expression for each item that the result needs, and adds formulas for those that get a symbol."""
        order = in_order([result])
        reads = _reads(order)
        depths: dict[Value, int] = {}
        for value in order:
            if value.operation == "given":
                continue
            is_copy = value.operation in ("constant", "item", "items", "join")
            depth = max((depths.get(operand, 0) for operand in value.operands), default=0) + (not is_copy)
            is_shared = reads[value] > 1 and value.operation not in CONDITIONS
            needs_symbol = not is_copy and (bool(value.name) or is_shared or depth > MOST_DEPTH)
            depths[value] = 0 if needs_symbol else depth
            for index in range(width(value)):
                expression = self._expression(value, index)
                if needs_symbol:
                    symbol = self._node_symbols.get((value, index)) or self._new_symbol(argument)
                    formulas.append(_formula(symbol, expression.text))
                    expression = Expression(symbol)
                self._items[value, index] = expression

    def _new_symbol(self, argument: str) -> str:
        self._other_symbols += 1
        return f"t_{{{self._other_symbols}}}{argument}"

    def _function(self, function: Function) -> str:
        if function not in self._function_symbols:
            symbol = f"f_{{{_name(function.name)}}}"
            if symbol in self._function_symbols.values():  # The user's activation may have the name of one of ours.
                symbol += "'"
            self._function_symbols[function] = symbol
            self._items[function.argument, 0] = Expression("z")
            self._write(function.result, self.functions, "(z)")
            self.functions.append(_formula(f"{symbol}(z)", self.item(function.result, 0).text))
        return self._function_symbols[function]

    def _all_items(self, vector: Value) -> list[Expression]:
        return [self.item(vector, index) for index in range(width(vector))]

    def _expression(self, value: Value, index: int) -> Expression:
        match value.operation:
            case "constant":
                return _number(float(value.data.flat[index]))
            case "item" | "items":
                return self.item(value.operands[0], int(np.ravel(value.data)[index]))
            case "join":
                for part in value.operands:
                    if index < width(part):
                        return self.item(part, index)
                    index -= width(part)
            case "dot":
                return _weighted_sum(np.atleast_2d(value.data)[index].tolist(), self._all_items(value.operands[0]))
            case "sums":
                first = int(value.data[:index].sum())
                return _sum([self.item(value.operands[0], first + place) for place in range(value.data[index])])
            case "aggregate":
                return _aggregate(value.data, self._all_items(value.operands[0]))
        return self._elementwise(value, [self.item(operand, index) for operand in value.operands])

    def _elementwise(self, value: Value, operands: list[Expression]) -> Expression:
        match value.operation:
            case "call":
                return Expression(rf"{self._function(value.data)}\bigl({operands[0].text}\bigr)")
            case "add":
                return _sum(operands)
            case "subtract":
                return _sum([operands[0], _negated(operands[1])])
            case "multiply":
                return _product(*operands)
            case "negate":
                return _negated(operands[0])
            case "power":
                return Expression(f"({operands[0].text})^{{{operands[1].text}}}")
        text = CALLS[value.operation].format(*(operand.text for operand in operands))
        return Expression(text, Precedence.CHOICE if value.operation == "where" else Precedence.ATOM)


def _reads(order: list[Value]) -> Counter[Value]:
    """Counts how often each value is written. A number that is read for a vector is written for each of its items."""
    reads: Counter[Value] = Counter()
    for value in reversed(order):
        for operand in value.operands:
            is_passed_on = value.operation == "join" and reads[value] > 1
            is_for_each_item = value.operation != "join" and operand.size is None and width(value) > 1
            is_for_each_sum = value.operation == "dot" and width(value) > 1
            reads[operand] += 2 if is_passed_on or is_for_each_item or is_for_each_sum else 1
    return reads


def _formula(symbol: str, text: str) -> str:
    return f"\\formula{{{symbol} = {text}}}"


def _number(number: float) -> Expression:
    if math.isnan(number):
        return Expression(r"\mathrm{NaN}")
    if number < 0:
        return _negated(_number(-number))
    if math.isinf(number):
        return Expression(r"\infty")
    # A large number keeps some decimals too, since it may be a mean that is subtracted from others like it.
    digits = min(max(DIGITS, len(str(int(number))) + DIGITS // 2), 17)
    mantissa, _, exponent = f"{abs(number):.{digits}g}".partition("e")
    if exponent:
        return Expression(rf"{mantissa} \cdot 10^{{{int(exponent)}}}", Precedence.PRODUCT)
    return Expression(mantissa)


def _negated(term: Expression) -> Expression:
    text = term.above(Precedence.SUM)
    return Expression(text[1:] if text.startswith("-") else f"-{text}", Precedence.PRODUCT)


def _product(left: Expression, right: Expression) -> Expression:
    if left.text == "1":
        return right
    factor = f"({right.text})" if right.text.startswith("-") else right.above(Precedence.SUM)
    return Expression(rf"{left.above(Precedence.SUM)} \cdot {factor}", Precedence.PRODUCT)


def _sum(terms: list[Expression]) -> Expression:
    terms = [term for term in terms if term.text != "0"]
    if len(terms) < 2:
        return terms[0] if terms else Expression("0")
    first, *others = [term.above(Precedence.CHOICE) for term in terms]
    signed = [f"- {text[1:]}" if text.startswith("-") else f"+ {text}" for text in others]
    space = "\n  " if len(terms) > 3 else " "
    return Expression(space.join([first, *signed]), Precedence.SUM)


def _weighted_sum(weights: list[float], items: list[Expression]) -> Expression:
    """Leaves out the terms that are always 0, as HyperNEAT and generalists have."""
    terms = zip(weights, items, strict=True)
    return _sum([_product(_number(weight), item) for weight, item in terms if weight and item.text != "0"])


def _aggregate(aggregation: str, terms: list[Expression]) -> Expression:
    if aggregation == "sum":
        return _sum(terms)
    listed = ",\\allowbreak\n  ".join(term.text for term in terms)
    return Expression(rf"\operatorname{{{aggregation}}}({listed})")


def _name(text: str) -> str:
    return rf"\text{{{_escaped(text)}}}"


def _escaped(text: str) -> str:
    return "".join(ESCAPES.get(character, character) if character.isprintable() else " " for character in text)


def _stand_ins(text: str) -> str:
    """Returns what lets pdfLaTeX print the number of a character that it lacks. Other engines need only a font."""
    codes = sorted({f"{ord(one):04X}" for one in text if not one.isascii() and one not in _KNOWN_TO_PDFLATEX})
    lines = [rf"  \DeclareUnicodeCharacter{{{code}}}{{[U+{code}]}}" for code in codes]
    return "\n".join([r"\ifdefined\DeclareUnicodeCharacter", *lines, "\\fi\n"]) if codes else ""
