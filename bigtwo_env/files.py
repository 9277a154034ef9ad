"""Reads text files as editors save them, and writes files whole or not at all."""

import codecs
import gzip
import io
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
_UNREADABLE = "\ufffd"
GZIP_START = b"\x1f\x8b"
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)  # In seconds.


def _encoding(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if b"\0" in start:
        return "utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"
    return "utf-8-sig"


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
    """A plain or gzip file. Bytes of a legacy encoding become U+FFFD, which is harmless in a comment."""
    with file_errors(path, "read"), Path(path).open("rb") as raw:
        data = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(GZIP_START) else raw
        try:
            yield io.TextIOWrapper(data, encoding=_encoding(data.peek(64)[:64]), errors="replace")
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise BigTwoError(f"cannot read {path}: its gzip data is damaged or cut short") from None


def read_toml(path: PathLike) -> dict[str, Any]:
    with open_text(path) as file:
        text = file.read(LONGEST_TOML + 1)
    if len(text) > LONGEST_TOML:
        raise BigTwoError(f"{path} is longer than the limit of {LONGEST_TOML:,} characters")
    if not text.strip():
        raise BigTwoError(f"{path} is empty")
    if deep := _DEEP_KEY.search(text):
        raise BigTwoError(f"{path} has a line with more than 199 dots, which is the limit: {quoted(deep[0])}")
    try:
        stored = _parse_toml(text)
        garbled = _UNREADABLE in text and _UNREADABLE in repr(stored)
    except (ValueError, RecursionError) as error:
        raise _toml_error(path, text, error) from None
    if garbled:
        raise _encoding_error(path)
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


def _toml_error(path: PathLike, text: str, error: Exception) -> BigTwoError:
    number = re.search(r"\(at line (\d+), column \d+\)$", str(error))
    line = text.split("\n")[int(number[1]) - 1 if number else -1].strip()
    if _UNREADABLE in line.partition("#")[0]:
        return _encoding_error(path)
    shown = f": {printable(line, 80)}" if number else ""
    return BigTwoError(f"{path} is not valid TOML: {printable(str(error), 120)}{shown}")


def _encoding_error(path: PathLike) -> BigTwoError:
    return BigTwoError(f"{path} has text in another encoding, such as GBK or Big5: save the file as UTF-8")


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
