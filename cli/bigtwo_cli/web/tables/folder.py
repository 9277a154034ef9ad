"""The folder of a server's deals. Each table is a file of records, which `bigtwo replay` and `bigtwo review` read."""

import json
import re
import secrets
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, cast

from bigtwo_agents.aliases import stored_spec
from bigtwo_agents.jobs.folders import acquired_lock
from bigtwo_agents.jobs.notices import notice
from bigtwo_cli.web.tables.info import FORMAT, TableInfo
from bigtwo_cli.web.tables.refusals import Stopping
from bigtwo_env import BigTwoError
from bigtwo_env.files import file_errors, located, write_whole
from bigtwo_env.game import Record
from bigtwo_env.reading.json_stream import read_values
from bigtwo_env.reading.records import LONGEST_RECORD, checked_record
from bigtwo_env.support.validation import without_format

_TABLE_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{8}")


class Saved(NamedTuple):
    record: Record
    info: TableInfo


class DealFolder:
    """One server at a time may hold it."""

    def __init__(self, path: Path) -> None:
        self.path, self._is_closed = path, False
        self._saving, self._change = 0, threading.Condition()
        with file_errors(path, "write to"):
            path.mkdir(parents=True, exist_ok=True)
            self._lock = acquired_lock(
                path / ".lock", f"another server keeps its deals in {path}; choose another --folder"
            )

    def close(self) -> None:
        """Lets the saves that have begun end, and refuses all later ones, before another server can take the folder."""
        with self._change:
            self._is_closed = True
            self._change.wait_for(lambda: not self._saving)
        self._lock.release()

    def new_id(self) -> str:
        return f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(4)}"

    def tables(self) -> Iterator[tuple[str, list[Saved]]]:
        """The oldest first. A file that cannot be read is named, and left as it is."""
        for file in sorted(self.path.glob("*.jsonl")):
            try:
                if _TABLE_ID.fullmatch(file.stem):
                    yield file.stem, _read(file)
            except BigTwoError as error:
                notice(f"a table is left out: {error}. Mend or move that file, and start the server again")

    def save(self, table_id: str, deals: Sequence[Saved]) -> None:
        lines = (json.dumps({**record, "table": {"format": FORMAT, **dict(info)}}) for record, info in deals)
        with self._change:
            if self._is_closed:
                raise Stopping
            self._saving += 1
        try:
            write_whole(self.path / f"{table_id}.jsonl", "".join(f"{line}\n" for line in lines).encode())
        finally:
            with self._change:
                self._saving -= 1
                self._change.notify_all()


def info_of(record: object) -> TableInfo:
    if not isinstance(table := cast(dict, record).get("table"), dict):
        raise BigTwoError("the record has no 'table'")
    info = TableInfo(**without_format(table, FORMAT, "table"))
    return info.changed(agent=stored_spec(info.agent, "0.2.0")) if table.get("format") == 1 else info


def _read(file: Path) -> list[Saved]:
    deals = []
    for place, value in read_values(file, json.JSONDecoder(), LONGEST_RECORD):
        with located(f"{file}, {place}"):
            deals.append(Saved(checked_record(value), info_of(value)))
    if not deals:
        raise BigTwoError(f"{file} is empty")
    return deals
