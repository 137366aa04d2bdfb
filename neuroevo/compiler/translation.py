"""The state of one pass over a game, and what the passes learn.

A pass walks the syntax and emits code as it goes, with every call pasted into its caller. Where it needs a type that
lies ahead, such as that of a list's items, it uses what earlier passes found. The first pass that learns nothing new
has emitted the right code.
"""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any, NoReturn

from neuroevo.compiler.code import Code, Literal
from neuroevo.compiler.port import Obstacle, Severity
from neuroevo.compiler.source import Syntax, file_of
from neuroevo.compiler.types import Progress, Site, Type
from neuroevo.compiler.values import Value

LIBRARY = "neuroevo.compiler.library"

Variable = tuple[Any, ...]
"""A local variable as (its frame, its name). Other state that follows the flow of control starts with None."""


class PathEnds(Exception):
    """Control does not get past this point: it has jumped, returned or stopped."""


@dataclass(frozen=True, eq=False)
class Definition:
    """A function's syntax, with where its free names are found."""

    syntax: Syntax
    origin: FunctionType
    """The function object that it is, or that it is written in."""
    enclosing: Frame | None = None

    @property
    def is_library(self) -> bool:
        return str(self.origin.__module__).startswith(LIBRARY)


class Frame:
    """One call of a function, at one place in the tree of calls. It is the same object in every pass."""

    def __init__(self, definition: Definition, caller: Frame | None) -> None:
        self.definition = definition
        self.caller = caller
        self.is_library = definition.is_library
        self.is_users = not self.is_library and not hasattr(definition.origin, "written_out")
        self.wraps = self.is_library and definition.origin.__globals__.get("INTEGERS_WRAP", False)
        """Whether whole numbers wrap around at 64 bits, where otherwise an overflow hands over to Python."""
        self.node: ast.AST = definition.syntax.node
        """What is being translated."""
        self.returns: Any = None
        self.loops: list[tuple[Any, Any]] = []
        """Where `continue` and `break` lead, for each loop that is open."""
        self.on_yield: Callable[[Value], None] | None = None


@dataclass
class Decisions:
    """What the passes have found that changes how earlier code is translated."""

    frames: dict[Hashable, Frame] = field(default_factory=dict)
    definitions: dict[Hashable, Definition] = field(default_factory=dict)
    assigned: set[tuple[int, str]] = field(default_factory=set)
    """The globals and the attributes of outside objects that the game assigns, as (the holder's id, the name)."""
    in_containers: set[int] = field(default_factory=set)
    """The ids of outside objects that lie in a list or the like, and so need an address."""
    general_dicts: set[Hashable] = field(default_factory=set)
    """The places that make a dict whose keys change."""
    shared: list[Any] = field(default_factory=list)
    """The makers of the global random generators that the game draws from."""


@dataclass
class Facts:
    """The types that the passes have found. They only ever widen."""

    progress: Progress = field(default_factory=Progress)
    sites: dict[Hashable, Site] = field(default_factory=dict)
    loops: dict[Hashable, dict[Variable, Type]] = field(default_factory=dict)
    """For each loop, the variables that it changes."""
    maybe_unbound: set[Variable] = field(default_factory=set)
    """The variables that are read where they may have no value. Only these outlast the loop that first sets them."""
    lifted: dict[Hashable, tuple[Any, Value]] = field(default_factory=dict)
    constants: list[Any] = field(default_factory=list)
    """The outside objects that have an address."""
    statics: set[int] = field(default_factory=set)
    """The ids of the outside objects that have none."""


class Translation(ABC):
    def __init__(self, decisions: Decisions, facts: Facts, root: Frame) -> None:
        self.decisions = decisions
        self.facts = facts
        self.code = Code()
        self.frame = root
        self.active = {root}
        self.variables: dict[Variable, Value] = {}
        self.outdated = False
        """Whether a decision has changed, so that the next pass must start without the facts."""
        self.constructing: list[Value] = []
        """The objects whose `__init__` is running."""
        self.obstacles: dict[Obstacle, int] = {}
        """The number by which the machine code reports each obstacle."""
        self.refusals: list[tuple[Frame | None, Obstacle]] = []
        self.constant_names: set[str] = set()
        """The names of the globals and attributes that were read as constants."""
        self.dead_ends: list[Obstacle] = []
        """The obstacles that nothing gets past."""
        self.alias_classes: dict[Hashable, int] = {}
        """A number for each field of each site. LLVM is told that different ones never share memory."""

    @abstractmethod
    def evaluate(self, node: ast.expr) -> Value: ...

    @abstractmethod
    def execute(self, body: Sequence[ast.stmt]) -> None: ...

    @abstractmethod
    def call(self, callee: Value, arguments: Sequence[Value], keywords: dict[str, Value] | None = None) -> Value: ...

    @property
    def here(self) -> Hashable:
        """A key for this place, which is the same in every pass."""
        return self.frame, self.frame.node

    @property
    def users_frame(self) -> Frame | None:
        """The innermost frame of the user's own code."""
        frame: Frame | None = self.frame
        while frame and not frame.is_users:
            frame = frame.caller
        return frame

    def site(self, cls: type, key: Hashable, variant: Hashable = None) -> Site:
        if (cls, key) not in self.facts.sites:
            self.facts.sites[cls, key] = Site(cls, variant or cls, key, self.facts.progress)
        return self.facts.sites[cls, key].root()

    def need(self, condition: str, text: str, severity: Severity = Severity.HAND_OVER) -> None:
        """Stops the episode unless a leaf is true."""
        if isinstance(condition, Literal):
            if not condition.value:
                self.stop(text, severity)
            return
        onward = self.code.new_block()
        stop = self._label(self.obstacle_here(text, severity))
        self.code.do(f"br i1 {condition}, label %{onward.name}, label %{stop}, !prof !0")
        self.code.block = onward

    def stop(self, text: str, severity: Severity = Severity.HAND_OVER) -> NoReturn:
        """Stops every episode that gets here."""
        obstacle = self.obstacle_here(text, severity)
        self.dead_ends.append(obstacle)
        if severity is Severity.REFUSED:
            self.refusals.append((self.users_frame, obstacle))
        self.code.do(f"br label %{self._label(obstacle)}")
        raise PathEnds

    def refuse(self, text: str) -> NoReturn:
        """Marks this as something that is not compiled. The text says what to write instead."""
        self.stop(text, Severity.REFUSED)

    def obstacle_here(self, text: str, severity: Severity) -> Obstacle:
        frame = self.users_frame
        if frame is None:
            return Obstacle(severity, "", 0, text)
        return Obstacle(severity, file_of(frame.definition.origin), getattr(frame.node, "lineno", 0), text)

    def _label(self, obstacle: Obstacle) -> str:
        return f"obstacle{self.obstacles.setdefault(obstacle, len(self.obstacles))}"
