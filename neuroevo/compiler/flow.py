"""Branches and loops, with the types and values of variables where paths meet."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial, reduce
from typing import NamedTuple

from neuroevo.compiler.code import UNDEFINED, Block, Literal
from neuroevo.compiler.translation import PathEnds, Translation, Variable
from neuroevo.compiler.types import Type, Union, depth_of, join
from neuroevo.compiler.values import NONE, UNBOUND, Value, widened

DEEPEST_TUPLE = 12


class Edge(NamedTuple):
    block: Block
    variables: dict[Variable, Value]
    result: Value


class Join:
    """A place where paths meet. Their last blocks stay open until all are known."""

    def __init__(self, translation: Translation) -> None:
        self._translation = translation
        self._edges: list[Edge] = []

    def add(self, result: Value = NONE) -> None:
        """Leads the present path here."""
        self._edges.append(Edge(self._translation.code.block, self._translation.variables, result))

    def attempt(self, path: Callable[[], Value | None]) -> None:
        """Translates a path, and leads it here unless it ends."""
        with suppress(PathEnds):
            self.add(path() or NONE)

    def finish(self) -> Value:
        """Goes on from here, and returns the paths' result. Raises PathEnds if none came."""
        tr = self._translation
        edges = [edge for edge in self._edges if not edge.block.discarded]
        if not edges:
            raise PathEnds
        if len(edges) == 1:
            tr.code.block = edges[0].block
            tr.variables = {key: value for key, value in edges[0].variables.items() if _is_alive(tr, key)}
            return edges[0].result

        tr.code.block = tr.code.new_block()
        for edge in edges:
            edge.block.lines.append(f"br label %{tr.code.block.name}")
        tr.variables = {}
        for key in {key: None for edge in edges for key in edge.variables}:
            if _is_alive(tr, key):
                tr.variables[key] = _merged(tr, edges, [edge.variables.get(key, UNBOUND) for edge in edges])
        return _merged(tr, edges, [edge.result for edge in edges])


def _is_alive(tr: Translation, variable: Variable) -> bool:
    return variable[0] is None or variable[0] in tr.active


def _merged(tr: Translation, edges: Sequence[Edge], values: list[Value]) -> Value:
    """Returns the value that is each of these, depending on the edge that was taken."""
    if all(value is values[0] for value in values):
        return values[0]
    common = reduce(join, [value.type for value in values])
    leaves = []
    for layout, *given in zip(common.layout, *(widened(value, common).leaves for value in values), strict=True):
        if all(leaf == given[0] for leaf in given):
            leaves.append(given[0])
        else:
            leaves.append(tr.code.compute(_phi(layout, given, [edge.block for edge in edges])))
    return Value(common, tuple(leaves))


def _phi(layout: str, leaves: Sequence[str], blocks: Sequence[Block]) -> str:
    return f"phi {layout} " + ", ".join(f"[{leaf}, %{block.name}]" for leaf, block in zip(leaves, blocks, strict=True))


def branch(
    tr: Translation, condition: str, then: Callable[[], Value | None], otherwise: Callable[[], Value | None]
) -> Value:
    """Translates `then() if condition else otherwise()`. If the condition is known, the other side is never read."""
    if isinstance(condition, Literal):
        return (then() if condition.value else otherwise()) or NONE
    blocks = tr.code.new_block(), tr.code.new_block()
    tr.code.do(f"br i1 {condition}, label %{blocks[0].name}, label %{blocks[1].name}")
    variables = tr.variables
    after = Join(tr)
    for block, path in zip(blocks, (then, otherwise), strict=True):
        tr.code.block = block
        tr.variables = dict(variables)
        after.attempt(path)
    return after.finish()


def dispatch(tr: Translation, value: Value, action: Callable[[Value], Value | None]) -> Value:
    """Translates an action for each type that a value may have.

    The game probably rules out a type that the action is refused for, as `if isinstance(...)` does. So if another type
    is accepted, that one only hands over to Python.
    """
    if not isinstance(value.type, Union):
        return action(value) or NONE
    cases = value.cases
    blocks = [tr.code.new_block() for _ in cases]
    targets = [f"i64 {case.type.tag}, label %{block.name}" for case, block in zip(cases, blocks, strict=True)]
    tr.code.do(f"switch i64 {value.leaf}, label %{blocks[0].name} [{' '.join(targets[1:])}]")

    variables = tr.variables
    earlier_refusals = len(tr.refusals)
    any_accepted = False
    after = Join(tr)
    for case, block in zip(cases, blocks, strict=True):
        tr.code.block = block
        tr.variables = dict(variables)
        refusals = len(tr.refusals)
        after.attempt(partial(action, case))
        is_absent = case.is_static(None) or case.type == UNBOUND.type
        any_accepted |= len(tr.refusals) == refusals and not is_absent
    if any_accepted:
        own = tr.refusals[earlier_refusals:]
        tr.refusals[earlier_refusals:] = [(frame, refusal) for frame, refusal in own if frame is not tr.users_frame]
    return after.finish()


def dispatch_all(
    tr: Translation,
    values: Sequence[Value],
    action: Callable[[list[Value]], Value | None],
    wanted: Callable[[Type], bool] = lambda _: True,
) -> Value:
    """Translates an action for each combination of the values' types. Only `wanted` unions are taken apart."""
    for index, value in enumerate(values):
        if isinstance(value.type, Union) and wanted(value.type):
            before = values[:index]
            rest = values[index + 1 :]
            return dispatch(tr, value, lambda case: dispatch_all(tr, [*before, case, *rest], action, wanted))  # noqa: B023
    return action(list(values)) or NONE


def select(tr: Translation, index: str, values: Sequence[Value]) -> Value:
    """Returns the value at an index that is in range, without branching."""
    common = reduce(join, [value.type for value in values])
    leaves = list(widened(values[0], common).leaves)
    for position, value in enumerate(values[1:], start=1):
        chosen = tr.code.compute(f"icmp eq i64 {index}, {position}")
        for place, (layout, leaf) in enumerate(zip(common.layout, widened(value, common).leaves, strict=True)):
            if leaf not in (leaves[place], UNDEFINED):
                leaves[place] = tr.code.compute(f"select i1 {chosen}, {layout} {leaf}, {layout} {leaves[place]}")
    return Value(common, tuple(leaves))


def repeat(tr: Translation, body: Callable[[], None]) -> None:
    """Translates an endless loop, which the body leaves through a `Join` of the caller's.

    The body is translated again until the types that it leaves for the next round are those that it started with.
    """
    changing = tr.facts.loops.setdefault(tr.here, {})
    entry = tr.code.block
    before = tr.variables
    blocks = len(tr.code.blocks)
    refusals = len(tr.refusals)
    while True:
        head = tr.code.block = tr.code.new_block()
        start = dict(before)
        for key in changing:
            changing[key] = join(changing[key], before.get(key, UNBOUND).type)
            start[key] = Value(changing[key], tuple(tr.code.new_register() for _ in changing[key].layout))
        tr.variables = dict(start)
        try:
            body()
        except PathEnds:
            ends = [(entry, before)]
            break
        if any(depth_of(held) > DEEPEST_TUPLE for held in changing.values()):
            with suppress(PathEnds):
                tr.refuse("This loop nests a tuple ever deeper. Use a list.")
            ends = [(entry, before)]
            break
        if not _widen(tr, changing, start):
            tr.code.do(f"br label %{head.name}")
            ends = [(entry, before), (tr.code.block, tr.variables)]
            break
        tr.code.discard_from(blocks)
        del tr.refusals[refusals:]

    entry.lines.append(f"br label %{head.name}")
    phis = []
    for key, held in changing.items():
        arriving = [widened(variables.get(key, UNBOUND), held).leaves for _, variables in ends]
        for register, layout, *leaves in zip(start[key].leaves, held.layout, *arriving, strict=True):
            phis.append(f"{register} = {_phi(layout, leaves, [block for block, _ in ends])}")
    head.lines[:0] = phis


def _widen(tr: Translation, changing: dict[Variable, Type], start: dict[Variable, Value]) -> bool:
    """Records what a round of a loop did to the variables, and returns whether any of that was news."""
    news = False
    for key in start | tr.variables:
        old = start.get(key, UNBOUND)
        new = tr.variables.get(key, UNBOUND)
        if new is old or (key not in start and key not in tr.facts.maybe_unbound):
            continue
        wider = join(old.type, new.type)
        if wider != old.type or (key not in changing and new.leaves != old.leaves):
            changing[key] = wider
            news = True
    return news
