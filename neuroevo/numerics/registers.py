"""The vector registers of the processor that code is compiled for."""

from typing import NamedTuple

from numba.core.registry import cpu_target

from neuroevo.numerics.arrays import LANES

ROW_BYTES = 8 * LANES


class Registers(NamedTuple):
    number: int
    bytes_each: int

    @property
    def per_row(self) -> int:
        """How many registers one row takes up."""
        return ROW_BYTES // self.bytes_each

    @property
    def rows(self) -> int:
        """How many rows all of them hold."""
        return self.number // self.per_row


def registers_of(triple: str, features: str) -> Registers:
    """Takes LLVM's name for a platform, and its list of a processor's features."""
    enabled = features.split(",")
    if "+avx512f" in enabled:
        return Registers(32, 64)
    if "+avx" in enabled or "+avx2" in enabled:
        return Registers(16, 32)
    if triple.startswith(("aarch64", "arm64")):
        return Registers(32, 16)
    return Registers(16, 16)


_triple, _, _features = cpu_target.target_context.codegen().magic_tuple()
REGISTERS = registers_of(_triple, _features)
