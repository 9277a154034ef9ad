"""Compiles kernels, and the helpers that only kernels call, with as little work as will do.

numba would optimise each helper three times and turn it into machine code, once for each kind of caller and each
constant argument, and then do it all again inside every kernel. Here each is translated once, and is optimised once
within each of its kernels.
"""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher


def helper(function: Callable[..., Any], **options: Any) -> Any:
    options |= {"nopython": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return _Helper(function, locals={}, targetoptions=options, pipeline_class=_HelperCompiler)


class _Helper(CPUDispatcher):
    def __call__(self, *arguments: Any) -> Any:
        raise TypeError(f"{self.py_func.__name__} has no machine code of its own, so only a kernel can call it")

    def get_call_template(self, arguments: Any, named: Any) -> Any:
        return super().get_call_template(tuple(map(_widened, arguments)), named)


def _widened(kind: Any) -> Any:
    kind = types.unliteral(kind)
    if isinstance(kind, types.BaseTuple):
        return types.BaseTuple.from_types([_widened(part) for part in kind])
    return types.int64 if isinstance(kind, types.Integer) and kind.signed else kind


class _HelperCompiler(Compiler):
    def __init__(self, typing: Any, target: Any, library: Any, *rest: Any) -> None:
        super().__init__(typing, target, _LinkedOnly(target.codegen(), "helper"), *rest)


class KernelCompiler(Compiler):
    def __init__(self, typing: Any, target: Any, library: Any, *rest: Any) -> None:
        library = _OptimisedOnce(target.codegen(), "kernel")
        library.enable_object_caching()
        super().__init__(typing, target, library, *rest)


class _OptimisedOnce(JITCodeLibrary):
    """numba's two earlier rounds serve to remove reference counting, and our kernels have none."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes = self._codegen._module_pass_manager()
        if isinstance(passes, tuple):
            passes[0].run(self._final_module, passes[1])
        else:  # Before numba 0.62.
            super()._optimize_final_module()


class _LinkedOnly(_OptimisedOnce):
    """LLVM code to be linked into others, which is never run by itself."""

    @property
    def codegen(self) -> Any:
        return _WithoutEnvironments(self._codegen)

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class _WithoutEnvironments:
    """An environment holds a function's Python objects. Ours have none, and there is no loaded code to give one to."""

    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def set_env(self, name: str, environment: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)
