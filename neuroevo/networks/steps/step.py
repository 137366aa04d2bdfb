"""A whole step: what it reads, what it gives, and what it remembers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from neuroevo.networks.steps.values import Operand, Value, as_number, constant
from neuroevo.numerics.arrays import Floats


@dataclass(frozen=True, eq=False)
class State:
    """A number or a vector that is kept from one step to the next."""

    value: Value
    """As the step finds it."""
    initial: Floats
    """At the start of an episode."""
    updated: Value
    """As the step leaves it."""


class Memory:
    """Gathers a step's states while the step is described. All of them take their new values at its end, at once."""

    def __init__(self) -> None:
        self._initial: dict[Value, Floats] = {}
        self._updated: dict[Value, Value] = {}

    def state(self, name: str, initial: float | Sequence[float] | Floats) -> Value:
        """Adds a state, and returns the value that the last step left in it. Each state needs a name of its own."""
        first = constant(initial)
        value = Value("given", size=first.size, name=name)
        self._initial[value] = first.data
        return value

    def update(self, state: Value, updated: Operand) -> None:
        self._updated[state] = as_number(updated)
        assert self._updated[state].size == state.size, f"the state {state.name} would change its size"

    def states(self) -> tuple[State, ...]:
        filled = [value for value in self._initial if value.size != 0]
        return tuple(State(value, self._initial[value], self._updated[value]) for value in filled)


@dataclass(frozen=True, eq=False)
class Step:
    """One step of a controller, from a vector of observations to a vector of actions."""

    observation: Value
    action: Value
    states: tuple[State, ...] = ()
    nodes: Mapping[int, Value] = field(default_factory=dict)
    """Each node's value after the step, by its key, for those who watch the network."""


@dataclass(frozen=True, eq=False)
class Block:
    """A calculation that is done several times, each time on the results of the time before."""

    times: int
    arguments: tuple[Value, ...]
    results: tuple[Value, ...]


def repeat(times: int, body: Callable[..., Sequence[Operand]], **first: Operand) -> list[Value]:
    """Applies `body` so many times, as a loop in the exported code. Returns its last results.

    `body` takes the values that are named in `first`, and returns their new values in the same order.
    """
    starts = [as_number(value) for value in first.values()]
    arguments = [Value("given", size=start.size, name=name) for name, start in zip(first, starts, strict=True)]
    results = [as_number(result) for result in body(*arguments)]
    assert [result.size for result in results] == [start.size for start in starts], "a block must keep its sizes"

    kept = [place for place, start in enumerate(starts) if start.size != 0]
    block = Block(times, tuple(arguments[place] for place in kept), tuple(results[place] for place in kept))
    loop = Value("repeat", (*(starts[place] for place in kept), *_read_from_outside(block)), data=block)
    last = list(starts)
    for index, place in enumerate(kept):
        last[place] = Value("result", (loop,), starts[place].size, index)
    return last


def _read_from_outside(block: Block) -> list[Value]:
    """Returns the values that a block reads but that stay the same each time, so that they are computed before it."""
    changing = set(block.arguments)
    read = list(block.results)
    for value in in_order(block.results):
        if not changing.isdisjoint(value.operands):
            changing.add(value)
            read += value.operands
    return [value for value in dict.fromkeys(read) if value not in changing]


def in_order(results: Iterable[Value], known: Iterable[Value] = ()) -> list[Value]:
    """Returns all values that the results need, each after its operands, except for those that are `known`."""
    order = []
    seen = set(known)
    # A stack instead of recursion, since a network can be deeper than Python's stack.
    waiting = [(result, False) for result in reversed(list(results))]
    while waiting:
        value, operands_are_done = waiting.pop()
        if operands_are_done:
            order.append(value)
        elif value not in seen:
            seen.add(value)
            waiting.append((value, True))
            waiting += [(operand, False) for operand in reversed(value.operands)]
    return order
