"""Reads text files as editors save them, and writes files whole or not at all."""

import gzip
import io
import json
import os
import re
import time
import tomllib
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from bigtwo_env.errors import BigTwoError, printable, quoted

PathLike = str | os.PathLike[str]
LONGEST_TOML = 64_000
# tomllib takes time and memory in the square of a dotted key's length.
_DEEP_KEY = re.compile(r"(?m)^(?![ \t]*#)(?:[^.\n]*+\.){200}")
_UNDECODED = re.compile("[\udc80-\udcff]")
GZIP_START = b"\x1f\x8b"
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)  # In seconds.


def _is_file_name(path: PathLike) -> bool:
    try:
        name = os.fsencode(path)
    except (TypeError, UnicodeError):
        return False
    return bool(name) and min(name) >= ord(" ") and not isinstance(path, bytes)


@contextmanager
def located(place: object) -> Iterator[None]:
    """Says where a mistake was found, before its message."""
    try:
        yield
    except BigTwoError as error:
        raise type(error)(f"{place}: {error}") from None


@contextmanager
def file_errors(path: PathLike, doing: str) -> Iterator[None]:
    if not _is_file_name(path):
        raise BigTwoError(f"{quoted(path)} is not a file name")
    try:
        yield
    except OSError as error:
        raise BigTwoError(f"cannot {doing} {str(path)[:200]}: {error.strerror or error}") from None


@contextmanager
def open_text(path: PathLike) -> Iterator[TextIO]:
    """A plain or gzip file, in UTF-8 or UTF-16. Pass the parts that matter to `check_decoded`."""
    with file_errors(path, "read"), Path(path).open("rb") as raw:
        data = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(GZIP_START) else raw
        try:
            yield io.TextIOWrapper(data, json.detect_encoding(data.peek(4)), errors="surrogateescape")
        except (EOFError, zlib.error, gzip.BadGzipFile, UnicodeError):
            raise BigTwoError(f"cannot read {path}: it is damaged or cut short, so copy or save it again") from None


def check_decoded(text: str) -> None:
    if _UNDECODED.search(text):
        raise BigTwoError("the text is in another encoding, such as GBK, Big5 or cp1252: save the file as UTF-8")


def read_toml(path: PathLike) -> dict[str, Any]:
    with open_text(path) as file:
        text = file.read(LONGEST_TOML + 1)
    if len(text) > LONGEST_TOML:
        raise BigTwoError(f"{path} is longer than the limit of {LONGEST_TOML:,} characters")
    if not text.strip():
        raise BigTwoError(f"{path} is empty: write its settings into it, or name another file")
    if deep := _DEEP_KEY.search(text):
        raise BigTwoError(f"{path} has a line with more than 199 dots, which is the limit: {quoted(deep[0])}")
    with located(path):
        try:
            stored = _parse_toml(text)
            without_comments = json.dumps(stored, ensure_ascii=False, default=str)
        except (ValueError, RecursionError) as error:
            raise BigTwoError(_toml_fault(text, error)) from None
        check_decoded(without_comments)
    return stored


_TYPOGRAPHY = str.maketrans("“”‘’\u00a0\u3000＝，", "\"\"''  =,")


def _parse_toml(text: str) -> dict[str, Any]:
    """If it must, it reads a second time, and forgives curly quotes, wide spaces and `True`."""
    try:
        return tomllib.loads(text)
    except ValueError:
        tidy = re.sub(r"(?im)(=[ \t]*)(true|false)\b", lambda match: match[0].lower(), text.translate(_TYPOGRAPHY))
        with suppress(ValueError):
            return tomllib.loads(tidy)
        raise


def _toml_fault(text: str, error: Exception) -> str:
    fault = f"not valid TOML: {printable(str(error), 120)}"
    if not (place := re.search(r"\(at line (\d+), column (\d+)\)$", str(error))):
        check_decoded(text.rpartition("\n")[2])
        return fault
    line = text.split("\n")[int(place[1]) - 1]
    check_decoded(line[: int(place[2])])
    return f"{fault}: {printable(line.strip(), 80)}"


def write_whole(path: Path, data: bytes) -> None:
    """Replace a file at once, so that a crash or a full disk leaves the old one."""
    draft = path.with_name(f".{path.name}.part")
    with file_errors(path, "write"):
        try:
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            _when_released(lambda: draft.replace(path))
        finally:
            draft.unlink(missing_ok=True)


def delete(path: Path) -> None:
    with file_errors(path, "delete"):
        _when_released(lambda: path.unlink(missing_ok=True))


def _when_released(change: Callable[[], object]) -> None:
    """Windows refuses to replace or delete a file while a virus scanner or a reader holds it open."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            change()
            return
        time.sleep(pause)
    change()


def append_whole(file: io.RawIOBase, data: bytes) -> None:
    """Adds all of the data to an unbuffered file or, if the disk is full, none of it."""
    size = os.fstat(file.fileno()).st_size
    try:
        while data:
            data = data[file.write(data) :]
    except BaseException:
        with suppress(OSError):  # A pipe cannot take anything back.
            file.truncate(size)
        raise
