"""Imports users' code, so that each file gets the modules of its own folder.

Python has one table of modules, and the first folder to use a name keeps it. A later folder gets its own module of
that name only while it is being imported. So an agent whose modules clash must play from another process.
"""

import ast
import hashlib
import importlib
import importlib.util
import os
import pkgutil
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from bigtwo_agents.errors import crash
from bigtwo_env import BigTwoError
from bigtwo_env.errors import printable, quoted

_SHARED = {"__main__", "bigtwo_env", "bigtwo_agents", "bigtwo_train", "bigtwo_cli", *sys.stdlib_module_names}
_PARTS = ("network", "encoder", "method", "objective", "critic", "agents")
_INSTALLED = ("site-packages", "dist-packages")
_LONGEST_SOURCE = 1 << 21
_lock = threading.RLock()
_added: dict[str, Path] = {}  # The entries that users' code brought to `sys.path`, each with the folder of that code.
_files: dict[str, Path] = {}  # By the name of the module.


def custom_parts(source: str) -> dict[str, Any]:
    """Those of the trainer's parts that a user's module defines."""
    with importing(source) as taken:
        files = with_imports(files_of(source))
        if late := taken & {name for file in files for name in _imported_later(file)}:
            raise BigTwoError(
                f"{printable(source)} imports {quoted(min(late))} inside a function, and would get another folder's "
                "module of that name: import it at the top of the file, or rename it"
            )
        module = import_source(source)
    if not (parts := {part: getattr(module, part) for part in _PARTS if hasattr(module, part)}):
        raise BigTwoError(
            f"{printable(source)} defines none of {', '.join(_PARTS)}: add a line such as `network = MyNetwork`"
        )
    return parts


def clashes(source: str) -> bool:
    """Whether the code in a file or module could get another folder's module in this process."""
    folder = folder_of(source)
    offered = _names_in(folder) - {Path(source).stem} if source.endswith(".py") else _names_in(folder) | {source}
    imported = {name for file in with_imports(files_of(source)) for name in _imported_by(parsed(file))}
    with _lock:
        return not _taken_from(folder).isdisjoint({name.partition(".")[0] for name in offered} | imported)


@contextmanager
def importing(source: str) -> Iterator[set[str]]:
    """Puts its folder on the path. Meanwhile it hides the names that are taken, and gives them."""
    with _lock:
        taken, usual = _taken_from(folder := folder_of(source)), sys.path.copy()
        hidden = _remove_modules(taken)
        sys.path[:] = [str(folder), *(entry for entry in usual if _added.get(entry, folder) == folder)]
        try:
            yield taken
        finally:
            new = [entry for entry in sys.path if entry not in usual]
            _added.update(dict.fromkeys(new, folder))
            sys.path[:] = usual + new if any(taken & _names_in(entry) for entry in new) else new + usual
            _remove_modules(taken)
            sys.modules.update(hidden)


def import_source(source: str) -> ModuleType:
    """A module by its name or by its file. Call it while `importing`."""
    try:
        file = _file(source)
        spec = file and importlib.util.spec_from_file_location(_module_name(file), file)
        if not spec or not spec.loader:
            return importlib.import_module(source)
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise BigTwoError(f"cannot import {quoted(source)}: {crash(error)}") from error
    return module


def folder_of(source: str) -> Path:
    """That of a file, or for a module's name the current folder."""
    return file.parent if (file := _file(source)) else Path.cwd().resolve()


def callers_path() -> list[str]:
    """`sys.path` as it would be without users' agents."""
    return [entry for entry in sys.path if entry not in _added]


def files_of(source: str, folder: Path = Path()) -> list[Path]:
    """Of a file's name or a module's, in a folder."""
    return if_file(source, folder) if source.endswith(".py") else _modules_named(source.partition(".")[0], folder)


def if_file(path: str, folder: Path = Path()) -> list[Path]:
    file = folder / os.path.expanduser(path)  # noqa: PTH111
    return [file] if os.path.isfile(file) else []  # noqa: PTH113


def with_imports(files: list[Path]) -> list[Path]:
    """Adds the modules that Python files import from their own folders."""
    for file in files:  # The list grows as it is read.
        beside = (module for name in _imported_by(parsed(file)) for module in _modules_named(name, file.parent))
        files += [module for module in dict.fromkeys(beside) if module not in files]
    return files


def _modules_named(name: str, folder: Path) -> list[Path]:
    if not name.isidentifier():
        return []
    return if_file(f"{name}.py", folder) or sorted((folder / name).rglob("*.py"))


def parsed(file: Path) -> list[ast.stmt]:
    """Empty unless it is Python code."""
    with suppress(OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        if file.suffix == ".py" and file.stat().st_size <= _LONGEST_SOURCE:
            return ast.parse(file.read_bytes()).body
    return []


def _imported_by(code: Iterable[ast.AST]) -> Iterator[str]:
    for node in (node for part in code for node in ast.walk(part)):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]


def _imported_later(file: Path) -> Iterator[str]:
    """By its functions, in statements or in calls such as `import_module("helper")`."""
    nodes = (node for part in parsed(file) for node in ast.walk(part))
    functions = [node for node in nodes if isinstance(node, ast.FunctionDef | ast.Lambda)]
    yield from _imported_by(functions)
    for node in (node for function in functions for node in ast.walk(function)):
        match node:
            case ast.Call(func=called, args=[ast.Constant(value=str(name)), *_]) if "import" in ast.unparse(called):
                yield name.partition(".")[0]


def _file(source: str) -> Path | None:
    if "\0" in source or not source.endswith(".py"):
        return None
    return Path(os.path.realpath(os.path.expanduser(source)))  # noqa: PTH111


def _module_name(file: Path) -> str:
    name = f"bigtwo-file-{file.stem}"
    if _files.setdefault(name, file) == file:
        return name
    return f"{name}-{hashlib.sha256(os.fsencode(file)).hexdigest()[:8]}"


def _taken_from(folder: Path) -> set[str]:
    """The names that stand for modules which other users' code brought, or for others than the folder's own."""
    importlib.invalidate_caches()
    theirs = {Path(entry).resolve() for entry, owner in _added.items() if owner != folder} - {folder}
    brought = {name for entry in theirs for name in _names_in(entry) if _place_of(name) in theirs}
    return brought | {name for name in _names_in(folder) if _place_of(name) not in (None, folder)}


def _names_in(entry: str | Path) -> set[str]:
    """`pkgutil` misses the packages that have no `__init__.py`."""
    names = {module.name for module in pkgutil.iter_modules([str(entry)])}
    with suppress(OSError):
        names |= {file.parent.name for file in Path(entry).glob("*/*.py")}
    return {name for name in names - _SHARED if name.isidentifier()}


def _place_of(name: str) -> Path | None:
    """Where `import name` finds its module. None for an installed one, which cannot safely be loaded twice."""
    with suppress(ValueError, LookupError):  # A module may lack a spec.
        if spec := importlib.util.find_spec(name):
            place = Path([*(spec.submodule_search_locations or ()), spec.origin or ""][0]).parent.resolve()
            return None if place.name in _INSTALLED else place
    return None


def _remove_modules(names: set[str]) -> dict[str, ModuleType]:
    """With their submodules."""
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in names}
