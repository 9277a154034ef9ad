"""Goes through many records, in files or in memory, and past the bad ones."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from bigtwo_env.errors import BigTwoError, quoted
from bigtwo_env.files import PathLike, located
from bigtwo_env.game import Record
from bigtwo_env.reading.json_stream import Place
from bigtwo_env.reading.logs import Convention, Reading
from bigtwo_env.reading.records import all_values, reading_of, stored_values

Records = PathLike | Record | Iterable[PathLike | Record]


class Entry(NamedTuple):
    """What should be a record. Without a file, its line is its number in the list."""

    value: object
    place: Place
    file: str | None = None

    def __str__(self) -> str:
        return f"{self.file}, {self.place}" if self.file else f"record {self.place.line}"


def entries_of(records: Records, line: int | None = None) -> Iterator[Entry]:
    sources = [records] if isinstance(records, str | os.PathLike | Mapping) else records
    if not isinstance(sources, Iterable):
        raise BigTwoError(f"give a file of records, a record or a list of them, not {quoted(records)}")
    for number, source in enumerate(sources, 1):
        if isinstance(source, str | os.PathLike):
            may_be_empty = source is not records and line is None
            values = all_values(source) if may_be_empty else stored_values(source, line)
            yield from (Entry(value, place, str(source)) for place, value in values)
        elif line is not None:
            raise BigTwoError("a line needs a file of records: give a file, or leave the line out")
        else:
            yield Entry(source, Place(number))


@dataclass
class Replayer:
    """Counts the deals that do not replay, and tells `report` of each."""

    winner_leads: bool = False
    report: Callable[[str], None] | None = None
    bad: int = 0
    conventions: Counter[Convention] = field(default_factory=Counter)  # Of the good ones.
    _first_fault: BigTwoError | None = None

    def good(self, entries: Iterable[Entry]) -> Iterator[tuple[Entry, Reading]]:
        for entry in entries:
            try:
                with located(entry):
                    reading = reading_of(entry.value, self.winner_leads)
            except BigTwoError as error:
                self.bad, self._first_fault = self.bad + 1, self._first_fault or error
                if self.report:
                    self.report(str(error))
            else:
                self.conventions[reading.convention] += 1
                yield entry, reading

    def verdict(self, skip_bad: bool) -> list[str]:
        """A sentence on the bad deals, if there are any. Refuses them, unless they may be skipped and others remain."""
        if self._first_fault is None:
            return []
        good = self.conventions.total()
        count = f"{self.bad:,} of {self.bad + good:,} deals {'is' if self.bad == 1 else 'are'} bad"
        if skip_bad and good:
            return [f"{count} and left out"]
        first = "" if self.report else f"{self._first_fault}\n"
        raise type(self._first_fault)(first + count + "; --skip-bad (skip_bad=True) leaves bad deals out" * (good > 0))
