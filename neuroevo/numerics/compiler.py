"""How functions get compiled, and called by address."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba._dispatcher import compute_fingerprint
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.extending import intrinsic, overload, overload_method

from neuroevo.fingerprint import fingerprint
from neuroevo.garbage import seldom_collected
from neuroevo.numerics.kernel_cache import KernelCache
from neuroevo.numerics.linking import InnerCompiler, inner_kernel

log = logging.getLogger(__name__)
Function = TypeVar("Function", bound=Callable[..., Any])

# Without numba's runtime nothing is reference-counted, and an allocation fails to compile.
_NO_ALLOCATION: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
_INNER = {"pipeline_class": InnerCompiler, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, **_NO_ALLOCATION}
INLINED = {"forceinline": True, **_INNER}
_specialised: dict[tuple[Any, bytes], Callable[..., Any]] = {}


def kernel(function: Function) -> Function:
    """Marks a function as compiled code that other kernels can call. It cannot allocate arrays."""
    return inner_kernel(function, INLINED)


def macro(function: Function) -> Function:
    """Marks a kernel that is pasted into its caller before types are checked, so it may return an array's slice."""
    return cast(Function, numba.njit(inline="always", **_NO_ALLOCATION)(function))


def subroutine(function: Function) -> Function:
    """Marks a kernel that is too long, or too rarely needed, to be copied into each caller."""
    return inner_kernel(function, _INNER)


def compiled(function: Function) -> Function:
    """Compiles a function that Python calls. It runs without the GIL, and cannot allocate arrays."""
    return cast(Function, _dispatcher(function, nogil=True, **_NO_ALLOCATION))


def specialised(function: Any, *examples: Any) -> Callable[..., Any]:
    """Returns a compiled function's version for arguments like these, which does not check their types again."""
    # `numba.typeof` takes as long as ten steps of a Gymnasium environment, so use the key that numba's own calls use.
    key = function, compute_fingerprint(examples)
    if key not in _specialised:
        _specialised[key] = function.compile(tuple(map(numba.typeof, examples)))
    return _specialised[key]


def is_awaited(function: Any) -> bool:
    """Whether a compiled function has a cache on disk, and no version in it yet."""
    return isinstance(function._cache, KernelCache) and function._cache.is_empty()


def by_precision(double: Callable[..., Any], single: Callable[..., Any]) -> Callable[..., Any]:
    """Returns a kernel that calls `single` if its first argument is in single precision, and otherwise `double`."""

    def either(*_arguments: Any) -> Any:
        raise TypeError("this works only inside a kernel")

    def choose(*arguments: Any) -> Any:
        number_type = getattr(arguments[0], "number", arguments[0])
        chosen = single if number_type == types.float32 else double
        return lambda *arguments: chosen(*arguments)

    overload(either, jit_options=INLINED, strict=False)(choose)
    return either


def kernel_method(name: str) -> None:
    """Lets kernels call a named tuple's method of two arguments. A caller is compiled for each class that it meets."""

    def choose(self: Any, first: Any, second: Any) -> Any:
        return getattr(self.instance_class, name, None)

    overload_method(types.BaseNamedTuple, name, jit_options=INLINED, strict=False)(choose)


@cache
def address_of(function: Callable[..., Any], *argument_types: Any, returns: Any = types.none) -> int:
    """Compiles a kernel for these types, and returns its address for `call` or, if it returns a value, `call_for`.

    Calling games by address lets one compiled rollout serve them all.
    """
    with global_compiler_lock:  # Without the lock, each thread would compile it.
        address, _owner = _entry_point(function, argument_types, returns)
    return address


@cache
def _entry_point(function: Callable[..., Any], argument_types: tuple[Any, ...], returns: Any) -> tuple[int, Any]:
    """Returns the kernel's address, and the dispatcher that must be kept for the address to stay valid."""
    dispatcher = _dispatcher(function, no_cpython_wrapper=True, **_NO_ALLOCATION)
    dispatcher.compile(returns(*argument_types))
    result = dispatcher.overloads[argument_types]
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name), dispatcher


@intrinsic
def call(_typing: Any, _address: Any, arguments: Any) -> Any:
    """Calls the kernel at an address with a tuple of arguments, and passes on what it raises."""
    return types.none(types.int64, arguments), _emit_call


@intrinsic
def call_for(_typing: Any, example: Any, _address: Any, arguments: Any) -> Any:
    """Does the same for a kernel that returns a value of the example's type."""
    return example(example, types.int64, arguments), _emit_call


def _emit_call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    *_, address, arguments = values
    kinds = tuple(signature.args[-1])
    returns = signature.return_type
    convention = context.call_conv
    target = builder.inttoptr(address, convention.get_function_type(returns, kinds).as_pointer())
    status, result = convention.call_function(builder, target, returns, kinds, cgutils.unpack_tuple(builder, arguments))
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return result


class _Dispatcher(CPUDispatcher):
    """numba's dispatcher, which also logs what it compiles, and waits for another process that is at it already."""

    def compile(self, signature: Any) -> Any:
        if not isinstance(self._cache, KernelCache) or self._cache.holds(signature, self.targetctx):
            return super().compile(signature)
        log.info("%s", self.py_func.__module__)
        with global_compiler_lock, self._cache.claimed(signature, self.targetctx), seldom_collected():
            return super().compile(signature)


def _dispatcher(function: Any, **options: Any) -> Any:
    """Returns numba's dispatcher for a copy of the function, with our cache on disk."""
    is_ours = function.__module__.startswith("neuroevo.")
    user_fingerprint = "" if is_ours else fingerprint(function)
    copy = FunctionType(function.__code__, function.__globals__, None, function.__defaults__, function.__closure__)
    dispatcher = _Dispatcher(copy, targetoptions={"nopython": True, "no_cfunc_wrapper": True, **options})
    with suppress(RuntimeError):  # There is no source file or no writable folder, so every process compiles.
        dispatcher._cache = KernelCache(copy, user_fingerprint)
    # Machine code is found by name, and two versions of a user's kernel may be loaded at once.
    copy.__qualname__ += user_fingerprint[:16]
    return dispatcher
