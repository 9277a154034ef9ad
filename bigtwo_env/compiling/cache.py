"""Keeps compiled kernels between runs. It is only a cache: whatever goes wrong with it, the kernel is compiled.

An entry is a `.nbc` file of code and a `.nbi` file with its checksum. Nothing is unpickled until the two agree,
since processes may write one entry at once, and a damaged pickle can ask for any amount of memory.
"""

import hashlib
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from bigtwo_env.compiling.fingerprint import fingerprint
from bigtwo_env.files import write_whole


def _find_folder() -> Path | None:
    with suppress(OSError, RuntimeError, KeyError):
        if numba.config.CACHE_DIR:
            return Path(numba.config.CACHE_DIR).absolute()
        # For a user with no home folder, platformdirs raises an error or leaves the `~` in the path.
        if (folder := platformdirs.user_cache_path("bigtwo")).is_absolute():
            return folder
    return None


_FOLDER = _find_folder()
_SECONDS_A_LINE = 3
_SILENT: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)


class KernelCache(NullCache):
    """Stands in for numba's cache of one function. Each entry is named for all that its machine code depends on."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._function, self._options = function, options

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):
            index, data = self._files(signature, context.codegen())
            payload = data.read_bytes()
            if index.read_bytes() == _checksum(data, payload):
                # numba would first import all that its compiler knows, which only code that uses its runtime needs.
                if b"NRT_" in payload:
                    context.refresh()
                return CompileResult._rebuild(context, *pickle.loads(payload))
        _progress.note(self._function.__name__)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # It holds addresses of this process.
            return
        with suppress(Exception):
            (index, data), payload = self._files(signature, compiled.codegen), dumps(compiled._reduce())
            data.parent.mkdir(parents=True, exist_ok=True)
            write_whole(data, payload)
            write_whole(index, _checksum(data, payload))

    def _files(self, signature: Any, codegen: Any) -> tuple[Path, Path]:
        if _FOLDER is None:
            raise FileNotFoundError("there is no cache folder")
        versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
        settings = self._options, numba.config.BOUNDSCHECK, numba.config.OPT, codegen.magic_tuple()
        key = hashlib.sha256(repr((fingerprint(self._function), signature, versions, settings)).encode()).hexdigest()
        name = f"{self._function.__name__}-{key[:32]}"
        return _FOLDER / f"{name}.nbi", _FOLDER / f"{name}.nbc"


def _checksum(file: Path, payload: bytes) -> bytes:
    return hashlib.sha256(file.name.encode() + payload).digest()


class _Progress:
    """Says once why there is a wait, and then every few seconds how far it has come."""

    def __init__(self) -> None:
        self._count, self._last_shown = 0, 0.0
        self.watchers: list[Callable[[], None]] = []

    def note(self, kernel: str) -> None:
        self._count += 1
        while self.watchers:
            self.watchers.pop()()
        if self._count == 1:
            self._show("compiling kernels, once; later runs load them from the cache")
        elif time.monotonic() - self._last_shown > _SECONDS_A_LINE:
            self._show(f"still compiling: kernel {self._count}, {kernel.lstrip('_')}")

    def _show(self, text: str) -> None:
        self._last_shown = time.monotonic()
        if sys.stderr is not None:
            with suppress(OSError, ValueError):
                print(f"bigtwo: {text}", file=sys.stderr)


_progress = _Progress()


@contextmanager
def compiled_aside(module: str) -> Iterator[None]:
    """Once any kernel must be compiled, runs `module` in another process, to fill the cache with later ones.

    Within one process numba compiles one kernel at a time. Nothing depends on that process, and none waits for it.
    """
    with ExitStack() as stack:

        def start() -> None:
            with suppress(OSError):
                child = subprocess.Popen([sys.executable, "-P", "-m", module], **_SILENT)
                stack.enter_context(child)
                stack.callback(child.kill)

        if _FOLDER and sys.executable and not getattr(sys, "frozen", False):
            _progress.watchers.append(start)
            stack.callback(_progress.watchers.clear)
        yield
