"""Makes passes over an episode until its types are settled, and gives the LLVM module."""

import ast
import inspect
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import numpy as np

from neuroevo.compiler import calls, expressions, heap, primitives, statements  # noqa: F401 (It registers itself.)
from neuroevo.compiler.code import literal
from neuroevo.compiler.flow import dispatch
from neuroevo.compiler.intrinsics import INTRINSICS
from neuroevo.compiler.library import episode
from neuroevo.compiler.outside import mark_missing_fields
from neuroevo.compiler.port import FIRST_OBSTACLE, Obstacle, Refused, Rules, Severity
from neuroevo.compiler.source import syntax_of
from neuroevo.compiler.translation import Decisions, Definition, Facts, Frame, PathEnds, Translation
from neuroevo.compiler.types import Static
from neuroevo.compiler.values import NONE, Value, static

MOST_PASSES = 100
DEEPEST_STACK = 20_000
"""Each call of the game's, and each of its loops, is a dozen calls deep in the translator."""
MOST_ROUNDS = 2**30
"""An episode whose `while` loops have gone round this often is handed to Python."""


@dataclass(frozen=True)
class Module:
    text: str
    obstacles: list[Obstacle]
    """By the number with which an episode reports each."""
    assigned: list[str]
    """The names of globals and attributes that an episode always sets before it reads them."""


class Translator(Translation):
    def evaluate(self, node: ast.expr) -> Value:
        frame = self.frame
        outer = frame.node
        frame.node = node
        try:
            return expressions.evaluate(self, node)
        finally:
            frame.node = outer

    def execute(self, body: Sequence[ast.stmt]) -> None:
        frame = self.frame
        outer = frame.node
        try:
            for frame.node in body:
                statements.execute(self, frame.node)
        except (PathEnds, Refused):
            raise
        except Exception as error:  # A gap in the compiler must not end a run that only asked whether it would work.
            text = f"The compiler cannot follow this ({type(error).__name__}: {error}). Write it in simpler steps."
            raise Refused([self.obstacle_here(text, Severity.REFUSED)]) from error
        finally:
            frame.node = outer

    def call(self, callee: Value, arguments: Sequence[Value], keywords: dict[str, Value] | None = None) -> Value:
        return dispatch(self, callee, lambda case: self._call(case, arguments, keywords or {}))

    def _call(self, callee: Value, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        intrinsic = INTRINSICS.get(id(callee.type.thing)) if isinstance(callee.type, Static) else None
        if intrinsic is None:
            return calls.call(self, callee, arguments, keywords)
        if not self.frame.is_library:
            try:
                inspect.signature(intrinsic).bind(self, *arguments, **keywords)
            except TypeError:
                self.refuse(f"`{callee.constant.__name__}` is not compiled with these arguments.")
        return intrinsic(self, *arguments, **keywords) or NONE


def translate(rules: Rules) -> Module:
    """Returns the module that plays a game's episodes. Raises Refused if there is none."""
    stack = sys.getrecursionlimit()
    sys.setrecursionlimit(max(stack, DEEPEST_STACK))
    try:
        with np.errstate(all="ignore"):
            tr = _settled(rules)
    finally:
        sys.setrecursionlimit(stack)
    if tr.refusals:
        raise Refused([refusal for _, refusal in tr.refusals])
    read = tr.constant_names.union(*(constant.fields for constant in tr.facts.constants))
    assigned = sorted({name for _, name in tr.decisions.assigned} - read)
    return Module(_text(tr), list(tr.obstacles), assigned)


def _settled(rules: Rules) -> Translator:
    """Returns the first pass that learns nothing new."""
    play: Any = episode.play
    syntax = syntax_of(play)
    assert syntax
    root = Frame(Definition(syntax, play), None)
    decisions = Decisions()
    facts = Facts()
    for _ in range(MOST_PASSES):
        facts.progress.changed = False
        tr = Translator(decisions, facts, root)
        ends = _one_pass(tr, rules)
        mark_missing_fields(tr)
        if tr.outdated:
            facts = Facts()
        elif not facts.progress.changed:
            if not ends and not tr.refusals:
                raise Refused(tr.dead_ends[-1:] or [Obstacle(Severity.REFUSED, "", 0, "`play` never returns.")])
            return tr
    raise Refused([Obstacle(Severity.REFUSED, "", 0, "Its types do not settle. Give each list one kind of item.")])


def _one_pass(tr: Translator, rules: Rules) -> bool:
    """Translates an episode, and returns whether it can get to its end."""
    try:
        seed = tr.call(static(episode.seed), [])
        for maker in list(tr.decisions.shared):
            tr.variables[None, maker] = tr.call(static(maker), [seed])
        tr.call(static(episode.play), [static(rules), seed])
    except PathEnds:
        return False
    tr.code.do("br label %leave")
    return True


def _text(tr: Translator) -> str:
    stops = []
    for number in tr.obstacles.values():
        status = literal(FIRST_OBSTACLE + number, "double")
        stops.append(f"obstacle{number}:\n  store double {status}, ptr %port\n  br label %leave")
    runtime = files(__package__).joinpath("runtime.ll").read_text()
    declarations = [line for name, line in tr.code.declarations.items() if f"@{name}(" not in runtime]
    constants = [heap.definition_of(f"@constant{number}", one) for number, one in enumerate(tr.facts.constants)]
    body = [f"store i64 {MOST_ROUNDS}, ptr %rounds", f"br label %{tr.code.blocks[0].name}", tr.code.text(), *stops]
    return "\n".join([runtime.replace("; THE EPISODE", "\n".join(body)), *declarations, *constants, *heap.metadata(tr)])
