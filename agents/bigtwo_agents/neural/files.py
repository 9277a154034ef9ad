"""Safetensors files that carry a format version and a checksum. Nothing in them is ever unpickled."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from bigtwo_env import BigTwoError
from bigtwo_env.errors import quoted
from bigtwo_env.files import file_errors, write_whole

Arrays = dict[str, np.ndarray]


class DamagedFile(BigTwoError):
    pass


def write_arrays(path: Path, kind: str, version: int, arrays: Arrays, facts: dict[str, Any]) -> None:
    """Each fact becomes an entry of the metadata, as JSON."""
    metadata = {name: json.dumps(fact) for name, fact in {"kind": kind, "format": version, **facts}.items()}
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    write_whole(path, safetensors.numpy.save(arrays, metadata | {"sha256": _checksum(arrays, metadata)}))


def read_arrays(path: Path, versions: Mapping[str, int]) -> tuple[Arrays, dict[str, Any]]:
    """`versions` gives the kinds of file that will do, each with its newest format."""
    with file_errors(path, "read"):
        path.open("rb").close()
    try:
        with safetensors.safe_open(path, "np") as file:
            metadata = dict(file.metadata() or {})
            _check_kind(path, metadata, versions)
            arrays = {name: file.get_tensor(name) for name in list(file.keys())}
    except (safetensors.SafetensorError, OSError, TypeError) as error:
        raise DamagedFile(f"{path} is damaged, or is not a {next(iter(versions))} file: {str(error)[:100]}") from None
    if metadata.pop("sha256", None) != _checksum(arrays, metadata):
        raise DamagedFile(f"{path} is damaged: its checksum is wrong")
    return arrays, {name: json.loads(fact) for name, fact in metadata.items()}


def _check_kind(path: Path, metadata: dict[str, str], versions: Mapping[str, int]) -> None:
    kind = next((kind for kind in versions if metadata.get("kind") == json.dumps(kind)), None)
    if kind is None:
        raise DamagedFile(f"{path} is not a bigtwo {next(iter(versions))} file")
    if metadata.get("format") not in [str(known) for known in range(1, versions[kind] + 1)]:
        found = quoted(metadata.get("format"))
        raise BigTwoError(f"{path} has {kind} format {found}; this release reads up to {versions[kind]}")


def _checksum(arrays: Arrays, metadata: dict[str, str]) -> str:
    digest = hashlib.sha256(json.dumps(metadata, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def under(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def within(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(f"{prefix}."): array for name, array in arrays.items() if name.startswith(f"{prefix}.")}
