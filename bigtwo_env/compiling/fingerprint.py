"""A digest of a function with all that it reaches: for the kernel cache, and to tell users' own code apart.

numba's own cache misses a change in a helper or a constant. This follows the objects that the loaded code really
names, so it does not matter how they were imported, nor what the files hold by now.
"""

import hashlib
import sys
from collections.abc import Callable, Iterator
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from llvmlite import ir

_LIBRARIES = {"llvmlite", "numba", "numpy", *sys.stdlib_module_names}  # Their versions stand for their code.
_EMPTY = CellType()


class UnknownValue(TypeError):
    """A kernel names something whose changes could not be told, so it must not be cached."""


def fingerprint(function: Callable[..., Any]) -> str:
    return Fingerprint().of(function)


class Fingerprint:
    """Knows the values that kernels can use. `names` are those that the code in hand may take from a module."""

    def __init__(self) -> None:
        self._met: dict[object, object] = {}

    def of(self, value: object) -> str:
        return hashlib.sha256(repr(self.describe(value, ())).encode()).hexdigest()

    def describe(self, value: Any, names: tuple[str, ...]) -> object:
        # A kernel wraps its function as `py_func`, and an intrinsic as `_defn`.
        members = getattr(value, "__dict__", {})
        value = members.get("py_func") or members.get("_defn", value)
        if value is None or isinstance(value, bool | int | float | str | bytes | np.generic | np.dtype):
            return repr(value)
        if isinstance(value, ir.Type):
            return str(value)
        if isinstance(value, np.ndarray):
            return value.dtype.descr, value.shape, value.tobytes()
        if isinstance(value, tuple | frozenset):
            parts = [repr(self.describe(part, names)) for part in value]
            return parts if isinstance(value, tuple) else sorted(parts)
        if isinstance(value, CodeType):
            return self.instructions(value, names)
        home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "numpy") or ""
        if self.is_library(home) and (name := getattr(value, "__name__", None)):
            return home, name
        if isinstance(value, ModuleType):
            return self._named(vars(value), names) if self.is_new(value, names) else home
        if isinstance(value, FunctionType):
            return *self.origin(value), self.is_new(value) and self._function(value)
        return self.describe_other(value, names)

    def describe_other(self, value: Any, names: tuple[str, ...]) -> object:
        if callable(value) and self.is_library(type(value).__module__):
            return repr(value)
        raise UnknownValue(type(value))

    def instructions(self, code: CodeType, names: tuple[str, ...]) -> object:
        return code.co_code, code.co_names, code.co_varnames, self.describe(code.co_consts, names)

    def origin(self, function: FunctionType) -> tuple[str, ...]:
        return function.__module__, function.__qualname__

    def is_library(self, module: str) -> bool:
        return module.partition(".")[0] in _LIBRARIES

    def is_new(self, value: object, names: tuple[str, ...] = ()) -> bool:
        new = (id(value), names) not in self._met
        self._met[id(value), names] = value  # It is held, so that no other object gets its id.
        return new

    def _function(self, function: FunctionType) -> object:
        names = tuple(dict.fromkeys(_names_in(function.__code__)))
        captured = tuple(cell.cell_contents for cell in function.__closure__ or () if cell != _EMPTY)
        keywords = tuple((function.__kwdefaults__ or {}).items())
        own = self.describe((function.__code__, function.__defaults__, captured + keywords), names)
        return own, self._named(function.__globals__, names)

    def _named(self, values: dict[str, Any], names: tuple[str, ...]) -> object:
        return [(name, self.describe(values[name], names)) for name in names if name in values]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
