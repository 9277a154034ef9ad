"""Imports users' agents, so that each gets the modules of its own folder.

Python has one table of modules, so of two bots that `import helper`, the second would get the first one's. While a
folder's code runs, its own modules therefore take the place of others with the same names. That also serves imports
inside functions, `importlib` and `pickle`. Where no names clash, nothing is swapped and nothing is locked.
"""

import hashlib
import importlib
import importlib.util
import os
import pkgutil
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from bigtwo_agents.agent import Agent
from bigtwo_agents.errors import crash
from bigtwo_env import BigTwoError
from bigtwo_env.errors import printable, quoted

_SHARED = {"__main__", "bigtwo_env", "bigtwo_agents", "bigtwo_train", "bigtwo_cli", *sys.stdlib_module_names}
_PARTS = ("network", "encoder", "method", "objective")
_INSTALLED = ("site-packages", "dist-packages")
_lock = threading.RLock()
_folders: dict[str, "Folder"] = {}
_running: list["Folder"] = []  # The last one has its modules in place.
_files: dict[str, Path] = {}  # By the name of the module.
# A package with no `__init__.py` moves as `sys.path` changes, so we note where it was first seen.
_first_portions: WeakKeyDictionary[ModuleType, str] = WeakKeyDictionary()
_real = cache(os.path.realpath)


class Folder:
    """The places that one folder's agents import from: itself, and any that they put on `sys.path`."""

    def __init__(self, path: str) -> None:
        self._path, self._entries = path, [path]
        self.added: set[str] = set()  # The entries that `sys.path` did not have before.
        self.names: set[str] = set()  # Of the modules that the entries offer.
        self._shelved: dict[str, ModuleType] = {}  # Its modules whose names are others' between its calls.
        self.clashes = False

    def __reduce__(self) -> tuple[Any, ...]:
        return _folder_at, (self._path,)

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Hides all that other agents brought, since this one's imports are not known yet."""
        with _lock:
            importlib.invalidate_caches()
            others = [folder for folder in _folders.values() if folder is not self]
            theirs = {entry for other in others for entry in other.added} - set(self._entries)
            brought = {name for other in others for name in other.names if _place_of(name) in map(_real, theirs)}
            self._survey(others)
            try:
                with self._swapped(brought, theirs):
                    yield
            finally:
                self._survey(others)

    def call(self, method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        if not self.clashes:
            return method(*arguments, **options)
        with _lock, nullcontext() if _running[-1:] == [self] else self._swapped(set(), set()):
            return method(*arguments, **options)

    def bind(self, agent: Agent) -> Agent:
        """Makes the agent's calls run with this folder's modules."""
        for name in ("act", "choose", "close"):
            if not isinstance(method := getattr(agent, name), _Bound):
                setattr(agent, name, _Bound(self, method))
        return agent

    def _survey(self, others: list["Folder"]) -> None:
        self.names = {name for entry in self._entries for name in _names_in(entry)} - _SHARED
        self.clashes |= bool(self._shelved or self._displaced())
        for other in others:
            if self.names & other.names:
                self.clashes = other.clashes = True

    def _displaced(self) -> set[str]:
        """The names that this folder offers, and that a module from elsewhere holds now."""
        own = {None, *map(_real, self._entries)}
        return {name for name in self.names if _place_of(name) not in own}

    @contextmanager
    def _swapped(self, hidden_names: set[str], hidden_entries: set[str]) -> Iterator[None]:
        names = hidden_names | self._displaced() | {name.partition(".")[0] for name in self._shelved}
        hidden = _take(names)
        sys.modules.update(self._shelved)
        _running.append(self)
        try:
            with self._first_on_path(hidden_entries):
                yield
        finally:
            _running.pop()
            for name in self.names:
                _place_of(name)  # While its new packages are still where it found them.
            self._shelved = _take(names & hidden.keys())
            sys.modules.update(hidden)

    @contextmanager
    def _first_on_path(self, hidden: set[str]) -> Iterator[None]:
        usual, left_out = sys.path, {*hidden, *self._entries}
        given = [*self._entries, *(entry for entry in usual if entry not in left_out)]
        sys.path = given.copy()
        try:
            yield
        finally:
            self._entries[:0] = dict.fromkeys(e for e in sys.path if isinstance(e, str) and e not in given)
            new = [entry for entry in self._entries if entry not in usual]
            self.added.update(new)
            usual[:0] = new
            sys.path = usual


@dataclass
class _Bound:
    folder: Folder
    method: Callable[..., Any]

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.folder.call(self.method, *arguments, **options)


def folder_of(source: str) -> Folder:
    """That of a file, or for a module's name the current folder."""
    file = _file(source)
    return _folder_at(str(file.parent if file else Path.cwd()))


def import_source(source: str) -> ModuleType:
    """A module by its name or by its file. Call it while its folder is `loading`."""
    file = _file(source)
    spec = file and importlib.util.spec_from_file_location(_module_name(file), file)
    if not spec or not spec.loader:
        return importlib.import_module(source)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _file(source: str) -> Path | None:
    path = Path(source).expanduser().resolve()
    return path if path.suffix == ".py" else None


def _folder_at(path: str) -> Folder:
    with _lock:
        return _folders.setdefault(path, Folder(path))


def _module_name(file: Path) -> str:
    name = f"bigtwo-file-{file.stem}"
    if _files.setdefault(name, file) == file:
        return name
    return f"{name}-{hashlib.sha256(os.fsencode(file)).hexdigest()[:8]}"


def _names_in(entry: str) -> set[str]:
    """`pkgutil` misses the packages that have no `__init__.py`."""
    names = {module.name for module in pkgutil.iter_modules([entry])}
    with suppress(OSError):
        names |= {file.parent.name for file in Path(entry).glob("*/*.py")}
    return names


def _place_of(name: str) -> str | None:
    """Where a loaded top-level module was found. None for an installed one, which cannot safely be loaded twice."""
    module = sys.modules.get(name)
    fields = getattr(module, "__dict__", {})
    path = fields.get("__file__")
    if module and not path and (portions := getattr(fields.get("__path__"), "_path", None)):
        path = _first_portions.setdefault(module, portions[0])
    elif isinstance(path, str) and "__path__" in fields:
        path = os.path.dirname(path)  # noqa: PTH120
    place = _real(os.path.dirname(path)) if isinstance(path, str) else None  # noqa: PTH120
    return None if place is None or place.endswith(_INSTALLED) else place


def _take(names: set[str]) -> dict[str, ModuleType]:
    """Removes these top-level modules, with their submodules."""
    taken = {name: sys.modules.pop(name) for name in names if name in sys.modules}
    if packages := tuple(f"{name}." for name, module in taken.items() if hasattr(module, "__path__")):
        taken |= {name: sys.modules.pop(name) for name in list(sys.modules) if name.startswith(packages)}
    return taken


@contextmanager
def import_errors(source: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        raise BigTwoError(f"cannot import {quoted(source)}: {crash(error)}") from error


def custom_parts(source: str) -> dict[str, Any]:
    """Those of the trainer's parts that a user's module defines."""
    with import_errors(source), folder_of(source).loading():
        module = import_source(source)
    if not (parts := {part: getattr(module, part) for part in _PARTS if hasattr(module, part)}):
        raise BigTwoError(
            f"{printable(source)} defines none of {', '.join(_PARTS)}: add a line such as `network = MyNetwork`"
        )
    return parts
