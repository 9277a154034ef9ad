"""A digest of all that a kernel is compiled from.

numba's own cache misses a change in a helper or a constant. This follows the objects that the loaded code really
names, so it does not matter how they were imported, nor what the files hold by now.
"""

import hashlib
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from llvmlite import ir

_LIBRARIES = {"llvmlite", "numba", "numpy", *sys.stdlib_module_names}  # Their versions stand for their code.


class UnknownValue(TypeError):
    """A kernel names something whose changes could not be told, so it must not be cached."""


def fingerprint(function: Callable[..., Any]) -> str:
    return hashlib.sha256(repr(_describe(function, (), set())).encode()).hexdigest()


def _describe(value: Any, names: tuple[str, ...], met: set[object]) -> object:
    """`names` are those that the code in hand uses, and so any that it may take from a module."""
    # A kernel wraps its function as `py_func`, and an intrinsic as `_defn`.
    value = getattr(value, "py_func", None) or getattr(value, "_defn", value)
    if value is None or isinstance(value, bool | int | float | str | bytes | np.generic | np.dtype):
        return repr(value)
    if isinstance(value, ir.Type):
        return str(value)
    if isinstance(value, np.ndarray):
        return value.dtype.descr, value.shape, value.tobytes()
    if isinstance(value, tuple | frozenset):
        parts = [repr(_describe(part, names, met)) for part in value]
        return parts if isinstance(value, tuple) else sorted(parts)
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, value.co_varnames, _describe(value.co_consts, names, met)
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None) or "numpy"
    if home.partition(".")[0] in _LIBRARIES and (callable(value) or isinstance(value, ModuleType)):
        return home, getattr(value, "__name__", None) or repr(value)
    if isinstance(value, ModuleType):
        return _describe_names(vars(value), names, met) if _is_new((value, names), met) else home
    if isinstance(value, FunctionType):
        return home, value.__qualname__, _is_new(value, met) and _describe_function(value, met)
    raise UnknownValue(type(value))


def _describe_function(function: FunctionType, met: set[object]) -> object:
    names = tuple(dict.fromkeys(_names_in(function.__code__)))
    captured = tuple(cell.cell_contents for cell in function.__closure__ or ())
    own = _describe((function.__code__, function.__defaults__, captured), names, met)
    return own, _describe_names(function.__globals__, names, met)


def _describe_names(values: dict[str, Any], names: tuple[str, ...], met: set[object]) -> object:
    return [(name, _describe(values[name], names, met)) for name in names if name in values]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _is_new(value: object, met: set[object]) -> bool:
    new = value not in met
    met.add(value)
    return new
