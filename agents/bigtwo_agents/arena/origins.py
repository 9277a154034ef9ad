"""Where an agent came from: its spec, and a checksum of each file behind it. No code is run to find these."""

import ast
import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from bigtwo_agents.external.client import command_words
from bigtwo_agents.loading import Spec, frozen_spec, names_a_path
from bigtwo_agents.neural.stored import POLICY_FILE
from bigtwo_agents.spec_text import PROGRAMS, split_head, split_options
from bigtwo_env import BigTwoError

_OWN_OUTPUT = ("", ".log", ".txt", ".out", ".err", ".jsonl", ".csv")  # A bot's later arguments may be files it writes.
_LONGEST_SOURCE = 1 << 21


def origin_of(name: str, spec: Spec) -> dict[str, Any]:
    """An object that was made in Python has no spec."""
    if not isinstance(spec, str | os.PathLike):
        return {"name": name, "spec": None, "sha256": {}}
    text, checksums = str(spec) if names_a_path(spec) else frozen_spec(str(spec)), {}
    for file in _with_imports(list(_named_files(spec))):
        with suppress(OSError), file.open("rb") as opened:
            checksums[file.as_posix()] = hashlib.file_digest(opened, "sha256").hexdigest()
    return {"name": name, "spec": text, "sha256": checksums}


def _named_files(spec: str | os.PathLike[str]) -> Iterator[Path]:
    text = str(spec)
    head, rest = split_head(text)
    if isinstance(spec, str) and head in PROGRAMS and rest:
        yield from _files_in_command(rest) if head == "cmd" else _source_of(rest.rpartition(":")[0].strip())
        return
    if names_a_path(spec):
        path, rest = split_options(text)
        yield from _policy_at(path)
    for option, value in re.findall(r"(?i)\b(policy|code)\s*=\s*(.*?)\s*(?=,\s*[\w-]+\s*=|$)", rest):
        yield from _policy_at(value) if option.lower() == "policy" else _source_of(value)


def _files_in_command(command: str) -> Iterator[Path]:
    with suppress(BigTwoError):
        for place, word in enumerate(command_words(command)):
            if not place or Path(word).suffix.lower() not in _OWN_OUTPUT:
                yield from _if_file(word)


def _policy_at(path: str) -> list[Path]:
    return _if_file(path) or _if_file(f"{path}/{POLICY_FILE}")


def _source_of(source: str) -> list[Path]:
    """Of a file's name or a module's. A module is sought in the current folder first."""
    if source.endswith(".py"):
        return _if_file(source)
    if own := _modules_named(source.partition(".")[0], Path()):
        return own
    found = PathFinder.find_spec(source) if source.isidentifier() else None
    return _if_file(found.origin) if found and found.origin else []


def _if_file(path: str) -> list[Path]:
    path = os.path.expanduser(path)  # noqa: PTH111
    return [Path(path)] if os.path.isfile(path) else []  # noqa: PTH113


def _modules_named(name: str, folder: Path) -> list[Path]:
    if not name.isidentifier():
        return []
    return _if_file(str(folder / f"{name}.py")) or sorted((folder / name).rglob("*.py"))


def _with_imports(files: list[Path]) -> list[Path]:
    """Adds the modules that Python files import from their own folders."""
    for file in files:  # The list grows as it is read.
        beside = (module for name in _imported_by(file) for module in _modules_named(name, file.parent))
        files += [module for module in dict.fromkeys(beside) if module not in files]
    return files


def _imported_by(file: Path) -> Iterator[str]:
    with suppress(OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        if file.suffix == ".py" and file.stat().st_size <= _LONGEST_SOURCE:
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.Import):
                    yield from (alias.name.partition(".")[0] for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and node.module:
                    yield node.module.partition(".")[0]
