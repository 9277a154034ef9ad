"""The standard streams, made safe: a failure to write is told from other errors, and outside text stays text."""

import errno
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any


class OutputError(Exception):
    """Standard output cannot be written. It is not an `OSError`, so that no code blames a file of its own."""


class ReaderLeft(OutputError):
    """Standard output is a pipe that nobody reads any more, as after `| head`."""


@contextmanager
def safe_streams(args: Sequence[str]) -> Iterator[None]:
    """Python sets a stream to None if it was closed at the start."""
    if sys.stdout is None:
        raise OutputError("it is closed")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    usual = sys.stdin, sys.stdout, sys.stderr
    with Path(os.devnull).open("r+", encoding="utf-8") as nothing:
        sys.stdin, sys.stdout, sys.stderr = sys.stdin or nothing, _Output(sys.stdout), sys.stderr or nothing
        if not all(map(str.isprintable, args)):  # The parser's complaints repeat arguments as they are.
            sys.stderr = _PlainText(sys.stderr)
        try:
            yield
        finally:
            sys.stdin, sys.stdout, sys.stderr = usual
            _flush_or_drop(nothing.fileno())


def _flush_or_drop(nothing: int) -> None:
    """Python would try again at exit, and print an error of its own."""
    try:
        _Output(sys.stdout).flush()
    except OutputError:
        with suppress(OSError):
            os.dup2(nothing, sys.stdout.fileno())
        raise


class _Wrapped:
    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class _Output(_Wrapped):
    @property
    def buffer(self) -> "_Output":
        return _Output(self._stream.buffer)

    def write(self, data: str | bytes) -> int:
        with _output_errors():
            return self._stream.write(data)

    def flush(self) -> None:
        with _output_errors():
            self._stream.flush()


class _PlainText(_Wrapped):
    def write(self, text: str) -> int:
        from bigtwo_env.errors import printable_lines  # Not at the top, since `--help` must not wait for the engine.

        return self._stream.write(printable_lines(text))

    def isatty(self) -> bool:
        return False


@contextmanager
def _output_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        left = error.errno == errno.EPIPE or (sys.platform == "win32" and error.errno == errno.EINVAL)
        raise (ReaderLeft if left else OutputError)(error.strerror or error) from None
