"""How kernels are compiled and cached.

Kernels allocate nothing, so numba's reference counting is switched off, and they release the GIL.
"""

import hashlib
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
Struct = Any  # One element of a structured array. Kernels get it by reference and reach its fields as attributes.

_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_CACHE = Path(numba.config.CACHE_DIR or platformdirs.user_cache_path("bigtwo"))


def inner(function: Function) -> Function:
    """A function for kernels to call."""
    return register_jitable(**_OPTIONS)(function)


def inline(function: Function) -> Function:
    """As `inner`, for the few that run on every turn."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def kernel(function: Function) -> Function:
    """A function for Python to call."""
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    usual = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_CACHE / _digest(function.__module__))
    with suppress(RuntimeError):  # With no folder to write to, each process compiles for itself.
        compiled.enable_caching()
    numba.config.CACHE_DIR = usual
    return compiled


@cache
def _digest(module: str) -> str:
    """Covers the kernel modules that this one imports, since numba misses changes in what a kernel calls."""
    source = Path(sys.modules[module].__file__ or "").read_text(encoding="utf-8")
    if module != __name__ and f"from {__name__} import" not in source:
        return ""
    imported = re.findall(r"^from (bigtwo_[\w.]+) import", source, re.MULTILINE)
    parts = [source, repr(numba.config.BOUNDSCHECK), *map(_digest, imported)]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]


class _CompileNotice(event.Listener):
    given = False

    def on_start(self, compiling: Any) -> None:
        if not self.given and compiling.data["dispatcher"].py_func.__module__.startswith("bigtwo_"):
            self.given = True
            print("bigtwo: compiling kernels, once; later runs load them from the cache", file=sys.stderr)

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
