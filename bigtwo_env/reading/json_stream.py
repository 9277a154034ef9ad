"""The values of a JSON Lines file, an indented JSON file or a JSON array, one at a time."""

import json
import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple, TextIO

from bigtwo_env.errors import BigTwoError, quoted
from bigtwo_env.files import PathLike, check_decoded, located, open_text

_BLOCK = 1 << 16
_BLANK = re.compile("[\\s\ufeff\x1a]*")  # Joined files have byte-order marks in the middle.
_NEXT_OBJECT = re.compile("\n[ \t\ufeff]*{")


class Place(NamedTuple):
    line: int  # Where the value starts.
    item: int | None = None  # Its number, in an array.

    def __str__(self) -> str:
        return f"line {self.line}" + (f", item {self.item}" if self.item else "")


def read_values(path: PathLike, decoder: json.JSONDecoder, longest: int) -> Iterator[tuple[Place, object]]:
    """A file that starts with an array gives the array's items. No value, and no blank stretch, may pass `longest`.

    Outside an array, a damaged value is given as its error, and reading goes on at the next line that starts an object.
    """
    with open_text(path) as file:
        stream = _Stream(file, path, decoder, longest)
        arrays = stream.next_sign() == "["
        while stream.next_sign():
            if arrays and stream.take("["):
                yield from _items(stream)
            else:
                yield stream.value()


def _items(stream: "_Stream") -> Iterator[tuple[Place, object]]:
    for item in count(1):
        if stream.take("]"):
            return
        yield stream.value(item)
        if not stream.take(",") and stream.next_sign() != "]":
            raise stream.error(f"not valid JSON (a comma or ] must follow item {item})")


class _Stream:
    """Holds little more of the file than the value that is being read."""

    def __init__(self, file: TextIO, path: PathLike, decoder: json.JSONDecoder, longest: int) -> None:
        self._file, self._path, self._decoder, self._longest = file, path, decoder, longest
        self._text, self._start, self._line = "", 0, 1

    def error(self, cause: str) -> BigTwoError:
        return BigTwoError(f"{self._path}, line {self._line}: {cause}")

    def next_sign(self) -> str:
        """Skips blanks. At the end of the file, there is none."""
        while (end := self._end_of_blanks()) == len(self._text) and self._read_more():
            pass
        too_long = end - self._start > self._longest
        self._advance(min(end, self._start + self._longest))
        if too_long:
            raise self.error(f"a run of blank space is {self._past_limit()}")
        return self._text[end : end + 1]

    def take(self, sign: str) -> bool:
        if found := self.next_sign() == sign:
            self._advance(self._start + 1)
        return found

    def value(self, item: int | None = None) -> tuple[Place, object]:
        place = Place(self._line, item)
        while True:
            try:
                with located(f"{self._path}, {place}"):
                    value, end = self._decode()
            except json.JSONDecodeError as error:
                if not self._read_more():
                    with located(f"{self._path}, {place}"):
                        check_decoded(self._text[self._start : error.pos + 1])
                    if (cause := self._cause(error)) == self._past_limit() or item:
                        raise self.error(cause) from None
                    self._skip_damage()
                    return place, BigTwoError(cause)
            else:
                self._advance(end)
                return place, value

    def _skip_damage(self) -> None:
        while not (found := _NEXT_OBJECT.search(self._text, self._start)) and self._read_more():
            pass
        if not found and len(self._text) - self._start > self._longest:
            raise self.error(f"not valid JSON, and {self._past_limit()}")
        self._advance(found.start() if found else len(self._text))

    def _decode(self) -> tuple[object, int]:
        try:
            value, end = self._decoder.raw_decode(self._text, self._start)
        except json.JSONDecodeError:
            raise
        except (ValueError, RecursionError):
            raise BigTwoError("not valid JSON (a number is too long, or the nesting too deep)") from None
        if end - self._start > self._longest:
            raise BigTwoError(self._past_limit())
        check_decoded(self._text[self._start : end])
        return value, end

    def _cause(self, error: json.JSONDecodeError) -> str:
        unfinished = error.msg.startswith("Unterminated") or error.pos - self._start > self._longest
        if unfinished and len(self._text) - self._start > self._longest:
            return self._past_limit()
        line = self._line + self._text.count("\n", self._start, error.pos)
        found = self._text[error.pos : error.pos + 20]
        where = f"on line {line}: {quoted(found)}" if found else "at the end of the file"
        return f"not valid JSON ({error.msg.removesuffix(' at')} {where})"

    def _past_limit(self) -> str:
        return f"longer than the limit of {self._longest:,} characters"

    def _end_of_blanks(self) -> int:
        blanks = _BLANK.match(self._text, self._start)
        return blanks.end() if blanks else self._start

    def _advance(self, end: int) -> None:
        self._line += self._text.count("\n", self._start, end)
        self._start = end

    def _read_more(self) -> bool:
        """Doubles what is held, so that a long value is decoded only a few times."""
        held = len(self._text) - self._start
        if held > self._longest + _BLOCK:
            return False
        if more := self._file.read(max(held - 1, 0)) + self._file.readline(_BLOCK):
            self._text, self._start = self._text[self._start :] + more, 0
        return bool(more)
