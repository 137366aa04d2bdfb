"""From an LLVM module to machine code, and from that to functions in this process."""

import ctypes
from functools import cache
from typing import Any

import llvmlite.binding as llvm
import numpy as np

NUMPYS_DISTRIBUTIONS = (
    "standard_normal bounded_uint64 interval exponential poisson geometric beta gamma lognormal laplace vonmises "
    "triangular binomial"
)


def processor() -> tuple[str, str]:
    """Returns the name and the features of the processor that numba compiles for."""
    from numba.core.registry import cpu_target

    _, name, features = cpu_target.target_context.codegen().magic_tuple()
    return name, features


def _target_machine() -> Any:
    name, features = processor()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(name, features, opt=2, codemodel="jitdefault", jit=True)


def assemble(text: str) -> bytes:
    """Optimises a module, and returns it as an object file."""
    machine = _target_machine()
    module = llvm.parse_assembly(text)
    module.triple = machine.triple
    module.data_layout = str(machine.target_data)
    module.verify()
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    # A game's loops are short and branch often, so these would only cost time to compile.
    options.loop_vectorization = False
    options.slp_vectorization = False
    passes = llvm.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)
    code: bytes = machine.emit_object(module)
    return code


@cache
def _link_numpy() -> None:
    """Lets compiled code call the C functions behind numpy's generator, which numpy exports for this purpose."""
    library = ctypes.CDLL(np.random._generator.__file__)
    for distribution in NUMPYS_DISTRIBUTIONS.split():
        name = f"random_{distribution}"
        llvm.add_symbol(name, ctypes.cast(getattr(library, name), ctypes.c_void_p).value)


class Loaded:
    """An object file in this process. Its functions' addresses hold for as long as this object lives."""

    def __init__(self, code: bytes) -> None:
        machine = _target_machine()
        _link_numpy()
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        self.start: int = self._engine.get_function_address("start")
        self.resume: int = self._engine.get_function_address("resume")
