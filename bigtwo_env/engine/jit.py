"""How kernels are compiled. They allocate nothing, so numba's reference counting is off, and they release the GIL."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

from bigtwo_env.engine.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])
Struct = Any  # One element of a structured array. Kernels get it by reference and reach its fields as attributes.

_OPTIONS = {"_nrt": False, "error_model": "numpy"}


def inner(function: Function) -> Function:
    """A function for kernels to call."""
    return register_jitable(**_OPTIONS)(function)


def inline(function: Function) -> Function:
    """As `inner`, for the few that run on every turn."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def kernel(function: Function) -> Function:
    """A function for Python to call."""
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    compiled._cache = KernelCache(function, _OPTIONS)
    return compiled
