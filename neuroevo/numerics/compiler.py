"""How functions get compiled, cached and called by address."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Without numba's runtime nothing is reference-counted, and an allocation fails to compile.
_NO_ALLOCATION = {"error_model": "numpy", "_nrt": False}


def kernel(function: Function) -> Function:
    """Marks a function as compiled code that other kernels can call. It cannot allocate arrays."""
    return cast(Function, register_jitable(forceinline=True, **_NO_ALLOCATION)(function))


def compiled(function: Function) -> Function:
    """Compiles a function that Python calls. It runs without the GIL, and cannot allocate arrays."""
    return cast(Function, _dispatcher(function, nogil=True, **_NO_ALLOCATION))


def address_of(function: Callable[..., None], *argument_types: Any) -> int:
    """Compiles a kernel that takes pointers, for `call`. One rollout thereby serves every game."""
    with global_compiler_lock:  # Or each thread would compile it.
        return _entry_point(function, argument_types)[0]


@cache
def _entry_point(function: Callable[..., None], argument_types: tuple[Any, ...]) -> tuple[int, Any]:
    """The address, and the object that keeps it valid."""
    dispatcher = _dispatcher(function, no_cpython_wrapper=True, **_NO_ALLOCATION)
    dispatcher.compile(types.none(*argument_types))
    result = dispatcher.overloads[argument_types]
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name), dispatcher


@intrinsic
def call(_typing: Any, _address: Any, pointers: Any) -> Any:
    """Calls the kernel at an address with a tuple of pointers, and passes on what it raises."""

    def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        convention, kinds = context.call_conv, tuple(pointers)
        target = builder.inttoptr(values[0], convention.get_function_type(types.none, kinds).as_pointer())
        arguments = cgutils.unpack_tuple(builder, values[1])
        status, _ = convention.call_function(builder, target, types.none, kinds, arguments)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return context.get_dummy_value()

    return types.none(types.int64, pointers), lower


def _dispatcher(function: Callable[..., Any], **options: Any) -> Any:
    dispatcher = numba.njit(no_cfunc_wrapper=True, **options)(function)
    # Only our own code is cached: we cannot tell what a user's kernel depends on.
    if function.__module__.startswith("neuroevo."):
        with suppress(RuntimeError):  # No folder is writable, so every process compiles.
            dispatcher.enable_caching()
            # numba watches the defining file alone, and would keep stale copies of inlined kernels.
            dispatcher._cache._cache_file._source_stamp = source_stamp(function.__module__)
    return dispatcher


@cache
def source_stamp(module: str) -> str:
    """A digest of the folders of one of our modules, and of all that it takes names from."""
    found, waiting = set(), [module]
    while waiting:
        name = waiting.pop()
        if name.startswith("neuroevo.") and name not in found:
            found.add(name)
            waiting += [str(getattr(value, "__module__", "")) for value in vars(sys.modules[name]).values()]
    folders = {Path(str(sys.modules[name].__file__)).parent for name in found}
    files = sorted(file for folder in folders for file in folder.glob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
