"""The text of one LLVM function, as it is written."""

import struct
from dataclasses import dataclass, field
from typing import Any, Self

UNDEFINED = "undef"


class Literal(str):
    """A leaf that is known while compiling: its text in LLVM, with the `value` that it stands for."""

    value: Any

    def __new__(cls, text: str, value: Any) -> Self:
        literal = super().__new__(cls, text)
        literal.value = value
        return literal


def literal(value: Any, layout: str) -> Literal:
    """Returns a number as a leaf of LLVM's type i1, i64 or double."""
    if layout == "i1":
        return Literal("true" if value else "false", bool(value))
    if layout == "i64":
        return Literal(str(int(value)), int(value))
    return Literal("0x" + struct.pack(">d", value).hex(), float(value))


@dataclass(eq=False)
class Block:
    name: str
    lines: list[str] = field(default_factory=list)
    discarded: bool = False


class Code:
    """Blocks of instructions. A block stays open to further instructions until it jumps."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.declarations: dict[str, str] = {}
        """The declaration of each outside function that is called, by name."""
        self.size = 0
        """How many names have been given out."""
        self.block = self.new_block()

    def new_block(self) -> Block:
        self.size += 1
        self.blocks.append(Block(f"b{self.size}"))
        return self.blocks[-1]

    def new_register(self) -> str:
        self.size += 1
        return f"%r{self.size}"

    def do(self, instruction: str) -> None:
        self.block.lines.append(instruction)

    def compute(self, instruction: str) -> str:
        """Adds an instruction, and returns the register with its result."""
        register = self.new_register()
        self.block.lines.append(f"{register} = {instruction}")
        return register

    def call(self, name: str, result: str, arguments: list[tuple[str, str]], pure: bool = True) -> str:
        """Calls a C function, or one of LLVM's own, with arguments that are each (LLVM's type, leaf)."""
        parameters = ", ".join(layout for layout, _ in arguments)
        attributes = "nounwind willreturn memory(none)" if pure else "nounwind"
        self.declarations[name] = f"declare {result} @{name}({parameters}) {attributes}"
        listed = ", ".join(f"{layout} {leaf}" for layout, leaf in arguments)
        return self.compute(f"call {result} @{name}({listed})")

    def discard_from(self, count: int) -> None:
        """Takes back all blocks but the first `count`."""
        for block in self.blocks[count:]:
            block.discarded = True
        del self.blocks[count:]

    def text(self) -> str:
        return "\n".join(f"{block.name}:\n  " + "\n  ".join(block.lines) for block in self.blocks)
