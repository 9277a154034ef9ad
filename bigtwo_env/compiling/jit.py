"""How kernels are compiled. They allocate nothing, so numba's reference counting is off, and they release the GIL.

LLVM holds its thread for seconds, and its callbacks swallow KeyboardInterrupt. So each kernel is compiled on a thread
of its own, while its caller waits in a way that Ctrl-C can end.
"""

import atexit
import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import numba
from llvmlite.binding import ffi
from numba.core.compiler_lock import global_compiler_lock

from bigtwo_env.compiling.cache import KernelCache
from bigtwo_env.compiling.helpers import KernelCompiler, helper

Function = TypeVar("Function", bound=Callable[..., Any])
Struct = Any  # One element of a structured array. Kernels get it by reference and reach its fields as attributes.

_OPTIONS = {"_nrt": False, "error_model": "numpy"}
GLANCE = 0.1  # Seconds in one wait. On Windows, Ctrl-C takes effect only between waits.


def inner(function: Function) -> Function:
    """A function for kernels to call."""
    return helper(function, forceinline=False, **_OPTIONS)  # numba would otherwise follow its first caller.


def inline(function: Function) -> Function:
    """As `inner`, for the few that run on every turn."""
    return helper(function, forceinline=True, **_OPTIONS)


def kernel(function: Function) -> Function:
    """A function for Python to call."""
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, pipeline_class=KernelCompiler, **_OPTIONS)(function)
    compiled._cache = KernelCache(function, _OPTIONS)
    compiled.compile = partial(_compile, compiled)
    return compiled


class _Waiter(threading.local):
    stop: threading.Event | None = None


_waiter = _Waiter()


def give_up_compiling_on(stop: threading.Event) -> None:
    """Ctrl-C reaches the main thread alone. This thread will stop waiting for a kernel once `stop` is set."""
    _waiter.stop = stop


def is_compiling() -> bool:
    return any(isinstance(thread, _Compiler) and not thread.done.is_set() for thread in threading.enumerate())


class _Compiler(threading.Thread):
    """If its caller gives up, it goes on, so that the work is there for the next call."""

    def __init__(self, work: Callable[[], Any]) -> None:
        super().__init__(name="bigtwo-compiler", daemon=True)
        self._work, self.done = work, threading.Event()
        self._error: BaseException | None = None

    def run(self) -> None:
        try:
            with global_compiler_lock, _collector_paused():
                self._outcome = self._work()
        except BaseException as error:
            self._error = error
        self.done.set()

    def outcome(self) -> Any:
        while not self.done.wait(GLANCE):
            if _waiter.stop and _waiter.stop.is_set():
                raise CancelledError
        if self._error:
            raise self._error
        return self._outcome


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Compiling makes many objects that live on, and Python would search them for garbage again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _compile(dispatcher: Any, signature: Any) -> Any:
    work = partial(type(dispatcher).compile, dispatcher, signature)
    # Another thread would wait for ever for a lock that this one holds: numba's, or that of the kernel's module.
    if global_compiler_lock.is_locked() or _is_being_imported(dispatcher.py_func.__module__):
        return work()
    compiler = _Compiler(work)
    try:
        compiler.start()
    except RuntimeError:  # Python is exiting, or the system has no thread to spare.
        return work()
    return compiler.outcome()


def _is_being_imported(module: str) -> bool:
    return getattr(getattr(sys.modules.get(module), "__spec__", None), "_initializing", False)


@atexit.register
def _halt_compilers() -> None:
    """An ordinary exit destroys LLVM's tables, so no thread may be using them. An exit by Ctrl-C destroys nothing."""
    if is_compiling() and not isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
        ffi.lib._lock.__enter__()


if sys.platform != "win32":  # A child that was forked during a compile would find numba locked for ever.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )
