"""Text files, read as editors save them."""

import codecs
import io
import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from bigtwo_env.errors import BigTwoError, quoted

PathLike = str | os.PathLike[str]
LONGEST_TOML = 64_000
# tomllib takes time and memory in the square of a dotted key's length.
_DEEP_KEY = re.compile(r"(?m)^(?![ \t]*#)(?:[^.\n]*+\.){200}")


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
        raise BigTwoError(f"{quoted(path)} is no file name")
    try:
        yield
    except OSError as error:
        raise BigTwoError(f"cannot {doing} {str(path)[:200]}: {error.strerror or error}") from None


@contextmanager
def open_text(path: PathLike) -> Iterator[TextIO]:
    """Bytes of a legacy encoding become U+FFFD: harmless in a comment, and refused in any name or card."""
    with file_errors(path, "read"), Path(path).open("rb") as raw:
        yield io.TextIOWrapper(raw, encoding=_encoding(raw.peek(64)[:64]), errors="replace")


def read_lines(path: PathLike, longest: int) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers. Joined files have byte-order marks in the middle."""
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(longest + 1), ""), 1):
            if len(line.removesuffix("\n")) > longest:
                raise BigTwoError(f"{path}, line {number}: longer than the limit of {longest:,} characters")
            if text := line.strip().strip("\ufeff\x1a").strip():
                yield number, text


def read_toml(path: PathLike) -> dict[str, Any]:
    with open_text(path) as file:
        text = file.read(LONGEST_TOML + 1)
    if len(text) > LONGEST_TOML:
        raise BigTwoError(f"{path} is longer than the limit of {LONGEST_TOML:,} characters")
    if not text.strip():
        raise BigTwoError(f"{path} is empty")
    if deep := _DEEP_KEY.search(text):
        raise BigTwoError(f"{path} has a line past the limit of 199 dots: {quoted(deep[0])}")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        return _read_untidy_toml(path, text, error)


_TYPOGRAPHY = str.maketrans("“”‘’\u00a0\u3000＝，", "\"\"''  =,")


def _read_untidy_toml(path: PathLike, text: str, error: Exception) -> dict[str, Any]:
    """A second reading, which forgives curly quotes, wide spaces and `True`."""
    tidy = re.sub(r"(?im)(=[ \t]*)(true|false)\b", lambda match: match[0].lower(), text.translate(_TYPOGRAPHY))
    try:
        return tomllib.loads(tidy)
    except (ValueError, RecursionError):
        line = re.search(r"at line (\d+)", str(error))
        shown = ": " + text.split("\n")[int(line[1]) - 1].strip()[:80] if line else ""
        raise BigTwoError(f"{path} is not valid TOML: {str(error)[:120]}{shown}") from None


def write_whole(path: Path, data: bytes) -> None:
    """Replace a file at once, so that a crash or a full disk leaves the old one."""
    draft = path.with_name(f".{path.name}.part")
    with file_errors(path, "write"):
        try:
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def new_run_folder(names: Iterator[str]) -> Path:
    """Makes the first of these folders that `runs/` lacks."""
    with file_errors("runs", "create"):
        Path("runs").mkdir(exist_ok=True)
        while True:
            with suppress(FileExistsError):
                (folder := Path("runs", next(names))).mkdir()
                return folder
