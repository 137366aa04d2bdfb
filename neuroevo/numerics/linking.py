"""How an inner kernel is compiled: one that only other kernels call.

numba optimises every function together with all that it calls, and makes machine code of that. A kernel five calls
deep would go through LLVM six times, and only the last result would be used. Here it goes through once, as part of
the outermost function.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import llvmlite.binding as llvm
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, Flags
from numba.core.targetconfig import ConfigStack
from numba.core.typing.templates import infer, infer_global, make_overload_template

Function = TypeVar("Function", bound=Callable[..., Any])
_ENVIRONMENT_PREFIX = "_ZN08NumbaEnv"


def inner_kernel(function: Function, options: dict[str, Any]) -> Function:
    """Does what numba's `register_jitable` does, except that callers with different options share one compilation."""

    def implementation(*_arguments: Any, **_keywords: Any) -> Any:
        return function

    overload = make_overload_template(function, implementation, options, strict=False, inline="never")

    class ForAnyCaller(overload):  # type: ignore[misc, valid-type]
        def _get_impl(self, arguments: Any, keywords: Any) -> Any:
            with ConfigStack().enter(Flags()):
                return super()._get_impl(arguments, keywords)

    infer(ForAnyCaller)
    infer_global(function, types.Function(ForAnyCaller))
    return function


class InnerCompiler(Compiler):
    """numba's pipeline, ending in an `_InnerLibrary`."""

    def __init__(self, typing_context: Any, target_context: Any, _library: Any, *others: Any) -> None:
        library = _InnerLibrary(target_context.codegen(), "inner kernel")
        super().__init__(typing_context, target_context, library, *others)


class _InnerLibrary(JITCodeLibrary):
    """A function's LLVM code, kept as it is until an outermost function links it in."""

    _shared_module: Any

    def _optimize_functions(self, module: Any) -> None:
        """Only moves variables into registers, which leaves far less code for each caller to copy."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes = llvm.create_new_function_pass_manager()
                passes.add_sroa_pass()
                passes.add_simplify_cfg_pass()
                passes.run(function, self._codegen._pass_builder())

    def finalize(self) -> None:
        """Gives the process only the variables in which numba will store the function's Python environment."""
        variables = [one for one in self._final_module.global_variables if one.name.startswith(_ENVIRONMENT_PREFIX)]
        text = "\n".join(map(str, [self.create_ir_module(self.name), *variables]))
        self._codegen._add_module(llvm.parse_assembly(text))
        self._codegen._engine.finalize_object()
        for library in self._linking_libraries:
            self._reload_init.update(library._reload_init)
        self._finalized = True

    def get_pointer_to_function(self, _name: str) -> int:
        """Returns the null pointer, as numba does for any function that Python cannot call."""
        self._ensure_finalized()
        return 0

    def _get_module_for_linking(self) -> Any:
        """Returns this function's code with that of everything it calls."""
        self._ensure_finalized()
        if self._shared_module is None:
            module = self._final_module.clone()
            # Callers come first, since the linker drops a shared function that nothing has called so far.
            for library in reversed(_called_by(self, [])):
                is_inner = isinstance(library, _InnerLibrary)
                module.link_in(library._final_module if is_inner else library._get_module_for_linking(), preserve=True)
            for function in module.functions:
                if not function.is_declaration and function.linkage == llvm.Linkage.external:
                    function.linkage = "linkonce_odr"  # Several copies may meet, and an unused one is dropped.
            self._shared_module = module
        return self._shared_module


def _called_by(caller: _InnerLibrary, found: list[Any]) -> list[Any]:
    """Adds to `found` the libraries that a function needs, each after those that it needs itself."""
    for library in caller._linking_libraries:
        if library not in found:
            if isinstance(library, _InnerLibrary):
                _called_by(library, found)
            found.append(library)
    return found
