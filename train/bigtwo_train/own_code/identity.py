"""Tells whether a user's code is still the code that made a run. Comments, docstrings and line numbers do not count."""

import dis
import sys
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np
from torch import Tensor, nn

from bigtwo_env.compiling.fingerprint import Fingerprint

_INSTALLED = ("site-packages", "dist-packages")
_OURS = ("bigtwo_env", "bigtwo_agents", "bigtwo_train")
_ABOUT_A_CLASS = {"__doc__", "__module__", "__qualname__", "__firstlineno__", "__annotations__", "__slotnames__"}
_WRAPPED = {"__wrapped__", "pyfunc"}  # Where a cache and `np.vectorize` keep their function.
_same_as: dict[str, str] = {}  # By the digest that code has after it has run, or on a worker.


def digest_of(code: object) -> str:
    digest = _UsersFingerprint(code).of(code)[:16]
    return _same_as.get(digest, digest)


@contextmanager
def digests_kept(parts: Mapping[str, object]) -> Iterator[dict[str, str]]:
    """Gives each part's digest. What the parts change as they run, such as a list of notes, makes no new code."""
    digests = {part: digest_of(code) for part, code in parts.items()}
    try:
        yield digests
    finally:
        assume_digests(parts, digests)


def assume_digests(parts: Mapping[str, object], digests: Mapping[str, str]) -> None:
    """The parts, as they now are, count as the code that had these digests."""
    _same_as.update({_UsersFingerprint(code).of(code)[:16]: digests[part] for part, code in parts.items()})


class _UsersFingerprint(Fingerprint):
    """Follows classes and objects too, as far as the installed libraries."""

    def __init__(self, code: object) -> None:
        super().__init__()
        self._own_package = (getattr(code, "__module__", None) or "").partition(".")[0]

    def is_library(self, module: str) -> bool:
        package = module.partition(".")[0]
        file = PurePath(getattr(sys.modules.get(package), "__file__", None) or "")
        installed = package != self._own_package and any(folder in _INSTALLED for folder in file.parts)
        return installed or package in _OURS or super().is_library(module)

    def origin(self, function: Any) -> tuple[str, ...]:
        return ()  # The same file has another name as a script, as a module and on a worker.

    def instructions(self, code: CodeType, names: tuple[str, ...]) -> object:
        steps: list[tuple[str, object]] = []
        for step in dis.get_instructions(code):
            if step.opname == "STORE_NAME" and step.argval in _ABOUT_A_CLASS:
                steps.pop()
            elif step.opname != "NOP":
                steps.append((step.opname, self.describe(step.argval, names)))
        return steps

    def describe(self, value: Any, names: tuple[str, ...]) -> object:
        if isinstance(value, Tensor):
            return value.shape, value.detach().cpu().double().numpy().tobytes()
        if isinstance(value, list | deque | set | dict):
            parts = value.items() if isinstance(value, dict) else value
            return self.is_new(value) and self.describe(
                frozenset(parts) if isinstance(value, set) else tuple(parts), names
            )
        if isinstance(value, partial):
            return self.describe((value.func, value.args, value.keywords), names)
        if isinstance(value, MethodType):
            return self.describe((value.__func__, value.__self__), names)
        if isinstance(value, staticmethod | classmethod | property):
            return self.describe(value.fget if isinstance(value, property) else value.__func__, names)
        if isinstance(value, nn.Module):
            return repr(value), self.describe((type(value), value.state_dict()), names)
        if isinstance(value, np.ndarray) and value.dtype.hasobject:
            return self.describe(value.tolist(), names)
        for wrapped in _WRAPPED & getattr(value, "__dict__", {}).keys() if not isinstance(value, FunctionType) else ():
            return self.describe(vars(value)[wrapped], names)
        return super().describe(value, names)

    def describe_other(self, value: Any, names: tuple[str, ...]) -> object:
        members = dict(getattr(value, "__dict__", {}))
        if isinstance(value, type):
            kept = {name: member for name, member in members.items() if name not in _ABOUT_A_CLASS}
            return self.is_new(value) and self.describe((value.__bases__, tuple(sorted(kept.items()))), ())
        if not self.is_library(type(value).__module__):
            members |= {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}
            return self.is_new(value) and self.describe((type(value), members), names)
        if used := {name: members[name] for name in names if name in members}:  # Such as some of a script's flags.
            return self.is_new(value, names) and self.describe(used, names)
        return type(value).__name__ if "0x" in (text := repr(value)) else text
