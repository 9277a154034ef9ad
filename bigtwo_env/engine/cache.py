"""Keeps compiled kernels between runs. It is only a cache: whatever goes wrong with it, the kernel is compiled."""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core.caching import IndexDataCacheFile, NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from bigtwo_env.engine.fingerprint import UnknownValue, fingerprint

_FOLDER = Path(numba.config.CACHE_DIR or platformdirs.user_cache_path("bigtwo"))


class KernelCache(NullCache):
    """Stands in for numba's cache of one function. Each entry is named for all that its machine code depends on."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._function, self._options = function, options

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        with suppress(Exception):  # Damaged pickles raise errors of every kind.
            key = self._key(signature, context.codegen())
            checksum, payload = self._entry(key).load(key)
            if checksum == _checksum(key, payload):
                return CompileResult._rebuild(context, *pickle.loads(payload))
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # It holds addresses of this process.
            return
        with suppress(OSError, UnknownValue):
            key, payload = self._key(signature, compiled.codegen), dumps(compiled._reduce())
            _FOLDER.mkdir(parents=True, exist_ok=True)
            entry = self._entry(key)
            entry.flush()  # The old index may be damaged.
            entry.save(key, (_checksum(key, payload), payload))

    def _key(self, signature: Any, codegen: Any) -> str:
        versions = sys.version, numba.__version__, np.__version__
        settings = self._options, numba.config.BOUNDSCHECK, numba.config.OPT, codegen.magic_tuple()
        return hashlib.sha256(repr((fingerprint(self._function), signature, versions, settings)).encode()).hexdigest()

    def _entry(self, key: str) -> IndexDataCacheFile:
        return IndexDataCacheFile(str(_FOLDER), f"{self._function.__name__}-{key[:20]}", source_stamp=key)


def _checksum(key: str, payload: bytes) -> bytes:
    return hashlib.sha256(key.encode() + payload).digest()


@cache
def _announce_compiling() -> None:
    print("bigtwo: compiling kernels, once; later runs load them from the cache", file=sys.stderr)
