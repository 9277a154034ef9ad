"""Files that a page sends, read as the commands read them."""

import gzip
import io
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from bigtwo_cli.web.tables.refusals import Refused
from bigtwo_cli.web.tables.rule_facts import rule_facts
from bigtwo_env import BigTwoError
from bigtwo_env.files import GZIP_START, located, read_toml
from bigtwo_env.game import Record
from bigtwo_env.reading.records import reading_of, records_on_line
from bigtwo_env.rules import untrusted_rules

MOST_BYTES, MOST_DEALS = 2_000_000, 1000


def rules_in(data: bytes) -> dict[str, Any]:
    """A config is refused, although the commands take one, because its `rules` may be a path."""
    with _as_file(data) as path:
        return rule_facts(untrusted_rules(read_toml(path)))


def records_in(data: bytes) -> dict[str, list[Record]]:
    """As we write them, with every turn."""
    records = []
    with _as_file(data) as path:
        if len(found := list(islice(records_on_line(path, None), MOST_DEALS + 1))) > MOST_DEALS:
            raise Refused(f"the file has more than the limit of {MOST_DEALS:,} deals: split it", 413, "too_large")
        for place, record in found:
            with located(place):
                records.append(reading_of(record).game.record() | {"agents": record.get("agents")})
    return {"records": records}


@contextmanager
def _as_file(data: bytes) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "upload")).write_bytes(_unpacked(data))
        try:
            yield path
        except Refused:
            raise
        except BigTwoError as error:
            raise BigTwoError(str(error).replace(str(path), "the file")) from None


def _unpacked(data: bytes) -> bytes:
    """Here, so that the limit holds for what comes out."""
    if not data.startswith(GZIP_START):
        return data
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as packed:
            data = packed.read(MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise BigTwoError("the file's gzip data is damaged or cut short: copy it again") from None
    if len(data) > MOST_BYTES:
        raise Refused(f"the file unpacks to more than the limit of {MOST_BYTES:,} bytes: split it", 413, "too_large")
    if data.startswith(GZIP_START):
        raise BigTwoError("the file is compressed twice: unpack it first")
    return data
